"""A report as Markdown, in which no text from the log can become markup."""

import re
from collections.abc import Sequence

from xpshifu.files.safe import drawable, one_line
from xpshifu.reports.outline import Code, Heading, Paragraph, Part, Table


def render(parts: Sequence[Part], mark: str) -> str:
    return "\n\n".join([f"<!-- {mark} -->", *map(_part, parts)]) + "\n"


def _part(part: Part) -> str:
    match part:
        case Heading(level, text):
            return f"{'#' * level} {_escaped(text)}"
        case Paragraph(text):
            return _escaped(text)
        case Code(text, language, label):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            block = f"{fence}{language}\n{drawable(text).rstrip()}\n{fence}"
            return f"<details><summary>{label}</summary>\n\n{block}\n\n</details>" if label else block
        case Table(header, rows):
            lines = [header, ["---"] * len(header), *([_escaped(cell) for cell in cells] for _, cells in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&#$@!]|:(?=//)|(?<=www)\.", r"\\\g<0>", one_line(text).strip())
