"""A team: who takes part, in which order, and how often the coder may repair."""

from typing import Literal

from msgspec import Struct

from xpshifu.task.task import Task

Duty = Literal["plan", "code", "review", "calls"]
Style = Literal["role", "plain", "few-shot"]
INTERACTIONS = 4
MOST_INTERACTIONS = 100


class Role(Struct, frozen=True, omit_defaults=True):
    """An empty `instruction` or `example` is the duty's own, and an empty `model` the session's."""

    name: str
    does: Duty
    instruction: str = ""
    example: str = ""
    model: str = ""

    @property
    def tests(self) -> bool:
        return self.does in ("review", "calls")

    def duty(self, task: Task) -> Duty:
        """A task with only a check has nothing to call."""
        return "review" if self.does == "calls" and not task.settings.entry else self.does

    @property
    def writes(self) -> str:
        return "report" if self.tests else self.does


class Team(Struct, frozen=True, omit_defaults=True):
    """The roles are in their order: those that plan, the one that codes, those that test."""

    name: str
    roles: tuple[Role, ...]
    interactions: int = INTERACTIONS
    instructions: Style = "role"
    about: str = ""

    def __post_init__(self) -> None:
        if sum(role.does == "code" for role in self.roles) != 1:
            raise ValueError("a team has one coder")

    @property
    def coder(self) -> Role:
        return next(role for role in self.roles if role.does == "code")

    @property
    def lineup(self) -> str:
        return ", ".join(role.name for role in self.roles)
