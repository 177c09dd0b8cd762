"""A conversation in the forms that models read, and calls in the forms that they write."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from xpshifu.files.safe import encodable
from xpshifu.models.model import ToolCall
from xpshifu.steps.tools.transcript import Entry, Returned, Said, Spoke
from xpshifu.toolbox.tool import Tool
from xpshifu.user.needs import NOTHING

# Its name is no tool's, since it has a dash.
ANSWER = Tool(
    "reply-to-user", "", "Answer in words, when no other tool is needed.", {"text": {"type": "string"}}, {}, NOTHING
)
_TAG = "<tool_call>"
_WRAPPING = re.compile(r"(\s|</?tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>|```\w*)*")


def native_turns(entries: Sequence[Entry]) -> Iterator[dict[str, Any]]:
    for entry in entries:
        match entry:
            case Said():
                yield {"role": "user", "content": entry.text}
            case Spoke(calls) if calls or entry.text:
                made = [
                    {
                        "id": each.id,
                        "type": "function",
                        "function": {"name": _sendable(each.name), "arguments": json.dumps(_given(each))},
                    }
                    for each in calls
                ]
                yield {"role": "assistant", "content": entry.text, **({"tool_calls": made} if made else {})}
            case Returned(id, failed):
                yield {"role": "tool", "tool_call_id": id, "content": "Error: " * failed + entry.text}


def worded_turns(entries: Sequence[Entry], *, as_json: bool) -> Iterator[dict[str, Any]]:
    """`as_json`, the model's earlier moves have the form that its next must have."""
    names, turns = dict[str, str](), list[tuple[str, str]]()

    def move(name: str, arguments: object) -> tuple[str, str]:
        return "assistant", json.dumps({"call": {"name": name, "arguments": arguments}}, ensure_ascii=False)

    for entry in entries:
        match entry:
            case Said():
                turns.append(("user", entry.text))
            case Spoke(()) if entry.text:
                turns.append(move(ANSWER.name, {"text": entry.text}) if as_json else ("assistant", entry.text))
            case Spoke(calls):
                names |= {each.id: each.name for each in calls}
                turns += [move(each.name, _given(each)) for each in calls if as_json]
            case Returned(id, failed):
                turns.append(("user", f"The tool {names.get(id)} {'failed' if failed else 'returned'}: {entry.text}"))
    if as_json and isinstance(entries[-1], Returned):  # or a small model goes on to try the other tools
        turns.append(("user", f"Now call {ANSWER.name} with your answer, unless you need another tool for it."))
    for role, same in groupby(turns, key=lambda turn: turn[0]):  # some templates want the roles to alternate
        yield {"role": role, "content": encodable("\n\n".join(text for _, text in same))}


def _given(call: ToolCall) -> object:
    """Servers refuse a history that holds arguments which are no JSON object."""
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(call.arguments), dict):
            json.dumps(arguments, allow_nan=False)  # Python reads NaN, which is no JSON
            return arguments
    return {}


def _sendable(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "_"


def answer_in(call: ToolCall) -> str:
    given = _given(call)
    return encodable(str(given.get("text", ""))) if isinstance(given, dict) else ""


def written_calls(text: str) -> tuple[ToolCall, ...]:
    """Calls that stand in a reply's text. Unless a tag marks them, they must be all of it, or an example would run."""
    at, found = max(text.find(_TAG), 0), list[ToolCall]()
    while (at := _WRAPPING.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, at = json.JSONDecoder().raw_decode(text, at)
        except (ValueError, RecursionError):
            return (tuple(found) or (ToolCall("", text[at:]),)) if _TAG in text else ()
        for item in value if isinstance(value, list) else [value]:
            item = (item.get("call") or item.get("function") or item) if isinstance(item, dict) else None
            if not (isinstance(item, dict) and "name" in item and item.keys() & {"arguments", "parameters"}):
                return ()
            given = item.get("arguments", item.get("parameters"))
            arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
            found.append(ToolCall(encodable(str(item["name"])), encodable(arguments)))
    return tuple(found)
