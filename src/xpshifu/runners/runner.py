"""Runs a task's cases on any text of its target, away from the user's files."""

import os
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING

from xpshifu.runners.process import Worker
from xpshifu.runners.sandbox import NoSandbox, system_sandbox
from xpshifu.runners.sandbox.reach import Reach
from xpshifu.runners.worker.stamps import stamp

if TYPE_CHECKING:
    from xpshifu.runners.answer import Answer
    from xpshifu.runners.verdict import Outcome, Verdict
    from xpshifu.task.case import Case
    from xpshifu.task.folder import TaskFolder
    from xpshifu.task.task import Task

_MAX_LANES = 4
_CASES_A_LANE = 4
_IMPORT_TIMEOUTS = 5  # a first import of a large package takes longer than a case may
_SHARE_OF_TIMEOUT = 0.1
_MAX_SLOW = 8


class Runner:
    """One for each project, since the worker's confinement is."""

    def __init__(self, root: Path, *, confined: bool = True) -> None:
        self.root = root
        self._confined = confined
        self._worker: Worker | None = None
        self._read: dict[tuple[str, str], str] = {}

    def warm_up(self) -> Worker:
        if self._worker is None or not self._worker.usable:
            self.close()
            self._worker = Worker(system_sandbox() if self._confined else NoSandbox(), Reach(self.root))
        return self._worker

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None

    def take_changed(self) -> str | None:
        """A project file that some run read and that has changed since. All earlier runs are then forgotten."""
        changed = next((path for (path, target), was in self._read.items() if stamp(path, target) != was), None)
        if changed:
            self._read = {}
        return changed

    async def verdicts(self, folder: "TaskFolder", task: "Task", code: str) -> dict[str, "Verdict"]:
        """By the key of each case."""
        return {case.key: verdict async for batch in self.run(folder, task, code) for case, verdict in batch}

    async def run(
        self, folder: "TaskFolder", task: "Task", code: str, *, hurried: bool = False
    ) -> AsyncGenerator[list[tuple["Case", "Verdict"]]]:
        """The verdicts, in batches as soon as they are known. A case that is there twice runs once.

        `hurried` is for one of many runs that each end at their first failure: one lane, and a short time-out.
        """
        from xpshifu.languages import language_of
        from xpshifu.runners.verdict import judge

        timeout = task.settings.timeout * (_SHARE_OF_TIMEOUT if hurried else 1)
        is_stub = language_of(task).is_stub(code, task.settings.name)
        async with aclosing(self._outcomes(folder, task, code, task.cases, timeout, hurried=hurried)) as batches:
            async for batch in batches:
                yield [(case, judge(case, outcome, timeout, is_stub=is_stub)) for case, outcome in batch]

    async def observe(
        self, folder: "TaskFolder", task: "Task", code: str, calls: Sequence["Case"], *, trace: bool = False
    ) -> list["Answer"]:
        """What the code does for each call. Made-up inputs may never finish, so the time for each is short."""
        from xpshifu.runners.answer import Answer
        from xpshifu.task.case import leniency

        timeout = task.settings.timeout * (4 if trace else _SHARE_OF_TIMEOUT)
        answers: dict[str, Answer] = {}
        slow, allowed = 0, leniency(task.cases)
        async with aclosing(self._outcomes(folder, task, code, calls, timeout, trace=trace)) as batches:
            async for batch in batches:
                answers |= {case.key: Answer.of(outcome, allowed) for case, outcome in batch}
                if (slow := slow + sum(outcome.timed_out for _, outcome in batch)) >= _MAX_SLOW:
                    break
        return [answers.get(case.key, Answer(trouble=Answer.UNTRIED)) for case in calls]

    async def _outcomes(
        self,
        folder: "TaskFolder",
        task: "Task",
        code: str,
        cases: Sequence["Case"],
        timeout: float,
        *,
        trace: bool = False,
        hurried: bool = False,
    ) -> AsyncGenerator[list[tuple["Case", "Outcome"]]]:
        # Imported here, so that the worker can be starting meanwhile.
        import asyncio

        from xpshifu.runners.lane import Lane

        settings = task.settings
        target = str(folder.locate(settings.target))
        request = {
            "root": str(self.root),
            "target": target,
            "paths": [str(folder.locate(path).parent) for path in settings.context],
            "code": code,
            "entry": settings.name,
            "timeout": timeout,
            "import_timeout": _IMPORT_TIMEOUTS * settings.timeout,
            "trace": trace,
            "hurried": hurried,
        }
        known: list[tuple[Case, Outcome]] = []
        news = asyncio.Event()

        def report(case: "Case", outcome: "Outcome") -> None:
            known.append((case, outcome))
            news.set()

        def note(read: Mapping[str, str]) -> None:
            for path, was in read.items():
                self._read.setdefault((path, target), was)

        cases = list({case.key: case for case in cases}.values())
        worker = self.warm_up()
        lanes = []
        # Hidden cases run apart, so that nothing a visible one returns can tell of them.
        for group in ([case for case in cases if case.hidden is hidden] for hidden in (False, True)):
            cores = (os.cpu_count() or 1) + (len(group) > 100)  # one more fills the gaps while forks start and end
            count = min(cores, 1 if hurried else _MAX_LANES, -(-len(group) // _CASES_A_LANE))
            lanes += [Lane(group[start::count], request, report, note) for start in range(count)]
        running = {asyncio.create_task(lane.run(lambda: worker if worker.alive else self.warm_up())) for lane in lanes}
        for each in running:
            each.add_done_callback(lambda _: news.set())
        try:
            while running:
                await news.wait()
                news.clear()
                for done in [each for each in running if each.done()]:
                    running.remove(done)
                    done.result()
                batch, known[:] = known[:], []
                if batch:
                    yield batch
        finally:
            for each in running:
                each.cancel()
            await asyncio.gather(*running, return_exceptions=True)
