import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct

from xpshifu.files.problem import Problem
from xpshifu.journal.log import Journal, read_log
from xpshifu.journal.texts import Text


class Said(Struct, tag=True):
    first: Text
    second: Text = Text()


def written(path, events):
    journal = Journal(path)
    for event in events:
        journal.append(event)
    journal.close()
    return path


def read(path):
    events = []
    return events, read_log(path, [Said], events.append)


texts = st.lists(st.sampled_from(["a" * 30, "b" * 30, "c", "\n", "好\u2028"]), max_size=8).map("".join).map(Text)
logs = st.lists(st.builds(Said, texts, texts), max_size=10)


@given(events=logs, data=st.data())
def test_a_log_cut_anywhere_gives_back_its_whole_events_and_can_go_on(tmp_path_factory, events, data):
    path = written(tmp_path_factory.mktemp("log") / "log", events)
    whole = path.read_bytes()
    assert read(path)[0] == events
    kept = whole[: data.draw(st.integers(whole.index(b"\n"), len(whole)))]
    path.write_bytes(kept)
    found, reading = read(path)
    assert reading.damaged_line is None
    assert found == events[: len(found)]
    assert len(found) >= kept.count(b'"Said"') - 1
    journal = Journal(path, reading)
    for event in events:
        journal.append(event)
    journal.close()
    assert read(path)[0] == found + events


def test_each_text_is_stored_once_and_an_edit_as_its_difference(tmp_path):
    long = "".join(f"line {number}\n" for number in range(5000))
    versions = [Said(Text(long.replace("line 2500\n", f"edit {number}\n")), Text(long)) for number in range(50)]
    assert written(tmp_path / "log", versions).stat().st_size < 2.5 * len(long)
    assert read(tmp_path / "log")[0] == versions


@pytest.mark.parametrize(
    "damage", [b"\0\0\0", b'{"type":"Other"}', b'{"type":"Said","first":"missing"}', b"[" * 10_000]
)
def test_damage_in_the_middle_ends_the_reading_and_is_located(tmp_path, damage):
    path = written(tmp_path / "log", [Said(Text("a")), Said(Text("b"))])
    lines = path.read_bytes().split(b"\n")
    path.write_bytes(b"\n".join([*lines[:3], damage, *lines[3:]]))
    events, reading = read(path)
    assert (events, reading.damaged_line) == ([Said(Text("a"))], 4)


def test_a_text_that_was_altered_is_damage(tmp_path):
    path = written(tmp_path / "log", [Said(Text("true"))])
    path.write_text(path.read_text().replace("true", "fake"))
    assert read(path)[1].damaged_line == 2


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "log").write_text('{"format":"xpshifu-log","version":7}\n')
    with pytest.raises(Problem, match="format version 7, and this xpshifu reads 1"):
        read(tmp_path / "log")


def test_a_full_disk_leaves_none_of_the_event_and_the_log_goes_on(tmp_path, monkeypatch):
    journal = Journal(tmp_path / "log")
    write = os.pwrite

    def half(file, data, at):
        write(file, data[:9], at)
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(Problem, match="No space left"):
        patch.setattr(os, "pwrite", half)
        journal.append(Said(Text("a")))
    journal.append(Said(Text("a")))
    assert read(tmp_path / "log")[0] == [Said(Text("a"))]
    assert (tmp_path / "log").stat().st_mode & 0o077 == 0
