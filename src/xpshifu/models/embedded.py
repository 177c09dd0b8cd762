"""The model that needs no account: mistralrs, in a child process since it holds the GIL and logs to the terminal."""

import asyncio
import json
import subprocess
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from xpshifu.files.problem import os_problems
from xpshifu.models.model import TOO_LONG, Finish, ModelProblem, NoTools, Progress, Request, Retry, Tokens, TooLong
from xpshifu.user.config import Config
from xpshifu.user.keys import environment_without_keys
from xpshifu.user.places import cache_folder

DEFAULTS = ("Qwen/Qwen2.5-Coder-1.5B-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct")


_COMPACT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}  # indentation costs tokens


def require_engine() -> None:
    if find_spec("mistralrs") is None:
        way_out = "Use an endpoint, such as Ollama: --base-url http://127.0.0.1:11434/v1 --model NAME"
        raise ModelProblem(f"the embedded model needs mistralrs, which is not installed for this platform. {way_out}")


class Embedded:
    def __init__(self, source: str, config: Config) -> None:
        """`source` is a hub id or a folder; empty for the first of the defaults that can be had."""
        self.name = Path(source).name or "local"
        self.sources = [source] if source else list(DEFAULTS)
        self._config = config
        self._child: asyncio.subprocess.Process | None = None
        self._requests = 0

    async def prepare(self, progress: Progress) -> None:
        require_engine()
        await self.aclose()
        with os_problems("start the embedded model", cache_folder()):
            cache_folder().mkdir(parents=True, exist_ok=True)
            with _log_path().open("wb") as log:
                self._child = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "xpshifu.models.engine", *self.sources),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=environment_without_keys(self._config),
                    start_new_session=True,  # ctrl+c is for us to handle
                )
        while "ready" not in (message := await self._receive()):
            self.name = message["name"]
            progress(message["doing"], message.get("done"))

    async def stream(self, request: Request) -> AsyncGenerator[Tokens | Retry | Finish]:
        if request.tools:
            raise NoTools  # the engine would ignore them, where the model's template has none
        if self._child is None:
            await self.prepare(lambda doing, done: None)
        self._requests += 1
        number = self._requests
        options: dict[str, Any] = {"temperature": request.temperature, "max_tokens": request.max_tokens}
        schema = request.shape and json.dumps({**request.schema, "x-guidance": _COMPACT})
        options |= {"grammar_type": "json_schema", "grammar": schema} if schema else {}
        self._send({"number": number, "messages": request.messages(), **options})
        try:
            while True:
                message = await self._receive()
                if message["number"] != number:
                    continue  # the tail of a reply that was stopped
                if "failed" in message:
                    said = message["failed"]
                    too_long = TOO_LONG.search(said) or "longer than" in said or "too long" in said
                    raise TooLong if too_long else ModelProblem(f"the embedded model failed: {said}")
                yield Tokens(message["text"], message["reasoning"])
                if message["finish"]:
                    yield Finish(message["finish"], *message["usage"])
                    return
        finally:
            self._send({})  # any line stops the reply under way

    def beside(self, name: str) -> "Embedded":
        raise ModelProblem(
            f"no endpoint is chosen to serve {name}. Choose one, or describe {name} under `models` in your config"
        )

    async def aclose(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()

    def _send(self, message: dict[str, Any]) -> None:
        if self._child and self._child.stdin:
            self._child.stdin.write(json.dumps(message).encode() + b"\n")

    async def _receive(self) -> dict[str, Any]:
        assert self._child and self._child.stdout
        line = await self._child.stdout.readline()
        message: dict[str, Any] = json.loads(line) if line.endswith(b"\n") else {"fatal": None}
        if "fatal" in message:
            await self.aclose()
            stopped = f"the embedded model stopped. It needs about 6 GB of memory; its log is {_log_path()}"
            raise ModelProblem(message["fatal"] or stopped)
        return message


def _log_path() -> Path:
    return cache_folder() / "embedded.log"
