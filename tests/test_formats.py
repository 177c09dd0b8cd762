"""What each released format stored must open whole. The files under formats/ never change; the model was scripted."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from kit import check
from xpshifu.journal.log import VERSION, read_log
from xpshifu.session.logs import fold_log
from xpshifu.state.state import event_kinds
from xpshifu.steps.questions import open_questions
from xpshifu.steps.tools.transcript import Entry
from xpshifu.task import settings

FORMATS = Path(__file__).with_name("formats")


def keys_in(value):
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return {*(value if isinstance(value, dict) else ())}.union(*map(keys_in, inner))


def test_each_version_has_its_fixtures():
    assert (FORMATS / str(VERSION) / "session.jsonl").exists() and (FORMATS / str(settings.VERSION) / "task").exists()


@pytest.mark.parametrize("log", sorted(FORMATS.glob("*/*.jsonl")), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_event_and_field_of_a_log_is_still_read(log):
    events = []
    reading = read_log(log, Entry.__subclasses__() if log.stem == "chat" else event_kinds(), events.append)
    stored = [each for each in map(json.loads, log.read_text().splitlines()[1:]) if each["type"] != "text"]
    assert reading.damaged_line is None
    for line, event in zip(stored, events, strict=True):
        assert keys_in(line) <= keys_in(msgspec.to_builtins(event, enc_hook=str))


async def test_a_task_and_a_session_of_version_1_go_on(sessions, tmp_path):
    state, _ = fold_log(FORMATS / "1/session.jsonl")
    assert [each.outcome for each in state.rounds] == ["kept", "candidate", "failed", "kept", "kept"]
    assert (state.status, state.spent.calls, len(open_questions(state))) == ("green", 12, 5)
    shutil.copytree(FORMATS / "1/task", folder := tmp_path / "double")
    (folder / ".xpshifu/sessions").mkdir(parents=True)
    shutil.copy(FORMATS / "1/session.jsonl", folder / ".xpshifu/sessions")
    state = await check(sessions(folder))
    assert (state.status, len(state.task.cases), len(state.rounds)) == ("green", 6, 5)
