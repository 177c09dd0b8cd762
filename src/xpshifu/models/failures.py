"""Failures of a request that an endpoint may get past, by waiting or by asking otherwise."""

from xpshifu.models.model import TOO_LONG, ModelProblem, TooLong


class Trouble(Exception):
    """A failure that may pass."""

    def __init__(self, cause: str, way_out: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.way_out = way_out
        self.wait = wait


class Refusal(Exception):
    """The server would not take the request as it was."""

    @property
    def too_long(self) -> bool:
        return bool(TOO_LONG.search(str(self)))

    def final(self) -> Exception:
        return TooLong() if self.too_long else ModelProblem(f"the endpoint refused the request: {self}")
