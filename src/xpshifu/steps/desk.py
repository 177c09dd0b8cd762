"""What a step has to work with."""

from collections.abc import AsyncGenerator, Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

from xpshifu.models.model import Model
from xpshifu.runners.verdict import Verdict
from xpshifu.state.state import Event, State
from xpshifu.task.case import Case
from xpshifu.user.config import Config

if TYPE_CHECKING:
    from xpshifu.runners.answer import Answer

Step: TypeAlias = AsyncGenerator[Event]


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
