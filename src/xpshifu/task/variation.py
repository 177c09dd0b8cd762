"""Calls near the cases' own, by type: to try code where no case does, and to shrink a telling input."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from xpshifu.task.case import Case
from xpshifu.task.values import Value, show

_LONGEST = 4_000  # characters of a call that is worth varying
_SEEDS = 30


def size(case: Case) -> int:
    return len(case.arguments(_LONGEST))


def varied(cases: Sequence[Case], number: int) -> list[Case]:
    """Distinct new calls, the same each time. They expect nothing, and tell nothing of a hidden case."""
    chance = random.Random(0)
    seeds = [
        case
        for case in cases[:: len(cases) // _SEEDS + 1]
        if not case.hidden and size(case) < _LONGEST and (inputs(case) or case.before[1:])
    ]
    seen = {case.arguments(_LONGEST) for case in cases}
    found: list[Case] = []
    for attempt in range(8 * number if seeds else 0):
        values = inputs(seed := _restepped(seeds[attempt % len(seeds)], chance))
        for _ in range(bool(values) * (1 + attempt * 3 // (2 * number))):
            place = chance.randrange(len(values))
            values[place] = _changed(values[place], chance)
        if (call := _call(seed, values)).arguments(_LONGEST) not in seen:
            seen.add(call.arguments(_LONGEST))
            found.append(call)
        if len(found) == number:
            break
    return found


def smaller(case: Case) -> list[Case]:
    """Calls one step simpler than this one, the simplest first."""
    values = inputs(case)
    steps = (
        _call(case, [*values[:place], less, *values[place + 1 :]])
        for place, value in enumerate(values)
        for less in islice(_less(value), 12)
    )
    fewer = (replace(case, before=case.before[:at] + case.before[at + 1 :]) for at in range(1, len(case.before)))
    return sorted((each for each in (*steps, *fewer) if size(each) < size(case)), key=size)


def inputs(case: Case) -> list[Value]:
    """Of all its steps."""
    return [value for step in case.steps for value in (*step.args, *step.kwargs.values())]


def _call(like: Case, values: list[Value]) -> Case:
    left = iter(values)
    *before, last = (
        Case(tuple(islice(left, len(step.args))), dict(zip(step.kwargs, left, strict=False)), method=step.method)
        for step in like.steps
    )
    return replace(last, before=tuple(replace(step, unchecked=True) for step in before))


def _restepped(case: Case, chance: random.Random) -> Case:
    """Without the steps that raise, and perhaps with another dropped or repeated."""
    steps = [step for step in case.before[1:] if not step.raises]
    if steps:
        at = chance.randrange(len(steps))
        steps[at : at + 1] *= chance.choice([0, 1, 1, 2])
    return replace(case, before=(*case.before[:1], *steps))


def _changed(value: Value, chance: random.Random) -> Value:
    match value:
        case bool():
            return not value
        case int():
            near = [value + 1, value - 1, value + 2, value * 2, value // 2, value + chance.randint(3, 9)]
            return chance.choice(
                [*near, *near, chance.randint(2, 12), chance.randint(2, 40), chance.randint(10, 150), 0, 1, -value]
            )
        case float():
            return chance.choice([value + 1, value - 0.5, value * 2, value / 4, chance.randint(1, 99) / 4, 0.0, -value])
        case str():
            return _changed_text(value, chance)
        case bytes():
            return _changed_text(value.decode("latin-1"), chance).encode("latin-1", "replace")
        case list() | tuple():
            return type(value)(_changed_items(list(value), chance))
        case frozenset():
            return frozenset(_changed_items(sorted(value, key=show), chance))
        case dict() if value:
            key = chance.choice(list(value))
            if chance.random() < 0.25:
                return {each: item for each, item in value.items() if each is not key}
            return value | {key if chance.random() < 0.8 else _changed(key, chance): _changed(value[key], chance)}
    return value


def _changed_items(items: list[Value], chance: random.Random) -> list[Value]:
    if not items:
        return items
    at, other = chance.randrange(len(items)), chance.choice(items)
    before, after = items[:at], items[at + 1 :]
    replaced = [*before, _changed(items[at], chance), *after]
    return chance.choice(
        [
            *[replaced] * 3,
            [_changed(item, chance) for item in items],
            [*before, other, items[at], *after],
            [*items, _changed(other, chance)],
            chance.sample(items, len(items)),
            items[::-1],
            before + after,
            items[:at],
        ]
    )


def _changed_text(text: str, chance: random.Random) -> str:
    if (numbers := list(re.finditer("[0-9]{1,18}", text))) and chance.random() < 0.6:
        number = chance.choice(numbers)
        return f"{text[: number.start()]}{_changed(int(number[0]), chance)}{text[number.end() :]}"
    at = chance.randint(0, len(text))
    letter = chance.choice(text or "a")
    alike = next((kind for kind in ("abcdehorst", "ABCDEHORST", "0123456789") if _same_kind(letter, kind[0])), letter)
    words = text.split(" ")
    gap = chance.choice([each for each in text if not each.isalnum()] or " ")
    return chance.choice(
        [
            *[text[:at] + chance.choice(alike) + text[at + 1 :]] * 2,
            text.replace(letter, chance.choice(alike)),
            text[:at] + chance.choice([letter, *alike[:3], *" A1_-."]) + text[at:],
            text[:at] + text[at + 1 :],
            text[:at] + text[at : at + 1].swapcase() + text[at + 1 :],
            " ".join([*words, chance.choice(words)]) if len(words) > 1 else text + text[at:],
            " ".join(words[::-1]) if len(words) > 1 else text[::-1],
            text[:at],
            text[at:],
            *(gap + text, text + gap, text.replace(gap, gap * 2, 1)),
            text[:at] + chance.choice("-.,'/") + text[at:],
        ]
    )


def _same_kind(first: str, second: str) -> bool:
    return (first.islower(), first.isupper(), first.isdigit()) == (second.islower(), second.isupper(), second.isdigit())


def _less(value: Value) -> Iterator[Value]:
    if type(value) in (int, float) and abs(value) < 1e300:
        yield from (type(value)(int(value) // 10), type(value)(int(value)))
    elif isinstance(value, str | bytes | list | tuple) and len(value) > 1:
        half = len(value) // 2
        yield from (value[:half], value[half:], value[1:], value[:-1])
        yield from (value[:at] + value[at + 1 :] for at in range(1, min(len(value) - 1, 5)))  # type: ignore[operator]
    elif isinstance(value, dict) and len(value) > 1:
        yield from ({key: item for key, item in value.items() if key is not dropped} for dropped in value)
    if isinstance(value, list | tuple):
        for at, item in enumerate(value):
            yield from (type(value)([*value[:at], less, *value[at + 1 :]]) for less in islice(_less(item), 2))
