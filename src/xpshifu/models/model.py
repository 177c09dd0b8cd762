"""What the loop needs from a model."""

from collections.abc import AsyncGenerator, Callable
from typing import Any, Protocol

from msgspec import Struct

from xpshifu.files.problem import Problem


class ModelProblem(Problem):
    """The model could not be used."""


class TooLong(Exception):
    """The model refused the prompt for its length."""


class Request(Struct, frozen=True):
    system: str
    prompt: str
    temperature: float
    max_tokens: int
    # A pydantic class that the reply should be the JSON of. The caller checks that it is.
    shape: Any = None
    seed: int | None = None

    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]


class Tokens(Struct, frozen=True):
    text: str = ""
    reasoning: str = ""


class Retry(Struct, frozen=True):
    """The reply starts again from nothing."""

    cause: str


class Finish(Struct, frozen=True):
    reason: str
    tokens_in: int | None = None
    tokens_out: int | None = None
    dollars: float | None = None


# Takes a few words on what the model is doing, and how far along it is, if that is known.
Progress = Callable[[str, float | None], None]


class Model(Protocol):
    name: str

    async def prepare(self, progress: Progress) -> None:
        """Do whatever is slow before the first request. Raises `ModelProblem`."""

    def stream(self, request: Request) -> AsyncGenerator[Tokens | Retry | Finish]:
        """Closing the generator stops the reply. Raises `ModelProblem` or `TooLong`."""

    def beside(self, name: str) -> "Model":
        """Another model at the same place, not yet prepared. Raises `ModelProblem` if there can be none."""

    async def aclose(self) -> None: ...


def estimate_tokens(text: str) -> int:
    """About four bytes a token, which holds for Chinese as well as for code."""
    return (len(text.encode()) + 3) // 4
