"""What `space` does in a toolbox."""

from typing import Literal

from msgspec import Struct

from xpshifu.files.problem import count
from xpshifu.state.state import State
from xpshifu.steps.tools.verdicts import pick_for, toolbox_of
from xpshifu.toolbox.requests import Sample


class NextForTools(Struct, frozen=True):
    """`words` completes the sentence "space …"."""

    kind: Literal["mend", "new", "check", "chat"]
    words: str


def unchecked(state: State) -> list[Sample]:
    return [each for each in toolbox_of(state).samples if pick_for(state, each) is None]


def next_for_tools(state: State) -> NextForTools:
    toolbox = toolbox_of(state)
    if toolbox.faults:
        return NextForTools("mend", f"opens {toolbox.faults[0].file} at its mistake")
    if not toolbox.tools:
        return NextForTools("new", "makes a tool from a sentence")
    if waiting := unchecked(state):
        return NextForTools("check", f"checks which call the model makes for {count(len(waiting), 'request')}")
    return NextForTools("chat", "asks the model something, with these tools")
