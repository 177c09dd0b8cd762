"""A task's verdicts, as text and as JSON."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from xpshifu.cli.output import say
from xpshifu.files.problem import count
from xpshifu.runners.verdict import Verdict
from xpshifu.task.task import Task

_FAILURES_SHOWN = 20


class Result(Struct, frozen=True):
    path: Path
    task: Task
    verdicts: Mapping[str, Verdict]
    suspect: str = ""

    @property
    def passed(self) -> int:
        return sum(case.key in self.verdicts and self.verdicts[case.key].passed for case in self.task.cases)

    @property
    def status(self) -> str:
        if not self.task.cases:
            return "unverified"
        return "suspect" if self.suspect else "green" if self.passed == len(self.task.cases) else "red"

    def as_json(self) -> dict[str, object]:
        cases = []
        for case in self.task.cases:
            verdict = self.verdicts.get(case.key, Verdict("timeout", "not run within the budget"))
            cases.append(
                {"name": case.title(self.task.settings.name), "status": verdict.status, "actual": verdict.actual}
            )
        return {"path": str(self.path), "status": self.status, "cases": cases}

    def show(self) -> None:
        entry = self.task.settings.name
        failures = [
            (case, each) for case in self.task.cases if (each := self.verdicts.get(case.key)) and not each.passed
        ]
        for case, verdict in failures[:_FAILURES_SHOWN]:
            from xpshifu.state.wording import SIGNS, case_rows

            say(f"{SIGNS[verdict.status]} {case.title(entry)}  ({case.file}:{case.line})", "bad")
            say("\n".join(f"    {row}" for _, row in case_rows(case, verdict, entry, 96)))
        if len(failures) > _FAILURES_SHOWN:
            say(f"… and {count(len(failures) - _FAILURES_SHOWN, 'more failure')}; --json lists them all")
        if self.suspect:
            say(f"! {self.suspect}. If the table is honest, add `allow_lookup: true` to xpshifu.yaml", "warning")
        for check in (self.verdicts.get(case.key) for case in self.task.cases if case.command):
            if check and check.passed:
                say(check.note or f"the check: {check.actual}", "warning" if check.note else "dim")
        name = self.path.resolve().name if self.path == Path() else self.path
        if self.task.cases:
            say(
                f"{name}: {self.status.upper()} {self.passed}/{len(self.task.cases)}",
                "good" if self.status == "green" else "bad",
            )
        else:
            say(f"{name}: UNVERIFIED, since {self.task.settings.cases} has no cases", "warning")


def overall(results: list[Result]) -> str:
    statuses = {result.status for result in results}
    return next((status for status in ("red", "suspect", "unverified") if status in statuses), "green")
