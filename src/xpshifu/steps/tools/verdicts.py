"""A toolbox's part of the state: what it holds, and how its requests fared in the calling check."""

from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from xpshifu.state.records import Snapshot
from xpshifu.state.state import Event, State

if TYPE_CHECKING:
    from xpshifu.toolbox.contents import Toolbox
    from xpshifu.toolbox.requests import Sample


class Picked(Event, frozen=True):
    """What a model did with a request, when the toolbox told it what has this digest."""

    digest: str
    model: str
    ask: str
    wanted: str
    got: str
    right_tool: bool
    passed: bool

    def apply(self, state: State) -> State:
        return state.with_part(Picks({**state.part(Picks).latest, (self.ask, self.wanted): self}))


class Picks(Struct, frozen=True):
    latest: dict[tuple[str, str], Picked] = {}


def toolbox_of(state: State) -> "Toolbox":
    return _toolbox(state.snapshot)


@lru_cache(maxsize=2)
def _toolbox(snapshot: Snapshot) -> "Toolbox":
    from xpshifu.toolbox.contents import read_toolbox  # no task needs it

    return read_toolbox(snapshot.files, snapshot.faults)


def pick_for(state: State, sample: "Sample") -> Picked | None:
    """Only while it is true of today's descriptions and model."""
    found = state.part(Picks).latest.get((sample.ask, sample.call))
    return found if found and (found.digest, found.model) == (toolbox_of(state).digest, state.model) else None
