import pytest
from msgspec import Struct

from xpshifu.files.problem import Problem
from xpshifu.journal.log import Journal, read_log
from xpshifu.journal.texts import Text


class Said(Struct, tag=True):
    text: Text


@pytest.mark.parametrize("limit", ["log.MAX_BYTES", "texts.MAX_CHARACTERS"])
def test_a_log_stops_at_its_limit_and_can_still_be_read(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"xpshifu.journal.{limit}", 500)
    journal, events = Journal(tmp_path / "log"), []
    journal.append(first := Said(Text("a" * 260)))
    with pytest.raises(Problem, match="Start a new session"):
        journal.append(Said(Text("b" * 260)))
    journal.close()
    assert read_log(journal.path, [Said], events.append).damaged_line is None
    assert events == [first]
