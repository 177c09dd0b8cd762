"""A session written up, as Markdown or as one HTML page."""

from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.reports import html, markdown
from xpshifu.reports.outline import outline
from xpshifu.session.logs import fold_log
from xpshifu.state.state import Event, State
from xpshifu.steps.consult import Consulted
from xpshifu.steps.team.board import Board

MARK = "Session report of xpshifu"
_FORMATS = {".md": markdown.render, ".markdown": markdown.render, ".html": html.render, ".htm": html.render}


def write_report(state: State, path: Path, warning: str = "", log: Path | None = None) -> None:
    """It replaces an earlier report, and no other file. Only the `log` has the calls that were not rounds."""
    render = _FORMATS.get(path.suffix.lower())
    if render is None:
        raise Problem("a report's name ends in .md or .html", str(path))
    before = text.read(path)
    if before and MARK not in before[:200]:
        raise Problem("this file is not a report, so it is left alone. Choose another name", str(path))
    parts = outline(state, warning, _other_calls(log) if log else ())
    text.write(path, render(list(parts), MARK), replacing=before)


def _other_calls(log: Path) -> list[tuple[Consulted, State]]:
    """A team's turns are told with the rounds."""
    calls = []

    def note(event: Event, state: State) -> None:
        turn = state.part(Board).begun
        if isinstance(event, Consulted) and not (turn and turn.purpose == event.purpose):
            calls.append((event, state))

    fold_log(log, note)
    return calls
