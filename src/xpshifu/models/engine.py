"""The embedded model's child process: JSON lines in on stdin, and out on what was stdout."""

import ctypes
import json
import os
import secrets
import select
import shutil
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Any

from xpshifu.files.safe import shorten
from xpshifu.models.model import ModelProblem
from xpshifu.models.weights import obtain
from xpshifu.user.places import cache_folder

_DIE_WITH_PARENT = 1


def main(sources: list[str]) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_DIE_WITH_PARENT, signal.SIGKILL, 0, 0, 0)
    os.nice(5)  # the screen and the cases come first
    channel = os.dup(1)
    os.dup2(2, 1)

    def send(**message: object) -> None:
        os.write(channel, json.dumps(message).encode() + b"\n")

    try:
        source, folder = obtain(sources, lambda each, doing, done: send(name=Path(each).name, doing=doing, done=done))
        runner = _load(folder, lambda doing: send(name=Path(source).name, doing=doing))
    except Exception as error:
        cause = f"the embedded model did not load: {shorten(str(error), 300)}"
        send(fatal=error.message if isinstance(error, ModelProblem) else cause)
        return
    send(ready=True)
    is_stirred = False
    with open(0, "rb", buffering=0) as requests:  # unbuffered, so that `select` sees a waiting line
        for line in requests:
            if request := json.loads(line):
                if request["temperature"] and not is_stirred:
                    _stir(runner)
                    is_stirred = True
                _answer(runner, request, send)


def _load(folder: Path, doing: Callable[[str], None]) -> Any:
    """Quantising takes most of the time, so the result is kept where there is memory and disk for making it."""
    from mistralrs import Runner, Which

    def runner(quantise: str | None, **files: Any) -> Any:
        # On a CPU the prefix cache never lets go, and grows by 100 MB a request.
        which: Any = Which.Plain(model_id=str(folder), **files)
        return Runner(which, in_situ_quant=quantise, token_source="none", prefix_cache_n=0)

    weights = [each.stat() for each in sorted(folder.glob("*.safetensors"))]
    identity = repr((str(folder.resolve()), [(each.st_size, each.st_mtime) for each in weights], version("mistralrs")))
    kept = cache_folder() / "quantised" / blake2b(identity.encode(), digest_size=8).hexdigest()
    if kept.is_dir():
        doing("loading")
        with suppress(Exception):
            return runner(None, from_uqff=sorted(map(str, kept.glob("*.uqff"))))
        shutil.rmtree(kept, ignore_errors=True)
    size = sum(each.st_size for each in weights)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if memory < 4.5 * size or shutil.disk_usage(cache_folder()).free < 2 * size:
        doing("loading")
        return runner("Q8_0")
    doing("loading, slower this first time")
    for abandoned in kept.parent.glob(f"{kept.name}.*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    staged = kept.with_suffix(f".{os.getpid()}")
    staged.mkdir(parents=True)
    loaded = runner("Q8_0", write_uqff=str(staged / "q8.uqff"))
    with suppress(OSError):  # another instance was faster
        staged.rename(kept)
    return loaded


def _stir(runner: Any) -> None:
    """The sampler takes no seed on a CPU, so every start would bring the same samples. Use up a few draws."""
    from mistralrs import CompletionRequest

    draws = 1 + secrets.randbelow(24)
    runner.send_completion_request(CompletionRequest("Once upon a time", "default", max_tokens=draws, temperature=1))


def _answer(runner: Any, request: dict[str, Any], send: Callable[..., None]) -> None:
    from mistralrs import ChatCompletionRequest

    number = request.pop("number")
    try:
        for chunk in runner.send_chat_completion_request(
            ChatCompletionRequest(model="default", stream=True, **request)
        ):
            choice, usage = chunk.choices[0], chunk.usage
            send(
                number=number,
                text=choice.delta.content or "",
                reasoning=choice.delta.reasoning_content or "",
                finish=choice.finish_reason,
                usage=[usage.prompt_tokens, usage.completion_tokens] if usage else [],
            )
            if choice.finish_reason or select.select([0], [], [], 0)[0]:
                return  # dropping the stream stops it
        send(number=number, failed="the reply broke off")
    except Exception as error:
        send(number=number, failed=shorten(str(error), 300))


if __name__ == "__main__":
    main(sys.argv[1:])
