"""A chat in the terminal: one message, or one for each line of input."""

import sys
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec

from xpshifu.cli import output
from xpshifu.cli.options import config_of, located, model_source
from xpshifu.cli.run import Loading, until_ended
from xpshifu.cli.tools.grants import permit, typed
from xpshifu.cli.tools.reading import warn_of_faults
from xpshifu.files.problem import Problem
from xpshifu.session.toolroom import Toolroom
from xpshifu.state.session_events import Noted, Stopped
from xpshifu.state.state import Event
from xpshifu.steps.tools.chat import answer_of
from xpshifu.steps.tools.transcript import Entry, Said, Spoke, lines_of


@asynccontextmanager
async def opened(options: Namespace) -> AsyncIterator[Toolroom]:
    def tell(event: Event) -> None:
        match event:
            case Noted(text, tone) | Stopped(text, "warning" as tone):
                output.say(text, tone, file=sys.stderr)

    config = config_of(options)
    room = Toolroom(options.path, config, model_source(options, config), permit, confined=not options.no_sandbox)
    try:
        room.listeners += [Loading().hear, tell]
        warn_of_faults(room.toolbox, options.path)
        yield room
    except Problem as problem:
        raise located(problem, options.path) from None
    finally:
        await room.close()


def chat(options: Namespace) -> int:
    return until_ended(_chat(options))


async def _chat(options: Namespace) -> int:
    def show(entry: Entry) -> None:
        is_answer = isinstance(entry, Spoke) and not entry.calls
        for text, tone in () if isinstance(entry, Said) or (is_answer and options.json) else lines_of(entry):
            output.say(text, tone, file=sys.stdout if is_answer else sys.stderr)

    async with opened(options) as room:
        room.open_chat(going_on=options.go_on)
        room.hearers.append(show)
        room.caller.warm_up()
        start, answered = len(room.transcript.entries), True
        if options.message is None and sys.stdin.isatty():
            output.say(
                f"Tools: {', '.join(room.toolbox.tools) or 'none'}. ctrl+d ends the chat.", "dim", file=sys.stderr
            )
        lines = filter(str.strip, iter(lambda: typed("> ") or "", ""))
        for message in lines if options.message is None else [options.message]:
            await room.say(message)
            answered &= answer_of(room.transcript) is not None
    if options.json:
        entries, path = msgspec.to_builtins(room.transcript.entries[start:]), room.transcript.path
        status = "done" if answered else "red"
        output.print_json(
            {"status": status, "answer": answer_of(room.transcript), "entries": entries, "log": path and str(path)}
        )
    return int(not answered)
