"""A session written up, as Markdown or as one HTML page."""

from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.reports import html, markdown
from xpshifu.reports.outline import outline
from xpshifu.state.state import State

MARK = "Session report of xpshifu"
_FORMATS = {".md": markdown.render, ".markdown": markdown.render, ".html": html.render, ".htm": html.render}


def write_report(state: State, path: Path, warning: str = "") -> None:
    """It replaces an earlier report, and no other file."""
    render = _FORMATS.get(path.suffix.lower())
    if render is None:
        raise Problem("a report's name ends in .md or .html", str(path))
    before = text.read(path)
    if before and MARK not in before[:200]:
        raise Problem("this file is not a report, so it is left alone. Choose another name", str(path))
    text.write(path, render(list(outline(state, warning)), MARK), replacing=before)
