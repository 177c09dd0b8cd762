"""Code as coloured rows. Only the stretch that is on the screen gets lexed, so a long file costs no more."""

from bisect import bisect_right
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from xpshifu.files.safe import drawable, shorten
from xpshifu.tui.rows import Row

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_STRETCH = 6  # lines lexed together, or more while a long string is open
_LONGEST_LINE = 2_000
_STYLES = (
    ("Token.Comment", "comment"),
    ("Token.Literal.String.Doc", "comment"),
    ("Token.Literal.String", "string"),
    ("Token.Literal.Number", "number"),
    ("Token.Keyword", "keyword"),
    ("Token.Operator.Word", "keyword"),
    ("Token.Name.Builtin", "builtin"),
    ("Token.Name.Exception", "builtin"),
    ("Token.Name.Function", "name"),
    ("Token.Name.Class", "name"),
    ("Token.Name.Decorator", "name"),
)


class Highlighted:
    def __init__(self, code: str, language: str) -> None:
        self.lines = code.removesuffix("\n").split("\n")
        self._language = language
        self._starts = [0]
        in_string = False
        for number, line in enumerate(self.lines):
            if number - self._starts[-1] >= (30 * _STRETCH if in_string else _STRETCH):
                self._starts.append(number)
            if '"""' in line or "'''" in line:
                in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1

    def row(self, number: int) -> Row:
        index = bisect_right(self._starts, number)
        start, end = self._starts[index - 1], self._starts[index] if index < len(self._starts) else None
        return _lexed(tuple(self.lines[start:end]), self._language)[number - start]


def shown_line(line: str) -> str:
    return drawable(shorten(line.removesuffix("\r"), _LONGEST_LINE))


@lru_cache(maxsize=8)
def highlighted(code: str, language: str) -> Highlighted:
    return Highlighted(code, language)


@cache
def lexer_for(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language, stripnl=False)


@lru_cache(maxsize=512)
def _lexed(lines: tuple[str, ...], language: str) -> list[Row]:
    safe = list(map(shown_line, lines))
    if not language:
        return [[(line, "plain")] for line in safe]
    rows: list[list[tuple[str, str]]] = [[]]
    for kind, text in lexer_for(language).get_tokens("\n".join(safe) + "\n"):
        first, *rest = text.split("\n")
        rows[-1].append((first, _style(kind)))
        rows += [[(part, _style(kind))] for part in rest]
    return list(rows)


@cache
def _style(kind: object) -> str:
    return next((style for prefix, style in _STYLES if str(kind).startswith(prefix)), "plain")
