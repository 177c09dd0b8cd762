"""One JSON Lines file: a header, then texts and events in the order that they happened."""

import os
from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from xpshifu.files.problem import Problem, os_problems
from xpshifu.journal.texts import Text, TextRecord, Texts

VERSION = 1
MAX_BYTES = 2**30
_LIMIT = f"the limit of {MAX_BYTES >> 30} GB"


class Header(Struct, frozen=True):
    format: str
    version: int


_HEADER = Header("xpshifu-log", VERSION)


class Reading(Struct, frozen=True):
    texts: Texts
    sound_bytes: int
    # The first line that could not be read, unless it was only a torn last one.
    damaged_line: int | None = None


def read_log(path: Path, kinds: Sequence[type], take: Callable[[Any], None]) -> Reading:
    """Give each event to `take`, as far as the log is sound. An event that `take` rejects is damage too."""
    texts = Texts()
    decoder = msgspec.json.Decoder(reduce(or_, kinds, TextRecord), dec_hook=lambda _, name: texts[name])
    with os_problems("read the log", path):
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            cause = f"it is past {_LIMIT}" if path.is_file() else "there is no such file"
            raise Problem(f"cannot read the log: {cause}", str(path))
        with path.open("rb") as file:
            first = file.readline(1024)
            _check_header(first, path)
            sound = len(first)
            for number, line in enumerate(file, 2):
                try:
                    record = decoder.decode(line) if line.strip() else None
                    if isinstance(record, TextRecord):
                        texts.add(record)
                        if not texts.has_room_for(0):
                            raise Problem(f"cannot read the log: its texts are past {_LIMIT}", str(path), number)
                    elif record is not None:
                        take(record)
                except (msgspec.DecodeError, ValueError, LookupError, RecursionError):
                    return Reading(texts, sound, number if line.endswith(b"\n") else None)
                sound += len(line)
    return Reading(texts, sound)


class NotALog(Problem):
    pass


def _check_header(line: bytes, path: Path) -> None:
    try:
        header = msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"), type=Header)
    except (msgspec.DecodeError, ValueError):
        header = Header("", 0)
    if header.format != _HEADER.format:
        raise NotALog("this is not a session log of xpshifu, or its first line is damaged", str(path), 1)
    if header.version > VERSION:
        message = f"this log has format version {header.version}, and this xpshifu reads {VERSION}. Upgrade xpshifu"
        raise Problem(message, str(path))


class Journal:
    """Appends to a log. When `append` returns, the event is whole in the file; when it raises, none of it is."""

    def __init__(self, path: Path, reading: Reading | None = None) -> None:
        self.path = path
        self._texts = reading.texts if reading else Texts()
        self._size = reading.sound_bytes if reading else 0
        self._new_texts: dict[str, TextRecord] = {}
        self._encoder = msgspec.json.Encoder(enc_hook=self._name_of)
        with os_problems("open the log", path):
            self._file = os.open(path, os.O_RDWR | os.O_NOFOLLOW | (0 if reading else os.O_CREAT | os.O_EXCL), 0o600)
            os.ftruncate(self._file, self._size)  # drops a torn last line
        if not reading:
            self._write(self._encoder.encode(_HEADER) + b"\n")
        elif os.pread(self._file, 1, self._size - 1) != b"\n":
            self._write(b"\n")

    def append(self, event: Struct, *, durable: bool = False) -> None:
        self._new_texts = {}
        line = self._encoder.encode(event) + b"\n"
        data = self._encoder.encode_lines(self._new_texts.values()) + line
        characters = sum(record.size for record in self._new_texts.values())
        if self._size + len(data) > MAX_BYTES or not self._texts.has_room_for(characters):
            raise Problem(f"the log has reached {_LIMIT}. Start a new session, with o or --new-session", str(self.path))
        self._write(data, durable=durable)
        for record in self._new_texts.values():
            self._texts.add(record)

    def close(self) -> None:
        os.close(self._file)

    def _name_of(self, text: object) -> str:
        assert isinstance(text, Text)
        name, record = self._texts.record(str(text))
        if record:
            self._new_texts[name] = record
        return name

    def _write(self, data: bytes, *, durable: bool = False) -> None:
        with os_problems("write the log", self.path):
            done = 0
            try:
                while done < len(data):
                    done += os.pwrite(self._file, data[done:], self._size + done)
                if durable:
                    os.fsync(self._file)
            except OSError:
                os.ftruncate(self._file, self._size)
                raise
        self._size += done
