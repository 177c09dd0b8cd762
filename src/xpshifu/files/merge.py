"""Line differences between texts, and the three-way merge that keeps both sides' edits."""

from collections.abc import Sequence
from typing import NamedTuple

from xpshifu.files.text import lines


class Collision(Exception):
    """Both sides changed the same lines."""


class Hunk(NamedTuple):
    """Lines `start` to `end` of the old text give way to `added`."""

    start: int
    end: int
    added: tuple[str, ...]


def hunks(old: list[str], new: list[str]) -> list[Hunk]:
    from difflib import SequenceMatcher

    # Edits are local, so matching only the middle keeps long files cheap.
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    middle = new[head : len(new) - tail]
    matcher = SequenceMatcher(None, old[head : len(old) - tail], middle)
    return [
        Hunk(head + i1, head + i2, tuple(middle[j1:j2]))
        for tag, i1, i2, j1, j2 in matcher.get_opcodes()
        if tag != "equal"
    ]


def merge(base: str | None, ours: str | None, theirs: str | None) -> str | None:
    """Apply the change from `base` to `ours` on top of `theirs`. None stands for no file."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if theirs is None:
        raise Collision
    old = lines(base or "")
    merged: list[str] = []
    done = 0
    last_insertion = None
    replaced: list[str] = []
    for hunk in sorted({*hunks(old, lines(ours or "")), *hunks(old, lines(theirs))}):
        inserts = hunk.start == hunk.end
        if hunk.start < done or (inserts and hunk.start == last_insertion):
            raise Collision
        if inserts and hunk.start == done and _continues(hunk.added, replaced):
            raise Collision
        replaced = old[hunk.start : hunk.end]
        merged += [*old[done : hunk.start], *hunk.added]
        done = hunk.end
        last_insertion = hunk.start if inserts else None
    return "".join(merged + old[done:])


def _continues(added: Sequence[str], block: Sequence[str]) -> bool:
    """Whether lines added after a block are indented as part of it, and so cannot outlive it."""
    depths = [[len(line) - len(line.lstrip()) for line in each if line.strip()] for each in (added, block)]
    return all(depths) and depths[0][0] > min(depths[1])
