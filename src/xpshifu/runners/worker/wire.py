"""Values as JSON, between the two sides. No method of the value itself is trusted to say what it equals."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from json.encoder import encode_basestring_ascii

from .forms import forms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_DEPTH = 100
MAX_VALUES = 2_000_000
MAX_CHARACTERS = 32 * 2**20
_SEQUENCES = (list, tuple, set, frozenset)
_PLAIN = {str, int, float, bytes, dict, *_SEQUENCES}


# The line that follows a case which ended cleanly and printed nothing.
ENDED = b"."


class Unfit(Exception):
    """A value that cannot cross."""


def returned(value: object) -> str:
    """The JSON for a call's result."""
    if type(value) is str and len(value) < MAX_CHARACTERS:  # the two commonest, by the shortest way
        return f'{{"returned":[{encode_basestring_ascii(value)}]}}'
    if type(value) is int and value.bit_length() < 54:
        return f'{{"returned":[{value}]}}'
    return json.dumps({"returned": [encode(value)]})


def encode(value: object) -> Any:
    """Scalars stand for themselves; anything else is a list that starts with its kind."""
    try:
        return _Encoder().encode(value)
    except Unfit as unfit:
        return ["opaque", str(unfit)]


class _Encoder:
    def __init__(self) -> None:
        self._values = MAX_VALUES
        self._characters = MAX_CHARACTERS
        self._enclosing: list[int] = []

    def encode(self, value: Any) -> Any:
        self._values -= 1
        kind = type(value)
        if value is None or kind is bool:
            plain = value
        elif kind not in _PLAIN and (others := forms(value)):
            plain = self._enclosed(value, "forms", others)
        elif issubclass(kind, str):
            plain = str.__str__(value)
            self._characters -= len(plain)
        elif issubclass(kind, int):
            number = int.__index__(value)
            self._characters -= number.bit_length() // 4
            plain = number if number.bit_length() < 54 else ["int", hex(number)]
        elif issubclass(kind, float):
            plain = float.__float__(value)
            plain = plain if plain - plain == 0 else ["float", repr(plain)]  # JSON has no NaN or infinity
        elif issubclass(kind, (bytes, bytearray)):
            plain = ["bytes", memoryview(value).tobytes().decode("latin-1")]
            self._characters -= len(plain[1])
        else:
            plain = self._collection(value, kind)
        if self._values < 0 or self._characters < 0:
            raise Unfit(f"a value past the limit of {MAX_VALUES:,} items or {MAX_CHARACTERS >> 20} MB")
        return plain

    def _collection(self, value: Any, kind: type) -> Any:
        base: Any = next((each for each in _SEQUENCES if issubclass(kind, each)), None)
        if base:
            name, items = base.__name__.replace("frozen", ""), base.__iter__(value)
        elif issubclass(kind, dict):
            name, items = "dict", (part for entry in dict.items(value) for part in entry)
        elif issubclass(kind, Iterator):
            name, items = "list", value
        else:
            return ["opaque", _describe(value, kind)]
        return self._enclosed(value, name, items)

    def _enclosed(self, value: Any, name: str, items: Any) -> Any:
        if id(value) in self._enclosing:
            raise Unfit("a value that contains itself")
        if len(self._enclosing) >= MAX_DEPTH:
            raise Unfit(f"a value nested deeper than {MAX_DEPTH} levels")
        self._enclosing.append(id(value))
        encoded = [name, *map(self.encode, items)]
        self._enclosing.pop()
        return encoded


def _describe(value: object, kind: type) -> str:
    try:
        if kind.__repr__ is object.__repr__:  # type: ignore[comparison-overlap]
            return f"{kind.__name__} object"
        import re

        return re.sub(r" at 0x[0-9a-f]+", "", repr(value)[:200]).strip("<>")
    except Exception:
        return f"{kind.__name__} object that cannot be printed"


def decode(
    plain: Any, special: Mapping[str, Callable[[Any], object]] = {}, frozen: bool = False, depth: int = 0
) -> Any:
    """`special` makes what only a result can be: something `opaque`, or the `forms` of an object."""
    if not isinstance(plain, list):
        if isinstance(plain, dict):
            raise ValueError("not an encoded value")
        return plain
    kind, *items = plain
    if kind == "int":
        return int(items[0], 16)
    if kind == "bytes":
        return str.encode(items[0], "latin-1")
    if kind == "opaque":
        return special[kind](str(items[0])[:300])
    if kind == "float":
        return float(str(items[0]))
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if kind == "dict":
        keys = [decode(key, special, True, depth + 1) for key in items[::2]]
        return dict(zip(keys, [decode(item, special, frozen, depth + 1) for item in items[1::2]]))
    values = [decode(item, special, frozen or kind == "set", depth + 1) for item in items]
    if kind == "forms":
        return special[kind]((values[0], *values[1:]))
    if kind == "set" and not all(map(_is_hashable, values)):
        return values  # of objects, which a case can only write as a list
    return {"list": list, "tuple": tuple, "set": frozenset if frozen else set}[kind](values)


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
