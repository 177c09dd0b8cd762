"""The error for anything that the user can mend."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class Problem(Exception):
    """Bad input or set-up. The message names the cause and the way out."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place}: {self.message}" if place else self.message


@contextmanager
def os_problems(doing: str, path: str | os.PathLike[str]) -> Iterator[None]:
    """Report a full disk, a missing folder or a lack of rights as a `Problem`."""
    try:
        yield
    except OSError as error:
        raise Problem(f"cannot {doing}: {error.strerror or error}", os.fspath(path)) from error


def unknown(what: str, word: object, known: Iterable[str]) -> str:
    """Describe a word that is not among the known ones, with the nearest of them or else all."""
    from difflib import get_close_matches

    known = list(known)
    nearest = get_close_matches(str(word).lower(), known, 1)
    fix = f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(known)}"
    return f"unknown {what} {str(word)[:60]!r}. {fix}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
