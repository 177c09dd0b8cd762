"""The Shifu's answers, as changes to their own files. Nothing else turns a proposal into a case."""

from collections.abc import Sequence

from xpshifu.files import yaml_nodes
from xpshifu.files.text import ended
from xpshifu.session.changes import edit
from xpshifu.state.file_events import Edited
from xpshifu.state.records import Snapshot
from xpshifu.state.state import State
from xpshifu.task.case import Case
from xpshifu.task.case_edits import append_cases
from xpshifu.task.settings import SETTINGS
from xpshifu.task.task import SPEC, settings_text


def accept(state: State, cases: Sequence[Case], feature: str = "") -> Edited:
    task = state.task
    task.require_sound()
    after = append_cases(task, cases)
    if feature and feature not in task.spec:
        after[SPEC] = f"{ended(task.files.get(SPEC, ''))}\n{feature}\n".lstrip("\n")
    Snapshot(state.snapshot.with_changes(after)).task.require_sound()
    return edit(state, f"accepted {cases[0].mention(task.settings.name)}", task.files, after)


def allow_lookup(state: State) -> Edited:
    files = state.task.files
    after = yaml_nodes.with_key(settings_text(files), SETTINGS, "allow_lookup", "true")
    return edit(state, "allowed look-up tables for this task", files, {SETTINGS: after})
