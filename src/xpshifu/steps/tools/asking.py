"""Asking a model for its next move in a chat: by its own tool calls, or else by output that is held to a schema."""

import json
import os
from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.languages.reply import split_reasoning
from xpshifu.models.model import Model, NoTools, Request
from xpshifu.state.state import Event, State
from xpshifu.steps.consult import Consultant, Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.tools.forms import ANSWER, answer_in, native_turns, worded_turns, written_calls
from xpshifu.steps.tools.prompts import closest, prompt
from xpshifu.steps.tools.transcript import Entry, Said, Spoke
from xpshifu.toolbox.contents import Toolbox
from xpshifu.toolbox.schema import an_object
from xpshifu.toolbox.tool import Tool

MOST_OFFERED = 64
_MEMORY = 24_000  # characters of earlier exchanges
_REPLY_TOKENS = 4_096


class Toolless(Struct, frozen=True):
    """The models that have been found to have no tool calls of their own."""

    names: frozenset[str] = frozenset()


class ToolsRefused(Event, frozen=True):
    logged: ClassVar[bool] = False
    name: str

    def apply(self, state: State) -> State:
        return state.with_part(Toolless(state.part(Toolless).names | {self.name}))


class Asker:
    """After `ask`, `reply` is what the model said, and `cut_off` is why it could not finish, if so."""

    def __init__(self, desk: Desk, model: Model, purse: Purse) -> None:
        self._desk, self._name, self._consultant = desk, model.name, Consultant(model, desk.config, purse)
        self.reply, self.cut_off = Spoke(), ""

    @property
    def is_native(self) -> bool:
        return self._name not in self._desk.state.part(Toolless).names

    async def ask(self, purpose: str, toolbox: Toolbox, entries: Sequence[Entry], *, offering: bool = True) -> Step:
        consultant, entries = self._consultant, _remembered(entries)
        tools = _offered(toolbox, entries) if offering else []
        while True:
            try:
                yield consultant.ask(purpose, self._request(toolbox, tools, entries))
                break
            except NoTools:
                yield ToolsRefused(self._name)
        text, calls = split_reasoning(consultant.reply)[1].strip(), consultant.calls
        if tools and not calls and (calls := written_calls(text)):
            text = ""
        for call in (each for each in calls if each.name == ANSWER.name):
            text, calls = answer_in(call), ()
        self.cut_off = consultant.cut_off
        # Ids are our own, since some servers give none, or the same one twice.
        calls = tuple(replace(each, id=os.urandom(5).hex()[:9]) for each in calls if not self.cut_off)
        self.reply = Spoke(calls, self._name, consultant.cost, text=text)

    def _request(self, toolbox: Toolbox, tools: Sequence[Tool], entries: Sequence[Entry]) -> Request:
        request = Request(prompt("chat", note=toolbox.note), "", 0, _REPLY_TOKENS)
        if tools and self.is_native:
            return replace(request, turns=tuple(native_turns(entries)), tools=tuple(each.schema() for each in tools))
        if not tools:
            return replace(request, turns=tuple(worded_turns(entries, as_json=False)))
        moves = [
            an_object({"name": {"type": "string", "enum": [each.name]}, "arguments": each.arguments_schema()})
            for each in (*tools, ANSWER)
        ]
        # After a tool's result, a small model would give the example's answer as its own.
        example = f" {prompt('no_tool')}" * isinstance(entries[-1], Said)
        return replace(
            request,
            system=f"{request.system}\n\n{prompt('json', tools=_listed([*tools, ANSWER]))}{example}",
            turns=tuple(worded_turns(entries, as_json=True)),
            shape=an_object({"call": {"anyOf": moves}}),
        )


def _listed(tools: Sequence[Tool]) -> str:
    rows = ({"name": each.name, "description": each.description, "arguments": each.parameters} for each in tools)
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


def _offered(toolbox: Toolbox, entries: Sequence[Entry]) -> list[Tool]:
    tools = list(toolbox.tools.values())
    if len(tools) > MOST_OFFERED:
        said = " ".join([each.text for each in entries if isinstance(each, Said)][-2:])
        tools = sorted(closest(tools, said)[:MOST_OFFERED], key=lambda each: each.name)
    return tools


def _remembered(entries: Sequence[Entry]) -> Sequence[Entry]:
    """The latest exchanges that fit, each whole, and always the last."""
    start, size = len(entries), 0
    for index in reversed(range(len(entries))):
        size += len(entries[index].text) + sum(len(each.arguments) for each in getattr(entries[index], "calls", ()))
        if size > _MEMORY and start < len(entries):
            break
        if isinstance(entries[index], Said):
            start = index
    return entries[start:]
