"""Rows of styled text, measured in terminal cells. All that the panes draw is built here, so none of it is markup."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, overload

from rich.cells import cell_len, chop_cells, set_cell_size

from xpshifu.files.safe import drawable, one_line

# Pieces of text, each with the names of its styles.
Row: TypeAlias = Sequence[tuple[str, str]]
# A line may break after a space, or after any Chinese character but not before its punctuation.
_WORD = re.compile(r"[!-\u04ff]+ *|\S[，。、；：！？）」』]? *|\s+")


class Lazy(Sequence[Row]):
    """Rows made only when they are looked at."""

    def __init__(self, size: int, make: Callable[[int], Row]) -> None:
        self._size = size
        self._make = make

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | Sequence[Row]:
        chosen = range(self._size)[index]
        return self._make(chosen) if isinstance(chosen, int) else list(map(self._make, chosen))


def plain(row: Row) -> str:
    return "".join(text for text, _ in row)


def width_of(row: Row) -> int:
    return cell_len(plain(row))


def sliced(row: Row, start: int, end: int) -> Row:
    """Characters `start` to `end` of the row."""
    pieces, at = [], 0
    for text, style in row:
        if part := text[max(start - at, 0) : max(end - at, 0)]:
            pieces.append((part, style))
        at += len(text)
    return pieces


def cut(text: str, width: int) -> str:
    text = one_line(text[: 2 * max(width, 0) + 8])
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)).rstrip() + "…" * (width > 0)


def fit(text: str, width: int) -> str:
    """Exactly so many cells."""
    return set_cell_size(cut(text, width), max(width, 0))


def wrapped(text: str, width: int, style: str = "plain", lead: str = "", hang: int | None = None) -> list[Row]:
    """`lead` starts the first row; rows that a line runs over into are indented by `hang`."""
    hang = cell_len(lead) if hang is None else hang
    lines = drawable(text).split("\n")
    lines = [(" " * cell_len(lead) if number else lead) + line for number, line in enumerate(lines)]
    return [[(part, style)] for line in lines for part in _wrap(line, max(width, hang + 8), hang)]


def _wrap(line: str, width: int, hang: int) -> Iterator[str]:
    row, used = "", 0
    for word in [line] if cell_len(line) <= width else _WORD.findall(line):
        if row.strip() and used + cell_len(word.rstrip()) > width and cell_len(word) <= width - hang:
            yield row.rstrip()
            row, used = " " * hang, hang
        if used + cell_len(word.rstrip()) > width:  # longer than a row
            first = chop_cells(word, max(width - used, 2))[0]
            *full, word = [row + first, *(" " * hang + part for part in chop_cells(word[len(first) :], width - hang))]
            yield from full
            row, used = "", 0
        row, used = row + word, used + cell_len(word)
    yield row.rstrip()
