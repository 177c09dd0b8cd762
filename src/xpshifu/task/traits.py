"""What kind of input a call has, so that a few questions can be about different kinds."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from xpshifu.task.case import Case
from xpshifu.task.values import Value
from xpshifu.task.variation import inputs

_CASES_COMPARED = 200
_LOOKED_AT = 50  # items or letters


def traits(case: Case) -> frozenset[str]:
    values = inputs(case)
    own = (f"{place} {trait}" for place, value in enumerate(values) for trait in _traits(value))
    sizes = [(place, _size(value)) for place, value in enumerate(values)]
    pairs = combinations([(place, size) for place, size in sizes if size is not None][:6], 2)
    return frozenset([*own, *(f"{a} {(x > y) - (x < y)} {b}" for (a, x), (b, y) in pairs)])


def known_traits(cases: Sequence[Case]) -> set[str]:
    return {trait for case in cases[:_CASES_COMPARED] if not case.hidden for trait in traits(case)}


def most_novel(calls: Sequence[Case], cases: Sequence[Case]) -> list[Case]:
    """In order: each is the one with most traits that neither the cases nor those before it have."""
    covered, left, ordered = known_traits(cases), {call.key: (call, traits(call)) for call in calls}, []
    while left:
        call, found = left.pop(max(left, key=lambda key: len(left[key][1] - covered)))
        covered |= found
        ordered.append(call)
    return ordered


def _size(value: Value) -> float | None:
    return len(value) if isinstance(value, str | list | tuple) else value if type(value) in (int, float) else None


def _traits(value: Value) -> Iterator[str]:
    if type(value) in (int, float):
        yield "negative" if value < 0 else "zero" if value == 0 else f"{sum(value >= 10**n for n in range(3))} digits"
        yield f"remainder {value % 2 if type(value) is int else value % 1 == 0}"
    elif isinstance(value, str):
        kinds = list(map(_kind, value[:_LOOKED_AT]))
        yield f"{min(len(value), 2)} letters"
        yield from (f"has {kind}" for kind in kinds)
        yield from (f"{end} {_kind(letter)}" for end, letter in (("first", value[:1]), ("last", value[-1:])) if letter)
        yield from (f"{a} twice" for a, b in pairwise(kinds) if a == b and len(a) == 1)
    elif isinstance(value, list | tuple | frozenset | dict):
        items = list(value.values() if isinstance(value, dict) else value)[:_LOOKED_AT]
        yield from (f"{min(len(items), 2)} items", f"odd length {len(items) % 2}")
        yield f"repeats {any(a == b for a, b in combinations(items, 2))}"
        if all(type(each) in (int, float) for each in items):
            yield f"in order {items == sorted(items)}"
        yield from {f"item {trait}" for each in items for trait in _traits(each)}
    else:
        yield repr(value)[:10]


def _kind(letter: str) -> str:
    return "upper" if letter.isupper() else "lower" if letter.isalpha() else "digit" if letter.isdigit() else letter
