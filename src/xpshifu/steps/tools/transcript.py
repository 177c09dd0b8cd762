"""A chat's own log. A tool's effects cannot be undone, so it only ever grows."""

import time
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.journal.log import Journal, read_log
from xpshifu.models.model import ToolCall
from xpshifu.state.records import Cost, Tone
from xpshifu.toolbox.arguments import shown


class Entry(Struct, frozen=True, kw_only=True, tag=True, omit_defaults=True):
    """Its class name and fields are the log's format."""

    text: str = ""
    at: float = 0


class Said(Entry, frozen=True):
    """By the user."""


class Spoke(Entry, frozen=True):
    """By the model. A `Returned` follows for each of its calls, in order."""

    calls: tuple[ToolCall, ...] = ()
    model: str = ""
    cost: Cost = Cost()


class Returned(Entry, frozen=True):
    id: str
    failed: bool = False
    seconds: float = 0


class Remarked(Entry, frozen=True):
    """By xpshifu, for the user alone."""


def lines_of(entry: Entry) -> list[tuple[str, Tone]]:
    """An entry for a reader."""
    match entry:
        case Said():
            return [(f"> {entry.text}", "plain")]
        case Spoke(calls):
            made = [f"→ {shown(each.name, each.arguments)}" for each in calls]
            return [(text, "plain") for text in (entry.text, *made) if text]
        case Returned(_, failed):
            return [(f"{'✗' if failed else '←'} {entry.text}", "bad" if failed else "good")]
    return [(f"! {entry.text}", "warning")]


def read_transcript(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    read_log(path, Entry.__subclasses__(), entries.append)
    return entries


class Transcript:
    def __init__(self, new_path: Callable[[], Path], log: Path | None = None) -> None:
        """Goes on in `log`. A new one is made only when there is something to put in it."""
        self.entries: list[Entry] = []
        self.listeners: list[Callable[[Entry], None]] = []
        self._new_path = new_path
        self._journal: Journal | None = None
        if log is None:
            return
        sound: list[Entry] = []
        reading = read_log(log, Entry.__subclasses__(), sound.append)
        if reading.damaged_line is None:
            self.entries, self._journal = sound, Journal(log, reading)
        else:
            for entry in sound:
                self.add(entry)
        self.settle("xpshifu ended")
        if line := reading.damaged_line:
            self.add(
                Remarked(text=f"{log.name} is damaged at line {line}. It is left alone; this is a copy up to there")
            )

    @property
    def path(self) -> Path | None:
        return self._journal.path if self._journal else None

    def add(self, entry: Entry) -> None:
        """A call is on the disk before it is made."""
        self._journal = self._journal or Journal(self._new_path())
        entry = replace(entry, at=entry.at or round(time.time(), 2))
        self._journal.append(entry, durable=isinstance(entry, Spoke) and bool(entry.calls))
        self.entries.append(entry)
        for listener in self.listeners:
            listener(entry)

    def settle(self, cause: str) -> None:
        """Give a result to each call that has none, as the next request needs."""
        answered = set()
        for entry in reversed(self.entries):
            if not isinstance(entry, Returned):
                waiting = [each for each in getattr(entry, "calls", ()) if each.id not in answered]
                for call in waiting:
                    effect = "it may or may not have taken effect" if call is waiting[0] else "it did not run"
                    self.add(Returned(call.id, failed=True, text=f"{cause} before this call returned; {effect}"))
                return
            answered.add(entry.id)

    def close(self) -> None:
        if self._journal:
            self._journal.close()
