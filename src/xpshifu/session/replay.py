"""Playing a log back through the same fold as a live session. It reads one file, and runs and writes nothing."""

import asyncio
import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path

from xpshifu.journal.texts import Text
from xpshifu.session.logs import fold_log
from xpshifu.state.file_events import Change, FilesSeen
from xpshifu.state.round_events import Judged, Replied, Streamed
from xpshifu.state.run_events import Ran
from xpshifu.state.session_events import ModelChosen, Opened
from xpshifu.state.state import Event, State
from xpshifu.steps.consult import Consulted, Consulting
from xpshifu.steps.team.board import Board, TurnBegan

SPEEDS = (0.5, 1, 2, 4, 8, 16)
LONGEST_WAIT = 1.2
_SHORTEST_WAIT = 0.3
_FRAME = 0.04
_CHECKPOINT_EVERY = 32


class Player:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.speed: float = 1
        self.on_change: Callable[[], None] = lambda: None
        self._events: list[Event] = []
        self._checkpoints = [State()]
        # Positions count events. A stop is one that shows something new; at a round's end, that round is over.
        self.stops: list[int] = []
        self.round_ends: list[int] = []
        self.final, reading = fold_log(path, self._index)
        self.damaged_line = reading.damaged_line
        self.stops = sorted({*self.stops, len(self._events)})
        self.position = self.stops[0]
        self.state = self._state_at(self.position)

    @property
    def warning(self) -> str:
        damage = f"{self.path.name} is damaged at line {self.damaged_line}, so this ends there"
        return damage if self.damaged_line else ""

    @property
    def at_end(self) -> bool:
        return self.position >= self.stops[-1]

    @property
    def progress(self) -> float:
        return bisect_left(self.stops, self.position) / max(len(self.stops) - 1, 1)

    def step(self, by: int) -> None:
        self._move_among(self.stops, by)

    def skip_round(self, by: int) -> None:
        self._move_among([self.stops[0], *self.round_ends, self.stops[-1]], by)

    def seek(self, fraction: float) -> None:
        self._go_to(self.stops[round(min(max(fraction, 0), 1) * (len(self.stops) - 1))])

    def seek_round(self, number: int) -> None:
        """To the end of a round; for 0, to the start."""
        self._go_to([self.stops[0], *self.round_ends, self.stops[-1]][min(number, len(self.round_ends) + 1)])

    def change_speed(self, by: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + by, 0), len(SPEEDS) - 1)]
        self.on_change()

    async def play(self) -> None:
        if self.at_end:
            self.seek(0)
        while not self.at_end:
            for seconds, state in self.frames():
                await asyncio.sleep(seconds / self.speed)
                self.state = state
                self.on_change()
            self.step(1)

    def frames(self) -> Iterator[tuple[float, State]]:
        """What shows on the way to the next stop, each after its wait: a reply as it streamed, or just a pause."""
        goal = self.stops[bisect_right(self.stops, self.position)]
        state = self._state_at(self.position)
        for event in self._events[self.position : goal]:
            if isinstance(event, Consulted) and event.timings:
                state = Consulting(event.purpose).apply(state)
                event = Replied(event.reply, Text(), event.cost, timings=event.timings)
            if isinstance(event, Replied):
                heard = len(self.state.live.reasoning + self.state.live.reply)  # before a pause
                for seconds, size in _stream(event):
                    if size > heard:
                        text = event.text[: max(size - len(event.reasoning), 0)]
                        yield seconds, Streamed(text, event.reasoning[:size]).apply(state)
                return
            state = event.apply(state)
        gap = self._events[goal - 1].at - self._events[self.position - 1].at
        yield min(max(gap, _SHORTEST_WAIT), LONGEST_WAIT), self.state

    def _index(self, event: Event, state: State) -> None:
        self._events.append(event)
        position = len(self._events)
        if position % _CHECKPOINT_EVERY == 0:
            self._checkpoints.append(state)
        silent = isinstance(event, Change | Opened | ModelChosen | Ran) or (isinstance(event, Judged) and event.better)
        if begun := state.part(Board).begun:  # a turn shows when its round opens, or when it is posted
            silent |= isinstance(event, TurnBegan) and begun.role.does == "code"
            silent |= isinstance(event, Consulted) and event.purpose == begun.purpose
        if not silent and (self.stops or isinstance(event, FilesSeen)):
            self.stops.append(position)
            if state.rounds and not state.open_round and len(self.round_ends) < len(state.rounds):
                self.round_ends.append(position)

    def _move_among(self, places: list[int], by: int) -> None:
        index = bisect_right(places, self.position) if by > 0 else bisect_left(places, self.position) - 1
        self._go_to(places[min(max(index, 0), len(places) - 1)])

    def _go_to(self, position: int) -> None:
        self.position, self.state = position, self._state_at(position)
        self.on_change()

    def _state_at(self, position: int) -> State:
        index = position // _CHECKPOINT_EVERY
        state = self._checkpoints[index]
        for event in self._events[index * _CHECKPOINT_EVERY : position]:
            state = event.apply(state)
        return state


def _stream(reply: Replied) -> Iterator[tuple[float, int]]:
    """Waits and sizes, spread evenly between the coarse timings that the log has."""
    before, size = 0.0, 0
    for seconds, reached in reply.timings:
        gap = min(max(seconds - before, 0), LONGEST_WAIT)
        reached = min(max(reached, size), len(reply.reasoning + reply.text))
        frames = max(min(math.ceil(gap / _FRAME), reached - size), 1)
        for frame in range(1, frames + 1):
            yield gap / frames, size + (reached - size) * frame // frames
        before, size = seconds, reached
