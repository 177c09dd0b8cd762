"""Two texts as one list of marked lines."""

from functools import lru_cache
from typing import NamedTuple

from xpshifu.files.merge import hunks
from xpshifu.files.text import lines


class DiffLine(NamedTuple):
    mark: str  # "+", "-" or " "
    number: int  # from 0, in the old text for a "-" and in the new one otherwise
    text: str


@lru_cache(maxsize=8)
def diff(old: str, new: str) -> list[DiffLine]:
    before, after = lines(old), lines(new)
    marked: list[DiffLine] = []
    shift = done = 0
    for start, end, added in (*hunks(before, after), (len(before), len(before), ())):
        marked += [DiffLine(" ", index + shift, before[index]) for index in range(done, start)]
        marked += [DiffLine("-", index, before[index]) for index in range(start, end)]
        marked += [DiffLine("+", start + shift + offset, line) for offset, line in enumerate(added)]
        shift, done = shift + len(added) - (end - start), end
    return marked


def around_changes(marked: list[DiffLine], context: int = 3) -> list[DiffLine]:
    """Only the changed lines and their neighbours. A line numbered -1 stands for those left out."""
    changed = (index for index, line in enumerate(marked) if line.mark != " ")
    near = sorted({each for index in changed for each in range(index - context, index + context + 1)})
    kept: list[DiffLine] = []
    previous = None
    for index in (each for each in near if 0 <= each < len(marked)):
        kept += [DiffLine(" ", -1, "…\n")] * (previous not in (None, index - 1)) + [marked[index]]
        previous = index
    return kept
