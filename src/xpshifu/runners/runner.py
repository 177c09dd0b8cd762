"""Runs a task's cases on any text of its target, away from the user's files."""

import os
from collections.abc import AsyncGenerator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from xpshifu.runners.process import Worker
from xpshifu.runners.sandbox import NoSandbox, system_sandbox
from xpshifu.runners.sandbox.reach import Reach
from xpshifu.runners.worker.stamps import stamp

if TYPE_CHECKING:
    from xpshifu.runners.verdict import Verdict
    from xpshifu.task.case import Case
    from xpshifu.task.folder import TaskFolder
    from xpshifu.task.task import Task

_MAX_LANES = 4
_CASES_A_LANE = 4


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
        self, folder: "TaskFolder", task: "Task", code: str
    ) -> AsyncGenerator[list[tuple["Case", "Verdict"]]]:
        """The verdicts, in batches as soon as they are known. A case that is there twice runs once."""
        # Imported here, so that the worker can be starting meanwhile.
        import asyncio

        from xpshifu.languages import language_of
        from xpshifu.runners.lane import Lane
        from xpshifu.runners.verdict import Outcome, judge

        settings = task.settings
        target = str(folder.locate(settings.target))
        paths = [str(folder.locate(path).parent) for path in settings.context]
        request = {
            "root": str(self.root),
            "target": target,
            "paths": paths,
            "code": code,
            "entry": settings.name,
            "timeout": settings.timeout,
        }
        is_stub = language_of(task).is_stub(code, settings.name)
        known: list[tuple[Case, Verdict]] = []
        news = asyncio.Event()

        def report(case: "Case", outcome: Outcome) -> None:
            known.append((case, judge(case, outcome, settings.timeout, is_stub=is_stub)))
            news.set()

        def note(read: Mapping[str, str]) -> None:
            for path, was in read.items():
                self._read.setdefault((path, target), was)

        cases = list({case.key: case for case in task.cases}.values())
        count = min(os.cpu_count() or 1, _MAX_LANES, -(-len(cases) // _CASES_A_LANE))
        worker = self.warm_up()
        lanes = [Lane(cases[start::count], request, report, note) for start in range(count)]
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
