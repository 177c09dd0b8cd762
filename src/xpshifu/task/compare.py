"""Deep, type-aware comparison of an expected value with an actual one."""

import math
from collections import deque
from collections.abc import Container, Hashable, Iterable, Iterator
from fractions import Fraction
from itertools import zip_longest

from msgspec import Struct

from xpshifu.task.values import Forms, Opaque, Value, show

RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-12
NOTHING = Opaque("nothing")


class Difference(Struct, frozen=True):
    """`path` leads from the whole value to the part that differs, as in `[2]["name"]`."""

    path: str
    expected: Value
    actual: Value


def differences(
    expected: Value, actual: Value, tolerance: float | None = None, *, unordered: bool = False, path: str = ""
) -> Iterator[Difference]:
    """Every part that differs, in reading order. None means a match."""
    if isinstance(expected, Forms):  # two results are being compared
        expected = expected.forms[0]
    if isinstance(actual, Forms):
        if all(any(differences(expected, form, tolerance, unordered=unordered)) for form in actual.forms[1:]):
            yield from differences(expected, actual.forms[0], tolerance, unordered=unordered, path=path)
    elif _sequences(expected, actual):
        if unordered:
            yield from _members(expected, actual, tolerance, path)
            return
        for index, (wanted, got) in enumerate(zip_longest(expected, actual, fillvalue=NOTHING)):
            if not _same(wanted, got):
                yield from differences(wanted, got, tolerance, path=f"{path}[{index}]")
    elif isinstance(expected, dict) and isinstance(actual, dict):
        wanted_keys = set(map(_identity, expected))
        left = {_identity(key, wanted_keys): (key, item) for key, item in actual.items()}
        repeated = len(left) != len(actual)  # such as several NaN keys
        for key, wanted in expected.items():
            _, got = left.pop(_identity(key), (key, NOTHING))
            if not _same(wanted, got):
                yield from differences(wanted, got, tolerance, path=f"{path}[{show(key, 40)}]")
        for key, got in left.values():
            yield Difference(f"{path}[{show(key, 40)}]", NOTHING, got)
        if repeated:
            yield Difference(path, expected, actual)
    elif isinstance(expected, frozenset) and isinstance(actual, frozenset):
        yield from _members(expected, actual, tolerance, path)
    elif not _same(expected, actual) and not _close(expected, actual, tolerance):
        yield Difference(path, expected, actual)


def _sequences(expected: Value, actual: Value) -> bool:
    return isinstance(actual, list | tuple) if isinstance(expected, list) else type(expected) is type(actual) is tuple


def _same(expected: Value, actual: Value) -> bool:
    return type(expected) is type(actual) and type(expected) in _SCALARS and expected == actual


_SCALARS = (str, int, float, bool, bytes, type(None))


def _close(expected: Value, actual: Value, tolerance: float | None) -> bool:
    kinds = {type(expected), type(actual)}
    if kinds not in ({float}, {int, float}):
        return False
    if expected == actual or (expected != expected and actual != actual):
        return True
    if any(isinstance(number, float) and not math.isfinite(number) for number in (expected, actual)):
        return False
    if tolerance is not None:
        # Exact, since an integer may be too large for a float; the slack forgives 0.1's binary form.
        return abs(Fraction(expected) - Fraction(actual)) <= Fraction(tolerance) * (1 + Fraction(RELATIVE_TOLERANCE))
    return int not in kinds and math.isclose(expected, actual, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


def _members(
    expected: Iterable[Value], actual: Iterable[Value], tolerance: float | None, path: str
) -> Iterator[Difference]:
    # Sorted alike, each match lies at or soon after the last, so only a miss costs a whole turn of the queue.
    left = deque(sorted(actual, key=_rank))
    for wanted in sorted(expected, key=_rank):
        for _ in range(len(left)):
            got = left.popleft()
            if not any(differences(wanted, got, tolerance)):
                break
            left.append(got)
        else:
            yield Difference(f"{path}[any]", wanted, NOTHING)
    for got in left:
        yield Difference(f"{path}[any]", NOTHING, got)


def _identity(key: Value, wanted: Container[Hashable] = ()) -> Hashable:
    """Tells True from 1, which a dict does not."""
    if isinstance(key, Forms):
        return next((each for each in map(_identity, key.forms) if each in wanted), _identity(key.forms[0]))
    if isinstance(key, tuple | frozenset):
        return type(key)(map(_identity, key))
    return (type(key) is bool, "nan" if key != key else None, None if key != key else key)


def _rank(value: Value) -> tuple[object, ...]:
    if isinstance(value, Forms):
        return _rank(value.forms[0])
    if isinstance(value, list | tuple):
        return ("sequence", [_rank(item) for item in value], isinstance(value, list))
    if isinstance(value, frozenset):
        return ("set", sorted(map(_rank, value)))
    if isinstance(value, dict):
        return ("mapping", sorted(map(_rank, value.items())))
    if type(value) in (int, float) and value == value:
        return ("number", value)
    return ("other", show(value))
