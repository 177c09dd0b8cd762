"""Runs a task's cases on any text of its target, away from the user's files."""

import os
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from xpshifu.runners.hosts import Host, NodeHost, PythonHost
from xpshifu.runners.sandbox import NoSandbox, Sandbox, system_sandbox
from xpshifu.runners.sandbox.reach import Reach
from xpshifu.runners.toolchain import Program, node_for, python_for
from xpshifu.runners.worker.stamps import stamp
from xpshifu.task.task import SCRIPTS, SPEC
from xpshifu.user.needs import NOTHING, Needs

if TYPE_CHECKING:
    from xpshifu.runners.answer import Answer
    from xpshifu.runners.suite import Suite
    from xpshifu.runners.verdict import Outcome, Verdict
    from xpshifu.task.case import Case
    from xpshifu.task.folder import TaskFolder
    from xpshifu.task.settings import Settings
    from xpshifu.task.task import Task

_MAX_LANES = 4
_IMPORT_TIMEOUTS = 5  # a first import of a large package takes longer than a case may
_SHARE_OF_TIMEOUT = 0.1
_MAX_SLOW = 8


class Runner:
    """One for each project, since the workers' confinement is."""

    def __init__(self, root: Path, *, confined: bool = True, granted: Needs = NOTHING) -> None:
        self.root = root
        self._confined, self._granted = confined, granted
        self._hosts: dict[Program, Host] = {}
        self._suites: dict[tuple[str, Program], Suite] = {}
        self._read: dict[tuple[str, str], str] = {}
        self.reach = Reach(root)

    def warm_up(self, folder: "TaskFolder", settings: "Settings") -> Host:
        is_script = settings.target.endswith(SCRIPTS)
        program = node_for(self.root, folder.locate(settings.target)) if is_script else self._python(folder, settings)
        if (host := self._hosts.get(program)) is None or not host.worker.usable:
            if host:
                self._hosts.pop(program).close()
            kind = NodeHost if is_script else PythonHost
            host = self._hosts[program] = kind(
                program, self._sandbox(), partial(Reach, self.root, granted=self._granted)
            )
        return host

    async def prepare(self, folder: "TaskFolder", settings: "Settings") -> None:
        """Have all that the next run needs started."""
        if settings.entry:
            await self.warm_up(folder, settings).prepare(str(folder.locate(settings.target)))

    def close(self) -> None:
        for host in self._hosts.values():
            host.close()
        for suite in self._suites.values():
            suite.close()
        self._hosts, self._suites = {}, {}

    def depend_on(self, target: Path, paths: Iterable[str]) -> None:
        self._note(str(target), {path: "?" for path in paths if path != str(target)})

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
        self, folder: "TaskFolder", task: "Task", code: str, *, hurried: bool = False, with_check: bool = True
    ) -> AsyncGenerator[list[tuple["Case", "Verdict"]]]:
        """The verdicts, in batches as soon as they are known. A case that is there twice runs once.

        `hurried` is for mutants, which can never be green: one lane, a short time-out, and no fork between cases.
        """
        from xpshifu.languages import language_of
        from xpshifu.runners.verdict import judge

        timeout = task.settings.timeout * (_SHARE_OF_TIMEOUT if hurried else 1)
        language, entry = language_of(task), task.settings.name
        is_stub, loaded = language.is_stub(code, entry), language.runnable(code, entry, traced=False)
        if task.calls:
            program = self.warm_up(folder, task.settings).program.path
            outcomes = self._outcomes(folder, task.settings, loaded, task.calls, timeout, hurried=hurried)
            async with aclosing(outcomes) as batches:
                async for batch in batches:
                    yield [(case, judge(case, outcome, timeout, program, is_stub=is_stub)) for case, outcome in batch]
        for case in task.cases[len(task.calls) :] if with_check else ():
            yield [(case, await self._check(folder, task, code))]

    def _sandbox(self) -> Sandbox:
        return system_sandbox() if self._confined else NoSandbox()

    def _python(self, folder: "TaskFolder", settings: "Settings") -> Program:
        return python_for(self.root, folder.path, folder.locate(settings.target), settings.python)

    async def _check(self, folder: "TaskFolder", task: "Task", code: str) -> "Verdict":
        from xpshifu.runners.suite import Suite
        from xpshifu.runners.suite_verdict import doubted

        settings, target = task.settings, folder.locate(task.settings.target)
        key = command, python = settings.check or "", self._python(folder, settings)
        if (suite := self._suites.get(key)) is None or not suite.worker.usable:
            if suite:
                self._suites.pop(key).close()
            suite = self._suites[key] = Suite(command, self.root, python, self._sandbox())

        def note(paths: Iterable[str]) -> None:
            # Our own output may be going to a file in the project.
            ours = {os.path.realpath(f"/dev/fd/{descriptor}") for descriptor in (1, 2)} | {str(folder.path / SPEC)}
            self.depend_on(target, (path for path in paths if path not in ours and not path.endswith(".log")))

        verdict = await suite.verdict(target, code, settings.check_timeout, note)
        return doubted(verdict, task, code)

    def _note(self, target: str, read: Mapping[str, str]) -> None:
        for path, was in read.items():
            if (path, target) not in self._read:
                self._read[path, target] = stamp(path, target) if was == "?" else was

    async def observe(
        self, folder: "TaskFolder", task: "Task", code: str, calls: Sequence["Case"], *, trace: bool = False
    ) -> list["Answer"]:
        """What the code does for each call. Made-up inputs may never finish, so the time for each is short."""
        from xpshifu.languages import language_of
        from xpshifu.runners.answer import Answer
        from xpshifu.task.case import leniency

        timeout = task.settings.timeout * (4 if trace else _SHARE_OF_TIMEOUT)
        code = language_of(task).runnable(code, task.settings.name, traced=trace)
        answers: dict[str, Answer] = {}
        slow, allowed = 0, leniency(task.cases)
        async with aclosing(self._outcomes(folder, task.settings, code, calls, timeout, trace=trace)) as batches:
            async for batch in batches:
                answers |= {case.key: Answer.of(outcome, allowed) for case, outcome in batch}
                if (slow := slow + sum(outcome.timed_out for _, outcome in batch)) >= _MAX_SLOW:
                    break
        return [answers.get(case.key, Answer(trouble=Answer.UNTRIED)) for case in calls]

    async def call(
        self, folder: "TaskFolder", settings: "Settings", code: str, call: "Case", approved: Mapping[str, str] | None
    ) -> "Outcome":
        """With `approved`, those are the only project modules that may be imported, and with that source."""
        async with aclosing(
            self._outcomes(folder, settings, code, [call], settings.timeout, approved=approved)
        ) as runs:
            return (await anext(runs))[0][1]

    async def _outcomes(
        self,
        folder: "TaskFolder",
        settings: "Settings",
        code: str,
        cases: Sequence["Case"],
        timeout: float,
        *,
        trace: bool = False,
        hurried: bool = False,
        approved: Mapping[str, str] | None = None,
    ) -> AsyncGenerator[list[tuple["Case", "Outcome"]]]:
        # Imported here, so that the worker can be starting meanwhile.
        import asyncio

        from xpshifu.runners.lane import Lane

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
            "approved": approved,
        }
        known: list[tuple[Case, Outcome]] = []
        news = asyncio.Event()

        def report(case: "Case", outcome: "Outcome") -> None:
            known.append((case, outcome))
            news.set()

        def warm_host() -> Host:
            return host if host.worker.usable else self.warm_up(folder, settings)

        cases = list({case.key: case for case in cases}.values())
        host, note = self.warm_up(folder, settings), partial(self._note, target)
        lanes = []
        # Hidden cases run apart, so that nothing a visible one returns can tell of them.
        for group in ([case for case in cases if case.hidden is hidden] for hidden in (False, True)):
            cores = (os.cpu_count() or 1) + (len(group) > 100)  # one more fills the gaps while forks start and end
            count = min(cores, 1 if hurried else _MAX_LANES, -(-len(group) // host.cases_a_lane))
            lanes += [Lane(group[start::count], request, report, note) for start in range(count)]
        running = {asyncio.create_task(lane.run(warm_host)) for lane in lanes}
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
