"""A file of records that only grows, so that a kill costs at most the one being written."""

from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import msgspec

from xpshifu.files.problem import os_problems


class _Keyed(Protocol):
    @property
    def key(self) -> str: ...


R = TypeVar("R", bound=_Keyed)


def key_of(*parts: object) -> str:
    return blake2b(msgspec.json.encode(parts, order="sorted"), digest_size=12).hexdigest()


class Ledger(Generic[R]):
    def __init__(self, path: Path, kind: type[R]) -> None:
        self._path = path
        self._records: dict[str, R] = {}
        with os_problems("keep the results", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            lines = path.read_bytes().split(b"\n")
        self._is_torn = bool(lines[-1])
        for line in lines:
            with suppress(ValueError, msgspec.DecodeError):
                record = msgspec.json.decode(line, type=kind)
                self._records[record.key] = record

    def get(self, key: str) -> R | None:
        return self._records.get(key)

    def add(self, record: R) -> None:
        with os_problems("keep the results", self._path), self._path.open("ab") as file:
            file.write(b"\n" * self._is_torn + msgspec.json.encode(record) + b"\n")
        self._is_torn = False
        self._records[record.key] = record
