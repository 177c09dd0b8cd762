"""A task's `check`: the project's own tests, run confined in a mirror that holds the attempt."""

import asyncio
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem, os_problems
from xpshifu.runners.channel import Broken
from xpshifu.runners.fork import Fork
from xpshifu.runners.mirror import Mirror
from xpshifu.runners.process import MAX_MEMORY, Worker
from xpshifu.runners.sandbox import Sandbox
from xpshifu.runners.sandbox.reach import Reach
from xpshifu.runners.suite_verdict import Ended, judge_suite
from xpshifu.runners.tally import tally_of
from xpshifu.runners.toolchain import Program, node_for, on_path, own_python
from xpshifu.runners.verdict import Verdict
from xpshifu.runners.worker.overlay import import_place

_SABOTAGE = "}{ this is not code, and no check that uses this file can pass\n"
_MAX_PROCESSES = 256


class Suite:
    """One for each command, since the programs that it may read follow from that."""

    def __init__(self, command: str, root: Path, python: Program, sandbox: Sandbox) -> None:
        self._command, self._python = command, python
        self._programs = [python, *_other_programs(command, root)]
        self._reach = Reach(root, own_python(), *self._programs)
        limits = {"RLIMIT_DATA": 2 * MAX_MEMORY, "RLIMIT_NOFILE": 1024}
        self.worker = Worker(sandbox, self._reach, own_python(), limits, max_processes=_MAX_PROCESSES, builds=True)
        self._scratch = self.worker.scratch / "check"
        self._mirror = Mirror(str(root), str(self._scratch / "project" / root.name))
        self._turn = asyncio.Lock()
        self._sees: dict[Path, bool] = {}

    async def verdict(self, target: Path, code: str, timeout: float, note: Callable[[Iterable[str]], None]) -> Verdict:
        """`note` takes the project's files, before they are read."""
        async with self._turn:
            ended = await self._run(target, code, timeout, note)
            if ended.status == 0 and target not in self._sees:
                self._sees[target] = (await self._run(target, _SABOTAGE, timeout, note)).status != 0
        return judge_suite(self._command, ended, sees_target=self._sees.get(target, True), own=target.stem)

    def close(self) -> None:
        self.worker.close()

    async def _run(self, target: Path, code: str, timeout: float, note: Callable[[Iterable[str]], None]) -> Ended:
        mirror, home = self._mirror, self._scratch / "home"
        with os_problems("copy the project for its check", self._scratch):
            await _in_thread(self._stage, target, code, home)
        note(mirror.originals)
        self._reach.only = mirror.packages  # so that no path can lead the tests back to the real target
        words = ["/bin/sh", "-c", self._command]
        command = {
            "words": words,
            "folder": mirror.place,
            "talks": False,
            "environment": self._environment(target, home),
        }
        fork = Fork(self.worker, self._scratch)
        try:
            with self.worker.serving():
                await fork.start({"command": command})
                fork.channel.allow(timeout)
                ending = (await fork.channel.receive()).ended
        except Broken as broken:
            died = broken.outcome.died if broken.outcome else "the check ended with no result"
            return Ended(None, trouble=died, timeout=timeout)
        finally:
            fork.close()
        assert ending
        printed = re.sub(r"\x1b\[[0-9;]*m", "", ending.printed).replace(f"{mirror.place}/", "").replace("\r\n", "\n")
        with os_problems("read the check's reports", self._scratch):
            tally, changed = tally_of(mirror.reports(str(home / "reports")), printed), mirror.changed_test()
        trouble = f"the run changed {changed}, which is one of the tests' files" if changed else ""
        return Ended(os.waitstatus_to_exitcode(ending.status), printed, tally, trouble)

    def _stage(self, target: Path, code: str, home: Path) -> None:
        # All but the mirror goes, and with it whatever an earlier run left for a tool to find.
        for folder, spared in ((self._scratch, "project"), (self._scratch / "project", Path(self._mirror.place).name)):
            for path in folder.iterdir() if folder.is_dir() else ():
                if path.is_symlink() or not path.is_dir():
                    path.unlink()
                elif path.name != spared:
                    shutil.rmtree(path)
        (home / ".cargo").mkdir(parents=True)
        for part in ("registry", "git"):
            (home / ".cargo" / part).symlink_to(Path(_rust_home("CARGO_HOME", ".cargo"), part))
        self._mirror.stage(self._reach.secrets(), str(target), text.encoded(target, code))

    def _environment(self, target: Path, home: Path) -> dict[str, str]:
        root, place = self._mirror.root, self._mirror.place
        imports = import_place(root, str(target), "")[1] if target.suffix == ".py" else []
        folders = [os.path.dirname(each.path) for each in self._programs]
        path = [folders[0], f"{place}/node_modules/.bin", *folders[1:], "/usr/local/bin", "/usr/bin", "/bin"]
        return {
            "PATH": os.pathsep.join(dict.fromkeys(path)),
            "PYTHONPATH": os.pathsep.join(place + each[len(root) :] for each in imports),
            "PYTHONSAFEPATH": "",
            "PYTEST_ADDOPTS": shlex.quote(f"--junitxml={home}/reports/pytest.xml"),
            **dict.fromkeys(("HOME", "TMPDIR"), str(home)),
            "RUSTUP_HOME": _rust_home("RUSTUP_HOME", ".rustup"),
            "OPENSSL_CONF": os.devnull,
            **dict.fromkeys(("CI", "NO_COLOR", "CARGO_NET_OFFLINE"), "true"),
        }


async def _in_thread(work: Callable[..., None], *arguments: object) -> None:
    """If cancelled, it still waits for the work, which the next run must not meet halfway."""
    running = asyncio.ensure_future(asyncio.to_thread(work, *arguments))
    try:
        await asyncio.shield(running)
    finally:
        await asyncio.wait([running])


def _rust_home(variable: str, name: str) -> str:
    return os.environ.get(variable) or str(Path.home() / name)


def _other_programs(command: str, root: Path) -> list[Program]:
    """Node and Rust where they are installed, and each program on PATH that the command names."""
    programs = []
    with suppress(Problem):
        programs.append(node_for(root, root / "package.json"))
    if cargo := on_path("cargo", root):
        parts = [f"{_rust_home('CARGO_HOME', '.cargo')}/{part}" for part in ("bin", "registry", "git")]
        programs.append(Program(cargo, (*parts, _rust_home("RUSTUP_HOME", ".rustup"))))
    named = filter(None, (on_path(word, root) for word in re.findall(r"[\w.+-]+", command)[:100]))
    return programs + [Program(path, (path,)) for path in named]
