import json
import shutil
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kit import CASES, RIGHT, SETTINGS, SQUARE, WRONG, fenced, make_task, to_green
from xpshifu.files.problem import Problem
from xpshifu.languages import read_task
from xpshifu.reports import write_report
from xpshifu.session.replay import LONGEST_WAIT, Player
from xpshifu.session.revival import revival
from xpshifu.state.records import Snapshot
from xpshifu.task.folder import TaskFolder
from xpshifu.tui.flows.start import RECORDING


@pytest.fixture
async def log(sessions, folder, tmp_path):
    """Of three rounds, alone in an empty folder."""
    await to_green(session := sessions(folder, WRONG, SQUARE, RIGHT))
    await session.close()
    (tmp_path / "empty").mkdir()
    shutil.copy(session.journal.path, tmp_path / "empty/log.jsonl")
    shutil.rmtree(folder)
    return tmp_path / "empty/log.jsonl"


def test_a_replay_steps_and_seeks_both_ways_from_the_log_alone(log):
    player = Player(log)
    assert (player.state.task.files["cases.yaml"], player.state.status) == (CASES, "unrun")
    seen = []
    for _ in range(3):
        player.skip_round(1)
        seen.append((player.state.head, player.state.status))
    assert seen == [(1, "red"), (2, "red"), (3, "green")]
    player.step(-1)
    assert (player.state.open_round.number, player.state.code) == (3, SQUARE)
    player.seek_round(1)
    assert player.state.candidate[1] == WRONG


def test_a_reply_streams_as_it_did_with_long_waits_shortened(log):
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    next(line for line in lines if line.get("type") == "Replied")["timings"] = [[60, 5], [60.5, len(fenced(WRONG))]]
    log.write_text("".join(json.dumps(line) + "\n" for line in lines))
    player = Player(log)
    while not player.state.open_round:
        player.step(1)
    waits, states = zip(*player.frames(), strict=True)
    replies = [state.live.reply for state in states]
    assert sum(waits) == pytest.approx(LONGEST_WAIT + 0.5)
    assert (len(set(replies)) > 10, replies == sorted(replies), replies[-1]) == (True, True, fenced(WRONG))


async def test_a_replay_runs_and_writes_nothing(log):
    acts, listening = [], True

    def audit(event, arguments):
        writes = event == "open" and arguments[2] & 3 and "__pycache__" not in str(arguments[0])
        if listening and (
            writes or event.startswith(("subprocess", "os.fork", "os.exec", "socket.connect", "os.mkdir"))
        ):
            acts.append((event, arguments))

    sys.addaudithook(audit)
    player = Player(log)
    player.speed = 1e9
    await player.play()
    listening = False
    assert (player.state.status, acts) == ("green", [])


def test_continuing_from_a_round_makes_a_live_task_in_a_new_folder(log, tmp_path):
    player = Player(log)
    player.seek_round(2)
    revival(player.state.snapshot).create(tmp_path / "new")
    assert TaskFolder(tmp_path / "new").read()[0] == player.state.task.files
    with pytest.raises(Problem, match="Name a new folder"):
        revival(player.state.snapshot).create(tmp_path / "new")


def test_a_log_chooses_no_path_outside_the_new_folder_and_its_command_is_shown(tmp_path):
    outside = str(tmp_path / "absolute.py")
    named = f"target: ../../up.py\nentry: double\ncontext: [{outside}, .git/hooks/x]\n"
    files = {
        "xpshifu.yaml": named,
        "../../up.py": RIGHT,
        outside: "",
        ".git/hooks/x": "",
        "../stray": "",
        "prompts/../../a.md": "",
    }
    (tmp_path / ".git").mkdir()
    revival(Snapshot(files)).create(new := tmp_path / "a/b/new")
    assert all(path.is_relative_to(new) and ".git" not in path.parts for path in tmp_path.rglob("*") if path.is_file())
    assert read_task(*TaskFolder(new).read()).source == RIGHT
    assert revival(Snapshot({"xpshifu.yaml": SETTINGS + "check: make tea\n"})).command == "make tea"


async def test_a_log_that_came_with_a_task_cannot_make_undo_write_outside_it(sessions, tmp_path):
    from xpshifu.session import changes

    await (session := sessions(make_task(tmp_path / "task"))).close()
    planted = [
        {"type": "FilesSeen", "files": {"../outside": ""}},
        {"type": "Edited", "files": {"../outside": None}, "label": "x"},
        {"type": "Written"},
    ]
    with session.journal.path.open("a") as log:
        log.writelines(json.dumps(line) + "\n" for line in planted)
    with pytest.raises(Problem, match="outside the project"):
        sessions(tmp_path / "task").change(changes.undo)
    assert not (tmp_path / "outside").exists()


def test_the_shipped_recording_is_of_a_named_model_and_ends_green():
    player = Player(RECORDING)
    assert (player.final.status, player.damaged_line, player.final.model) == ("green", None, "SmolLM2-1.7B-Instruct")


@settings(max_examples=120)
@given(data=st.data())
def test_a_log_altered_in_any_way_still_plays_and_reports(tmp_path_factory, data):
    header, *lines = map(json.loads, RECORDING.read_text().splitlines())
    odd = st.sampled_from(
        [None, -1, 10**30, 1e308, "", "../x", True, [], {}, [[1e308, -5]], *(line.get("hash") for line in lines)]
    )
    for _ in range(data.draw(st.integers(1, 3))):
        line = lines.pop(index := data.draw(st.integers(0, len(lines) - 1)))
        if data.draw(st.booleans()):
            lines.insert(index, line | {data.draw(st.sampled_from(sorted(line))): data.draw(odd)})
        elif data.draw(st.booleans()):
            lines.insert(data.draw(st.integers(0, len(lines))), line)
    path = tmp_path_factory.mktemp("log") / "log"
    path.write_text("".join(json.dumps(line) + "\n" for line in [header, *lines]))
    player = Player(path)
    while not player.at_end:
        assert all(0 <= wait <= LONGEST_WAIT for wait, _ in player.frames())
        assert player.state.status
        player.step(1)
    write_report(player.final, path.with_suffix(".md"))
    with suppress(Problem):
        assert revival(player.state.snapshot).files
