"""What code does for a call that has no expected value."""

from typing import ClassVar

from msgspec import Struct

from xpshifu.runners.verdict import Outcome, returned_value
from xpshifu.task.case_lines import parse_value
from xpshifu.task.compare import differences
from xpshifu.task.values import Value, show


class Answer(Struct, frozen=True):
    """A value, or the name of the error raised, or trouble: a time-out, a crash or a denial."""

    UNTRIED: ClassVar[str] = "was not tried"

    value: Value = None
    raises: str = ""
    trouble: str = ""
    lines: frozenset[int] = frozenset()  # of the target that ran, if that was asked for
    leniency: tuple[float | None, bool] = (None, False)  # of the task's cases

    @classmethod
    def of(cls, outcome: Outcome, leniency: tuple[float | None, bool]) -> "Answer":
        lines = frozenset(outcome.lines)
        if any(each.raised for each in outcome.earlier) and not lines:
            return cls(trouble="fails at an earlier step")
        if outcome.raised and outcome.raised.types and not outcome.raised.origin:
            return cls(raises=outcome.raised.types[0][:80], lines=lines)
        try:
            return cls(returned_value(outcome), lines=lines, leniency=leniency)
        except ValueError:
            return cls(trouble="runs too long" if outcome.timed_out else "crashes", lines=lines)

    @property
    def returned(self) -> bool:
        return not (self.raises or self.trouble)

    @property
    def is_plain(self) -> bool:
        """Whether a case could expect it."""
        try:
            parse_value(str(self) if self.returned else "None")
        except ValueError:
            return False
        return True

    def agrees(self, other: "Answer") -> bool:
        if not (self.returned and other.returned):
            return (self.raises, self.trouble) == (other.raises, other.trouble)
        pairs = ((self.value, other.value), (other.value, self.value))
        tolerance, unordered = self.leniency
        return str(self) == str(other) or any(
            not any(differences(*pair, tolerance, unordered=unordered)) for pair in pairs
        )

    def __str__(self) -> str:
        return self.trouble or (f"raises {self.raises}" if self.raises else show(self.value, 100_000))
