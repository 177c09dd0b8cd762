"""Each text goes into the log once, by hash, as its difference from an earlier one."""

from bisect import bisect_left
from hashlib import blake2b

from msgspec import Struct

MAX_CHARACTERS = 2**30  # of all a log's texts together
_CLUE = 24


class Text(str):
    """A field of an event that the log stores by hash."""

    __slots__ = ()


class TextRecord(Struct, frozen=True, tag="text", omit_defaults=True):
    """The first `head` and last `tail` characters of the text `base`, with `text` between."""

    hash: str
    text: str
    base: str = ""
    head: int = 0
    tail: int = 0

    @property
    def size(self) -> int:
        return self.head + len(self.text) + self.tail


class Texts:
    def __init__(self) -> None:
        self._by_hash: dict[str, Text] = {"": Text()}
        self._latest_like: dict[str, str] = {}
        self._characters = 0

    def __getitem__(self, name: str) -> Text:
        return self._by_hash[name]

    def record(self, text: str) -> tuple[str, TextRecord | None]:
        """The text's hash, and what to write if the log does not have it yet."""
        name = _hash(text)
        if name in self._by_hash:
            return name, None
        bases = {self._latest_like[clue] for clue in _clues(text) if clue in self._latest_like}
        records = [_against(name, text, base, self._by_hash[base]) for base in sorted(bases)]
        return name, min([TextRecord(name, text), *records], key=lambda each: len(each.text) + 3 * len(each.base))

    def has_room_for(self, characters: int) -> bool:
        return self._characters + characters <= MAX_CHARACTERS

    def add(self, record: TextRecord) -> None:
        """Raises `ValueError` or `KeyError` for a record that is damaged."""
        base = self._by_hash[record.base]
        text = Text(base[: record.head] + record.text + base[len(base) - record.tail :])
        if _hash(text) != record.hash:
            raise ValueError("the text does not match its hash")
        self._characters += len(text)
        self._by_hash[record.hash] = text
        for clue in _clues(text):
            self._latest_like[clue] = record.hash


def _hash(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest() if text else ""


def _clues(text: str) -> tuple[str, str]:
    return "^" + text[:_CLUE], "$" + text[-_CLUE:]


def _against(name: str, text: str, base_name: str, base: str) -> TextRecord:
    most = min(len(text), len(base))
    head = bisect_left(range(1, most + 1), True, key=lambda size: not base.startswith(text[:size]))
    tail = bisect_left(range(1, most - head + 1), True, key=lambda size: not base.endswith(text[-size:]))
    return TextRecord(name, text[head : len(text) - tail], base_name, head, tail)
