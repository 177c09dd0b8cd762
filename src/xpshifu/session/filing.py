"""Filing a green draft in its toolbox. It is one change, which undo takes back."""

import os

from xpshifu.files import yaml_nodes
from xpshifu.files.problem import Problem
from xpshifu.session.session import Session
from xpshifu.state.file_events import Edited, as_texts
from xpshifu.state.state import State
from xpshifu.steps.check import check
from xpshifu.steps.desk import Step
from xpshifu.task.settings import SETTINGS
from xpshifu.task.values import to_yaml
from xpshifu.toolbox.folder import DRAFT


def is_due(state: State) -> bool:
    return state.status == "green" and state.task.settings.target.endswith(DRAFT)


async def file_tool(session: Session) -> Step:
    from xpshifu.toolbox.tool import read_tool

    session.refresh()
    state = session.state
    if not is_due(state):
        return
    draft = state.task.settings.target
    target = draft.removesuffix(DRAFT) + ".py"
    name = os.path.basename(target)
    if os.path.lexists(session.folder.path / target):
        raise Problem(f"the toolbox has a {name} already, which is left alone. Remove or rename it to file this one")
    read_tool(name.removesuffix(".py"), state.code)
    settings = yaml_nodes.with_key(state.task.files[SETTINGS], SETTINGS, "target", to_yaml(target))
    yield Edited(as_texts({target: state.code, SETTINGS: settings, draft: None}), f"filed {name} in the toolbox")
    yield check(session)
