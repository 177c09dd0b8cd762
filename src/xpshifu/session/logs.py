"""A task's session logs: finding them, locking them, and folding one into a state."""

import fcntl
import os
import time
from collections.abc import Callable
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem, os_problems
from xpshifu.journal.log import Journal, NotALog, Reading, read_log
from xpshifu.state import file_events, round_events, run_events, session_events
from xpshifu.state.state import Event, State, event_kinds
from xpshifu.steps import consult, questions
from xpshifu.steps.probe import findings
from xpshifu.steps.solve import guidance
from xpshifu.steps.team import board
from xpshifu.steps.tools import verdicts
from xpshifu.task.project import STATE_FOLDER

SESSIONS, CHATS = "sessions", "chats"
# Imported so that `event_kinds` finds their events.
EVENT_MODULES = (
    file_events,
    round_events,
    run_events,
    session_events,
    guidance,
    consult,
    questions,
    findings,
    board,
    verdicts,
)


def logs_of(folder: Path, kind: str = SESSIONS) -> list[Path]:
    """The one last written to comes first."""
    with os_problems("list the sessions", folder):
        logs = [each for each in (folder / STATE_FOLDER / kind).glob("*.jsonl") if each.is_file()]
        logs = [each for each in logs if each.stat().st_size]  # an empty one was killed at birth
        return sorted(logs, key=lambda each: (each.stat().st_mtime_ns, each.name), reverse=True)


def latest_log(folder: Path, kind: str = SESSIONS) -> Path | None:
    return next(iter(logs_of(folder, kind)), None)


def fold_log(path: Path, each: Callable[[Event, State], None] | None = None) -> tuple[State, Reading]:
    state = State()

    def take(event: Event) -> None:
        nonlocal state
        state = event.apply(state)
        if each:
            each(event, state)

    reading = read_log(path, event_kinds(), take)
    return state, reading


class Lock:
    """Held by the one process that may write a task. The kernel frees it if that process dies."""

    def __init__(self, folder: Path) -> None:
        private = folder / STATE_FOLDER
        with os_problems("keep a log in the task's folder", private):
            _make_private(private)
            _make_private(private / SESSIONS)
            if not os.path.lexists(private / ".gitignore"):
                text.write(private / ".gitignore", "*\n", replacing=None)
            self._folder = os.open(private, os.O_RDONLY)
            try:
                fcntl.flock(self._folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(self._folder)
                message = "another xpshifu has this task open. Close it first; `xpshifu test` works meanwhile"
                raise Problem(message, str(folder)) from None

    def release(self) -> None:
        os.close(self._folder)


def open_log(folder: Path, log: Path | None) -> tuple[Journal, State, str | None]:
    """Go on in a log, or start one. A damaged log is left alone, and the last value then says so."""
    if log is None:
        return Journal(new_log(folder)), State(), None
    try:
        state, reading = fold_log(log)
    except NotALog:
        return Journal(new_log(folder)), State(), f"{log.name} is damaged at its start, so this is a new session"
    if reading.damaged_line is None:
        return Journal(log, reading), state, None
    path = new_log(folder)
    with os_problems("copy the log", path), log.open("rb") as damaged:
        path.touch(0o600)
        path.write_bytes(damaged.read(reading.sound_bytes))
    warning = f"{log.name} is damaged at line {reading.damaged_line}. It is left alone; this is a copy up to there"
    return Journal(path, reading), state, warning


def new_log(folder: Path, kind: str = SESSIONS) -> Path:
    _make_private(logs := folder / STATE_FOLDER / kind)
    return logs / f"{time.strftime('%Y-%m-%d_%H%M%S')}_{os.urandom(2).hex()}.jsonl"


def _make_private(path: Path) -> None:
    if path.is_symlink():
        raise Problem("this is a link, and logs stay in the task's own folder. Remove it", str(path))
    with os_problems("keep a log in the task's folder", path):
        path.mkdir(mode=0o700, exist_ok=True)
