"""Having the model fill in the descriptions that docstrings lack. They go in a file beside the code."""

import json
from contextlib import suppress

import msgspec
import yaml

from xpshifu.files import yaml_nodes
from xpshifu.files.problem import count
from xpshifu.files.safe import encodable, shorten
from xpshifu.languages.reply import split_reasoning
from xpshifu.models.model import Request
from xpshifu.state.file_events import Edited, as_texts
from xpshifu.state.session_events import Noted
from xpshifu.steps.consult import Consultant, Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.tools.prompts import prompt
from xpshifu.steps.tools.verdicts import toolbox_of
from xpshifu.toolbox.contents import Described, descriptions
from xpshifu.toolbox.folder import DESCRIPTIONS
from xpshifu.toolbox.schema import an_object

_ITSELF = "the function"  # no parameter has this name


async def describe(desk: Desk, purse: Purse) -> Step:
    toolbox = toolbox_of(desk.state)
    descriptions(desk.state.snapshot.files)  # a mistake there is said before any call is spent
    consultant, tools = Consultant(await desk.model(), desk.config, purse), toolbox.lacking
    for tool in tools[: purse.calls]:
        keys = [_ITSELF] * (not tool.description) + tool.undescribed
        asked = prompt("describe", note=toolbox.note, code=shorten(tool.source, 6_000).rstrip(), keys=json.dumps(keys))
        shape = an_object({key: {"type": "string"} for key in keys})
        yield consultant.ask(f"describing {tool.name}", Request("", asked, 0, 2_048, shape))
        said = {key: text for key, text in _sentences(consultant.reply).items() if key in keys and text}
        desk.refresh()
        if said:
            yield Edited(as_texts({DESCRIPTIONS: _with(desk, tool.name, said)}), f"described {tool.name}")
    if left := toolbox_of(desk.state).lacking:
        yield Noted(f"{count(len(left), 'tool')} still without some description: {left[0].name}", "warning")


def _sentences(reply: str) -> dict[str, str]:
    answer = split_reasoning(reply)[1]
    with suppress(msgspec.DecodeError):
        found = msgspec.json.decode(answer[answer.find("{") : answer.rfind("}") + 1], type=dict[str, str])
        return {key: shorten(encodable(" ".join(text.split())), 500) for key, text in found.items()}
    return {}


def _with(desk: Desk, name: str, said: dict[str, str]) -> str:
    """Only this tool's entry changes."""
    files = desk.state.snapshot.files
    old = descriptions(files).get(name, Described())
    own = said.pop(_ITSELF, "")
    entry = msgspec.to_builtins(Described(old.description or own, old.parameters | said))
    block = yaml.safe_dump({name: entry}, allow_unicode=True, sort_keys=False, width=10_000)
    source = files.get(DESCRIPTIONS, "# Model-written. A docstring comes before what is here.\n")
    if name in descriptions(files) or yaml_nodes.parse(source, DESCRIPTIONS).flow:
        return yaml_nodes.with_key(source, DESCRIPTIONS, name, json.dumps(entry, ensure_ascii=False) + "\n")
    return source + block
