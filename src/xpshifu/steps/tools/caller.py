"""Making a call that a model asked for: checked, permitted, confined, and with a result of bounded size."""

import json
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote, quote_plus

from xpshifu.files.problem import Problem
from xpshifu.files.safe import encodable, shorten
from xpshifu.models.model import ToolCall
from xpshifu.runners.runner import Runner
from xpshifu.runners.verdict import Outcome, returned_value
from xpshifu.steps.tools.transcript import Returned
from xpshifu.task.case import Case
from xpshifu.task.folder import TaskFolder
from xpshifu.task.settings import Settings
from xpshifu.task.values import Forms, Opaque, Value, show
from xpshifu.toolbox.arguments import checked_call
from xpshifu.toolbox.contents import Toolbox
from xpshifu.toolbox.permission import Plea, plea_of
from xpshifu.user.config import Config
from xpshifu.user.needs import NOTHING, Needs

MAX_RESULT = 8_000  # characters
_SHORTEST_SECRET = 8
# Asks the user, and says whether they agree.
Permit = Callable[[Plea], Awaitable[bool]]


class Caller:
    def __init__(self, folder: TaskFolder, config: Config, permit: Permit, *, confined: bool) -> None:
        self._folder, self._config, self._permit, self._confined = folder, config, permit, confined
        self._runners: dict[Needs, tuple[list[int], Runner]] = {}

    def warm_up(self) -> None:
        self._runner(NOTHING).warm_up(self._folder, Settings("any.py"))

    async def call(self, toolbox: Toolbox, call: ToolCall) -> Returned:
        """Whatever goes wrong is in the result."""
        started = time.monotonic()
        try:
            tool, arguments = checked_call(toolbox.tools, call.name, call.arguments)
            plea = plea_of(self._folder, tool, self._config)
            if not plea.is_granted:
                if not await self._permit(plea):
                    raise Problem(
                        f"the user has not given {tool.name} the permissions that it needs, so it did not run"
                    )
                plea.grant()
                started = time.monotonic()
            settings = Settings(tool.file, tool.name, timeout=self._config.tool_timeout)
            runner, approved = self._runner(plea.needs), plea.code if plea.needs else None
            outcome = await runner.call(self._folder, settings, tool.source, Case(kwargs=arguments), approved)
            failed, text = _told(outcome, settings.timeout)
            text = _without_secrets(text, plea.needs)
        except Problem as problem:
            failed, text = True, str(problem)
        if len(text) > MAX_RESULT:
            text = f"{text[:MAX_RESULT]}… [cut: the whole has {len(text):,} characters. Ask for less]"
        return Returned(call.id, failed, round(time.monotonic() - started, 3), text=encodable(text))

    def close(self) -> None:
        for _, runner in self._runners.values():
            runner.close()
        self._runners = {}

    def _runner(self, needs: Needs) -> Runner:
        """A grant is tied to a file and not to its name, so one that was replaced needs a new worker."""
        for path in (each for each in (*needs.read, *needs.write) if not os.path.exists(each)):
            raise Problem(f"the tool needs {path}, which does not exist")
        files = [os.stat(path).st_ino for path in (*needs.read, *needs.write)]
        if needs in self._runners and self._runners[needs][0] != files:
            self._runners.pop(needs)[1].close()
        if needs not in self._runners:
            self._runners[needs] = files, Runner(self._folder.root, confined=self._confined, granted=needs)
        return self._runners[needs][1]


def _told(outcome: Outcome, timeout: float) -> tuple[bool, str]:
    """Whether the call failed, and its result as text."""
    if outcome.timed_out:
        return True, f"the tool gave no result in {timeout:g} s, and was stopped"
    if raised := outcome.raised:
        denied = ". The sandbox denied this; a tool must name what it needs in NEEDS" * (raised.origin == "sandbox")
        place = "".join(f" at {row}" for row in outcome.traceback.split("\n")[-2:-1])
        return True, f"the tool raised {''.join(raised.types[:1])}{place}: {raised.message}{denied}"
    try:
        value = _plain(returned_value(outcome))
    except ValueError:
        return True, outcome.died or "the tool gave no readable result"
    except Problem as problem:
        return True, problem.message
    return False, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _plain(value: Value) -> Any:
    match value:
        case Opaque(description):
            raise Problem(f"the tool ran, but its result is not plain data: {shorten(description, 200)}")
        case Forms(forms):
            return _plain(forms[0])
        case dict():
            return {key if isinstance(key, str) else show(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
        case frozenset() | set():
            return sorted(map(_plain, value), key=str)
        case bytes():
            return value.decode(errors="replace")
    return value


def _without_secrets(text: str, needs: Needs) -> str:
    for name in needs.env:
        if len(value := os.environ.get(name, "")) >= _SHORTEST_SECRET and _is_secret(name):
            # As it stands in an exception or an address, and each of those again within a list or a dict.
            for form in (value, repr(value)[1:-1], quote(value, errors="replace"), quote_plus(value, errors="replace")):
                for written in (form, json.dumps(form, ensure_ascii=False)[1:-1]):
                    text = text.replace(written, f"[{name}]")
    return text


def _is_secret(name: str) -> bool:
    return any(word in name.upper() for word in ("KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL"))
