"""The values of cases, and how they are written on the screen and in YAML."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from msgspec import Struct

from xpshifu.files.safe import shorten
from xpshifu.files.yaml_nodes import plain_scalar

# None, bool, int, float, str, bytes, Opaque, Forms, or a list, tuple, frozenset or dict of values.
Value: TypeAlias = Any


class Opaque(Struct, frozen=True):
    """A result that is not plain data. It matches nothing."""

    description: str


class Forms(Struct, frozen=True):
    """A result such as a date or an enum member, as each plain value that it matches. The first is the one shown."""

    forms: tuple[Value, ...]


def as_javascript(text: str) -> str:
    """Shown values with JavaScript's words for them, which read back as the same."""
    pattern = r"""(?<!\w)b'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|(?<![\w.$])(?:True|False|None|nan|inf)\b(?!\()"""
    return re.sub(pattern, lambda found: _JAVASCRIPT_WORDS.get(found[0], found[0]), text)


def show(value: Value, limit: int | None = None) -> str:
    """The value as a Python literal. With a limit, the cost follows the limit and not the value."""
    if limit is None:
        return "".join(_pieces(value, None))
    text = ""
    for piece in _pieces(value, limit):
        text += piece
        if len(text) > limit:
            break
    return shorten(text, limit)


def pretty(value: Value, width: int, indent: str = "", label: str = "", comma: str = "") -> Iterator[str]:
    """The value over as many lines as it needs to be read."""
    room = max(width - len(indent) - len(label) - len(comma), 16)
    if len(flat := show(value, room + 1)) <= room and "\\n" not in flat[:-3]:
        yield f"{indent}{label}{flat}{comma}"
    elif isinstance(value, str):
        first, *rest = re.findall(r"[^\n]*\n|[^\n]+", value)
        for number, part in enumerate([first, *rest]):
            lead = " " * min(len(label), 12) if number else label
            yield f"{indent}{lead}{_quoted(part)}{comma if number == len(rest) else ''}"
    elif isinstance(value, list | tuple | frozenset | dict):
        opening, closing = _BRACKETS[type(value)]
        yield f"{indent}{label}{opening}"
        for item in _ordered(value):
            if isinstance(value, dict):
                yield from pretty(value[item], width, indent + "  ", f"{show(item)}: ", ",")
            else:
                yield from pretty(item, width, indent + "  ", "", ",")
        yield f"{indent}{closing}{comma}"
    else:
        yield f"{indent}{label}{show(value)}{comma}"


def to_yaml(value: Value) -> str:
    """The value as one line of YAML that reads back as the same."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float() if not math.isfinite(value):
            return ".nan" if math.isnan(value) else ".inf" if value > 0 else "-.inf"
        case str():
            return _quoted(value)
        case bytes():
            return "!bytes " + _quoted(value.decode("latin-1"), str.isascii)
        case dict():
            return "{" + ", ".join(f"{_yaml_key(key)}: {to_yaml(item)}" for key, item in value.items()) + "}"
        case list() | tuple() | frozenset():
            tag = {list: "", tuple: "!tuple ", frozenset: "!set "}[type(value)]
            return f"{tag}[{', '.join(map(to_yaml, _ordered(value)))}]"
    return repr(value)


def to_yaml_block(value: Value, indent: str) -> str:
    """What follows a key's colon or an item's dash: one line if that is short, and else an indented block."""
    flat = to_yaml(value)
    if len(flat) + len(indent) <= 64 or len(indent) > 40:
        return " " + flat
    if type(value) is list:
        items = (to_yaml_block(item, indent + "  ") for item in value)
        return "".join(f"\n{indent}-{' ' + item.lstrip() if item[0] == chr(10) else item}" for item in items)
    if type(value) is dict and all(isinstance(key, str) and len(key) < 40 for key in value):
        return "".join(
            f"\n{indent}{_yaml_key(key)}:{to_yaml_block(item, indent + '  ')}" for key, item in value.items()
        )
    rows = value.removesuffix("\n").split("\n") if isinstance(value, str) else []
    # A space at the end of a line would not show, so such text keeps its quotes.
    if (
        len(rows) > 1
        and rows[0][:1].strip()
        and rows[-1]
        and all(row.isprintable() and row == row.rstrip() for row in rows)
    ):
        return f" |{'' if value.endswith(chr(10)) else '-'}" + "".join(f"\n{row and indent}{row}" for row in rows)
    return " " + flat


def to_yaml_words(text: str) -> str:
    """Text without quotes, where YAML allows that."""
    bare = re.fullmatch(r"[^\W\d](?:[\w .-]*\w)?", text) and plain_scalar(text) == text
    return text if bare else _quoted(text)


def _yaml_key(key: Value) -> str:
    written = to_yaml_words(key) if isinstance(key, str) else to_yaml(key)
    return written if len(written) < 200 else f"? {written}"  # a bare key may not be long


_BRACKETS: dict[type, tuple[str, str]] = {list: ("[", "]"), tuple: ("(", ")"), frozenset: ("{", "}"), dict: ("{", "}")}
_JAVASCRIPT_WORDS = {"True": "true", "False": "false", "None": "null", "nan": "NaN", "inf": "Infinity"}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def _ordered(collection: Any) -> Iterable[Value]:
    if not isinstance(collection, frozenset):
        return collection  # type: ignore[no-any-return]
    return sorted(collection, key=lambda item: (0, item, "") if type(item) is int else (1, 0, show(item)))


def _pieces(value: Value, limit: int | None) -> Iterator[str]:
    if isinstance(value, str):
        yield _quoted(value[:limit])
    elif isinstance(value, Forms):
        yield from _pieces(value.forms[0], limit)
    elif isinstance(value, Opaque):
        yield f"<{value.description}>"
    elif isinstance(value, bytes):
        yield repr(value[:limit])
    elif isinstance(value, int) and value.bit_length() > 300_000:
        yield f"<an integer of {value.bit_length():,} bits>" if limit else hex(value)
    elif isinstance(value, frozenset) and not value:
        yield "set()"
    elif type(value) in _BRACKETS:
        opening, closing = _BRACKETS[type(value)]
        yield opening
        for number, item in enumerate(_ordered(value)):
            if number:
                yield ", "
            yield from _pieces(item, limit)
            if isinstance(value, dict):
                yield ": "
                yield from _pieces(value[item], limit)
        yield ",)" if isinstance(value, tuple) and len(value) == 1 else closing
    else:
        yield repr(value)


def _quoted(text: str, allowed: Callable[[str], bool] = bool) -> str:
    """A string literal that Python and YAML read alike."""
    if text.isprintable() and allowed(text):
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    letters = (
        _ESCAPES.get(letter) or (letter if letter.isprintable() and allowed(letter) else ascii(letter)[1:-1])
        for letter in text
    )
    return f'"{"".join(letters)}"'
