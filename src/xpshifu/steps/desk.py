"""What a step is, and what it has to work with."""

from asyncio import CancelledError
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING, Protocol, TypeAlias

from xpshifu.models.model import Model
from xpshifu.runners.verdict import Verdict
from xpshifu.state.state import Event, State
from xpshifu.task.case import Case
from xpshifu.user.config import Config

if TYPE_CHECKING:
    from xpshifu.runners.answer import Answer

# A step yields events, and other steps, which are carried out where they stand.
Step: TypeAlias = AsyncGenerator["Event | Step"]


async def events_of(step: Step) -> AsyncGenerator[Event]:
    """`yield from`, which async generators lack: an inner step's error is raised where it was yielded."""
    async with aclosing(step):
        failure: BaseException | None = None
        while True:
            try:
                item, failure = await (step.athrow(failure) if failure else anext(step)), None
            except StopAsyncIteration:
                return
            if isinstance(item, Event):
                yield item
                continue
            try:
                async with aclosing(events_of(item)) as events:
                    async for event in events:
                        yield event
            except (Exception, CancelledError) as error:
                failure = error


class Desk(Protocol):
    config: Config

    @property
    def state(self) -> State:
        """Includes every event that the step has yielded."""

    def refresh(self) -> None:
        """Take in what has changed on disk."""

    def quotable(self, path: str) -> str | None:
        """A project file's text, unless the model may not see it."""

    def run_cases(
        self, code: str, *, hurried: bool = False, with_check: bool = True
    ) -> AsyncGenerator[list[tuple[Case, Verdict]]]: ...

    async def harm_elsewhere(self, code: str) -> str:
        """What the code would break in another task on the same target."""

    async def observe(self, code: str, calls: Sequence[Case], *, trace: bool = False) -> list["Answer"]: ...

    async def warm_runner(self) -> None:
        """Make ready for the next run, without waiting for that."""

    async def model(self) -> Model:
        """Waits until it is ready."""
