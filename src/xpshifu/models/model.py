"""What the loop needs from a model."""

import re
from collections.abc import AsyncGenerator, Callable
from typing import Any, Protocol

from msgspec import Struct

from xpshifu.files.problem import Problem

# How servers and mistralrs say that a prompt does not fit.
TOO_LONG = re.compile(
    r"context[ _](length|window|size)|(prompt|input|request|message)s? (is |are )?too (long|large)|too many tokens"
    r"|exceeds? the (maximum|available|model's|context|total KV cache)|reduce the length|sequence length is greater",
    re.IGNORECASE,
)


class ModelProblem(Problem):
    """The model could not be used."""


class TooLong(Exception):
    """The model refused the prompt for its length."""


class NoTools(Exception):
    """The model has no tool calls of its own."""


class Request(Struct, frozen=True):
    system: str
    prompt: str
    temperature: float
    max_tokens: int
    # A pydantic class or a JSON schema that the reply should follow. The caller checks that it does.
    shape: Any = None
    seed: int | None = None
    # A conversation in the place of the prompt, and the tools that it may call, both as Chat Completions has them.
    turns: tuple[dict[str, Any], ...] = ()
    tools: tuple[dict[str, Any], ...] = ()

    def messages(self) -> list[dict[str, Any]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, *(self.turns or [{"role": "user", "content": self.prompt}])]

    @property
    def schema(self) -> dict[str, Any]:
        return self.shape if isinstance(self.shape, dict) else self.shape.model_json_schema()

    @property
    def text(self) -> str:
        """All that the model reads, for estimates."""
        return "".join([self.system, self.prompt, *map(str, (*self.turns, *self.tools))])


class Tokens(Struct, frozen=True):
    text: str = ""
    reasoning: str = ""


class Retry(Struct, frozen=True):
    """The reply starts again from nothing."""

    cause: str


class ToolCall(Struct, frozen=True):
    """As the model wrote it: the `arguments` need not be JSON."""

    name: str
    arguments: str
    id: str = ""


class Finish(Struct, frozen=True):
    reason: str
    tokens_in: int | None = None
    tokens_out: int | None = None
    dollars: float | None = None
    calls: tuple[ToolCall, ...] = ()


# Takes a few words on what the model is doing, and how far along it is, if that is known.
Progress = Callable[[str, float | None], None]


class Model(Protocol):
    name: str

    async def prepare(self, progress: Progress) -> None:
        """Do whatever is slow before the first request. Raises `ModelProblem`."""

    def stream(self, request: Request) -> AsyncGenerator[Tokens | Retry | Finish]:
        """Closing the generator stops the reply. Raises `ModelProblem`, `TooLong` or `NoTools`."""

    def beside(self, name: str) -> "Model":
        """Another model at the same place, not yet prepared. Raises `ModelProblem` if there can be none."""

    async def aclose(self) -> None: ...


def estimate_tokens(text: str) -> int:
    """About four bytes a token, which holds for Chinese as well as for code."""
    return (len(text.encode()) + 3) // 4
