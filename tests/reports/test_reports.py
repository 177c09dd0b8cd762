from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from kit import RIGHT, SETTINGS, SQUARE, check, fenced, make_task, plan, rounds, step
from xpshifu.files.problem import Problem
from xpshifu.journal.texts import Text
from xpshifu.reports import write_report
from xpshifu.steps.draft.step import draft
from xpshifu.steps.probe.step import probe
from xpshifu.steps.solve.guidance import Reworded
from xpshifu.steps.solve.prompt import next_request

HOSTILE = "<script>alert(1)</script> ![x](http://127.0.0.1:1/x) | ```` </pre></details><img src=x> \x1b[2J"
PRIVATE = "INTERNAL_RATE_TABLE = 123456789"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
async def state(sessions, tmp_path):
    cases = f"- {{name: {HOSTILE[:-5]!r}, input: 2, output: 4}}\n- {{input: 3, output: 6}}\n"
    folder = make_task(
        tmp_path / "<b>task",
        spec_md=HOSTILE,
        cases_yaml=cases,
        xpshifu_yaml=SETTINGS + "context: [util.py]",
        util_py=PRIVATE,
    )
    session = sessions(folder, f"{HOSTILE}\n{PRIVATE}", SQUARE, fenced(RIGHT))
    await rounds(session, 2)
    asked = next_request(await check(session))[1]
    session.record(Reworded(asked.system, Text(asked.prompt.replace("INTERNAL", "my INTERNAL"))))
    return await rounds(session)


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_a_report_tells_the_session_as_text_and_leaves_the_context_out(state, tmp_path, name):
    write_report(state, tmp_path / name)
    source = (tmp_path / name).read_text()
    page = Page(source if name.endswith("html") else MarkdownIt("commonmark").enable("table").render(source))
    for told in (
        "GREEN: 3 rounds with scripted",
        "Round 2",
        "+    return n * n",
        "Complete this function",
        HOSTILE[:-5],
        "<b>task",
    ):
        assert told in page.text
    assert not page.tags & {"script", "img", "a", "link", "b"}
    assert "123456789" not in source
    assert "\x1b" not in source


def test_a_report_replaces_an_earlier_one_and_nothing_else(state, tmp_path):
    for _ in range(2):
        write_report(state, tmp_path / "report.md")
    (tmp_path / "notes.md").write_text("mine")
    with pytest.raises(Problem, match="not a report"):
        write_report(state, tmp_path / "notes.md")


@pytest.mark.parametrize("context", ["", "context: [util.py]"])
async def test_a_report_tells_the_drafts_and_probes_and_leaves_their_context_out(sessions, tmp_path, context):
    folder = make_task(tmp_path, xpshifu_yaml=SETTINGS + context, util_py=PRIVATE, maths_py=RIGHT)
    await step(session := sessions(folder, plan(), "double(12345)", RIGHT), draft)
    await check(session)
    state = await step(session, probe)
    write_report(state, tmp_path / "report.md", log=session.journal.path)
    source = (tmp_path / "report.md").read_text()
    assert source.count("<summary>Reply") == state.spent.calls > 2
    assert all(told in source for told in ("Drafting cases", "about usual", "Thinking of inputs", "double(12345)"))
    assert ("You design test cases" in source) == (not context)
    assert "123456789" not in source
