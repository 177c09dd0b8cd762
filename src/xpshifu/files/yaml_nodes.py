"""YAML 1.2 as plain values that remember where in the text they stand."""

import re
import sys
from collections.abc import Hashable
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import Struct

from xpshifu.files.problem import Problem, unknown

MAX_DEPTH = 100
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
MAX_VALUES = 2_000_000
MAX_CHARACTERS = 32 * 2**20
MAX_DIGITS = 100_000
sys.set_int_max_str_digits(MAX_DIGITS)

T = TypeVar("T")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CORE = "tag:yaml.org,2002:"
_WORDS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), float("nan")),
    **{sign + word: float(sign + "inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
_HINTS = {
    "mapping values are not allowed": "Put quotes around text that holds ': ', and check the indentation",
    "cannot start any token": "Indent with spaces, not tabs, and put quotes around text that starts with @, % or `",
    "tab character": "Indent with spaces, not tabs",
    "nesting depth": f"The limit of {MAX_DEPTH} levels is far past real use",
    "unknown escape": "Double each backslash, or use single quotes",
    "unexpected end of stream": "Close the quote",
    "expected ',' or": "Close the bracket",
}


class Node(Struct, gc=False):
    value: Any
    line: int
    start: int
    end: int
    children: "list[Node]"  # of a mapping: key, value, key, value
    flow: bool = False
    values: int = 1  # with aliases expanded, as are the next two
    characters: int = 0
    depth: int = 0

    def entries(self) -> "list[tuple[Node, Node]]":
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    def line_of(self, key: object) -> int:
        return next((name.line for name, _ in self.entries() if name.value == key), self.line)


def parse(text: str, file: str) -> Node:
    """The text's one document. An empty text is a node whose value is None."""
    try:
        return _Builder(file).build(text)
    except yaml.MarkedYAMLError as error:
        cause = error.problem or ""
        unclosed = "end of stream" in cause or "expected ',' or" in cause or "expected ':'" in cause
        mark = (unclosed and error.context_mark) or error.problem_mark
        hint = next((hint for sign, hint in _HINTS.items() if sign in cause), "Check the indentation and the quotes")
        raise Problem(f"not valid YAML: {cause}. {hint}", file, mark.line + 1 if mark else None) from error
    except (yaml.YAMLError, UnicodeEncodeError) as error:
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]", text)
        line = text.count("\n", 0, control.start()) + 1 if control else None
        raise Problem(
            'YAML allows no control characters. Write them as "\\x1b", in double quotes', file, line
        ) from error


def convert(node: Node, shape: type[T], file: str) -> T:
    """Check a mapping against a struct. A key with no value counts as absent."""
    if not isinstance(node.value, dict | None):
        raise Problem("expected lines of `key: value`. Is the space after a colon missing?", file, node.line)
    given = {key: value for key, value in (node.value or {}).items() if value is not None}
    known = [field.encode_name for field in msgspec.structs.fields(shape)]  # type: ignore[arg-type]
    for key in given:
        if key not in known:
            raise Problem(unknown("key", key, known), file, node.line_of(key))
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        key = re.split(r"[.\[`]", path)[0]
        cause = cause.replace("Object missing required field", "missing the key")
        message = f"{path.rstrip('`')}: {cause[0].lower()}{cause[1:]}" if path else cause
        raise Problem(message, file, node.line_of(key) if node.children else node.line) from error


def with_key(source: str, file: str, key: str, written: str) -> str:
    """The text of a mapping with one top-level key set. Every other character stays."""
    root = parse(source, file)
    for name, value in root.entries():
        if name.value == key:
            return f"{source[: name.start]}{key}: {written}{source[value.end :]}"
    if root.flow:
        return f"{source[: root.start + 1]}{key}: {written}, {source[root.start + 1 :]}"
    return f"{source}{key}: {written}\n"


def plain_scalar(text: str) -> object:
    """What unquoted text means in YAML 1.2."""
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if len(text) > MAX_DIGITS:
        raise ValueError(f"a number has more than the limit of {MAX_DIGITS:,} digits")
    return int(text) if number["decimal"] else int(text, 0) if number["based"] else float(text)


class _Builder:
    """Builds nodes from the parser's events with a stack, so that no input can exhaust the real one."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._anchors: dict[str, Node] = {}
        self._values = self._characters = 0

    def build(self, text: str) -> Node:
        documents: list[Node] = []
        siblings = documents
        enclosing: list[tuple[Any, list[Node]]] = []
        for event in yaml.parse(str(text), Loader=_LOADER):
            opening: Any = event
            try:
                if isinstance(event, yaml.ScalarEvent):
                    start = opening.start_mark
                    node = Node(_scalar(event), start.line + 1, start.index, opening.end_mark.index, [])
                    node.characters = len(event.value)
                    self._count(1, node.characters)
                elif isinstance(event, yaml.CollectionStartEvent):
                    self._count(1, 0)
                    enclosing.append((event, siblings))
                    siblings = []
                    if len(enclosing) > MAX_DEPTH:
                        raise ValueError(TOO_DEEP)
                    continue
                elif isinstance(event, yaml.CollectionEndEvent):
                    children, closed_at = siblings, opening.end_mark.index
                    opening, siblings = enclosing.pop()
                    node = self._collection(opening, children, closed_at)
                elif isinstance(event, yaml.AliasEvent):
                    siblings.append(self._alias(event))
                    continue
                else:
                    continue
            except ValueError as error:
                raise Problem(str(error), self._file, opening.start_mark.line + 1) from error
            if opening.anchor:
                self._anchors[opening.anchor] = node
            siblings.append(node)
        documents = [node for node in documents if node.value is not None]
        if len(documents) > 1:
            raise Problem("a second YAML document starts here. Remove the `---` above", self._file, documents[1].line)
        return documents[0] if documents else Node(None, 1, len(text), len(text), [])

    def _count(self, values: int, characters: int) -> None:
        """As they come, so that nothing past a limit is ever built."""
        self._values += values
        self._characters += characters
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            limit = f"{MAX_VALUES:,} values" if self._values > MAX_VALUES else f"{MAX_CHARACTERS >> 20} MB of text"
            raise ValueError(f"more than the limit of {limit}, with aliases expanded")

    def _alias(self, event: Any) -> Node:
        if event.anchor not in self._anchors:
            raise ValueError(f"*{event.anchor} names no finished anchor. If it is text, put quotes around it")
        start = event.start_mark
        anchored = self._anchors[event.anchor]
        self._count(anchored.values, anchored.characters)
        return msgspec.structs.replace(anchored, line=start.line + 1, start=start.index, end=event.end_mark.index)

    def _collection(self, opening: Any, children: list[Node], closed_at: int) -> Node:
        start = opening.start_mark
        flow = bool(opening.flow_style)
        node = Node(None, start.line + 1, start.index, closed_at if flow else children[-1].end, children, flow)
        for child in children:
            node.values += child.values
            node.characters += child.characters
            node.depth = max(node.depth, child.depth + 1)
        if node.depth > MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        tag = _tag(opening)
        if isinstance(opening, yaml.MappingStartEvent) and tag in ("", "map", "set"):
            mapping = self._mapping(node)
            node.value = frozenset(mapping) if tag == "set" else mapping
        elif isinstance(opening, yaml.SequenceStartEvent) and tag in ("", "seq", "tuple", "set"):
            items = [child.value for child in children]
            node.value = frozenset(map(_key, items)) if tag == "set" else tuple(items) if tag == "tuple" else items
        else:
            raise ValueError(_bad_tag(tag))
        return node

    def _mapping(self, node: Node) -> dict[Hashable, object]:
        inherited: dict[Hashable, object] = {}
        own: dict[Hashable, object] = {}
        for key, value in node.entries():
            sources = value.value if isinstance(value.value, list) else [value.value]
            if key.value == "<<" and key.end - key.start == 2 and all(isinstance(each, dict) for each in sources):
                for source in reversed(sources):
                    inherited.update(source)
            elif _key(key.value) in own:
                message = f"the key {key.value!r} is given twice. Remove one, or start the next item with `- `"
                raise Problem(message, self._file, key.line)
            else:
                own[_key(key.value)] = value.value
        return inherited | own


def _tag(event: Any) -> str:
    return str(event.tag or "").removeprefix(_CORE).removeprefix("!")


def _bad_tag(tag: str) -> str:
    return (
        f'the tag !{tag} does not fit here. Write !tuple [1, 2], !set [1, 2] or !bytes "ab", or put quotes around text'
    )


def _scalar(event: Any) -> object:
    text: str = event.value
    if event.tag is None:
        return text if event.style else plain_scalar(text)
    match tag := _tag(event):
        case "str":
            return text
        case "bytes" if all(letter <= "\xff" for letter in text):
            return text.encode("latin-1")
        case "bytes":
            raise ValueError('!bytes takes one character for each byte. Write the others as "\\xe4"')
        case "binary":
            from base64 import b64decode

            return b64decode(text)
        case "float":
            return float(str(plain_scalar(text)))
        case "int" | "bool" | "null" if type(plain_scalar(text)).__name__ == tag.replace("null", "NoneType"):
            return plain_scalar(text)
    raise ValueError(_bad_tag(tag))


def _key(value: object) -> Hashable:
    """A list that is a key or a member of a set can only mean a tuple."""
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    if not isinstance(value, Hashable):
        raise ValueError("a mapping cannot be a key or a member of a set. If it is text, put quotes around it")
    return value
