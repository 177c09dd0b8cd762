"""An immutable sequence whose changed copies share nearly all of it, so that folding a long log stays linear."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeVar, overload

T = TypeVar("T")
_CHUNK = 64


class Series(Sequence[T]):
    __slots__ = ("_full", "_last")

    def __init__(self, full: tuple[tuple[T, ...], ...] = (), last: tuple[T, ...] = ()) -> None:
        self._full, self._last = full, last

    def __len__(self) -> int:
        return len(self._full) * _CHUNK + len(self._last)

    def __bool__(self) -> bool:
        return bool(self._last)

    def __iter__(self) -> Iterator[T]:
        return chain(*self._full, self._last)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...

    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        if index == -1:  # by far the commonest
            return self._last[-1]
        places = range(len(self))[index]
        if isinstance(places, range):
            return tuple(self[place] for place in places)
        chunk, at = divmod(places, _CHUNK)
        return (self._full[chunk] if chunk < len(self._full) else self._last)[at]

    def plus(self, item: T) -> "Series[T]":
        if len(self._last) < _CHUNK:
            return Series(self._full, (*self._last, item))
        return Series((*self._full, self._last), (item,))

    def replacing(self, index: int, item: T) -> "Series[T]":
        chunk, at = divmod(index, _CHUNK)
        if chunk == len(self._full):
            return Series(self._full, _with(self._last, at, item))
        return Series(_with(self._full, chunk, _with(self._full[chunk], at, item)), self._last)


def _with(items: tuple[T, ...], at: int, item: T) -> tuple[T, ...]:
    return (*items[:at], item, *items[at + 1 :])
