import asyncio

import pytest

from kit import forever
from xpshifu.models.model import Finish, ToolCall
from xpshifu.task.create import create_task, sample_files

CODE = 'def size():\n    return len(mailbox.mbox(Path(__file__).with_name("inbox.mbox")))\n'


@pytest.fixture
def mail(tmp_path):
    create_task(tmp_path / "mail", sample_files("mail"))
    return tmp_path / "mail"


def calling(name, arguments="{}"):
    return [Finish("tool_calls", 10, 5, calls=(ToolCall(name, arguments),))]


async def test_a_sentence_becomes_a_tool_by_key_and_undo_takes_the_filing_back(opened, mail):
    async with opened(mail, ["def size() -> int:\n"], CODE, calling("size"), "There are [/four].") as user:
        await user.press("d")
        await user.type("Count all messages.")
        await user.press("enter")
        await user.sees("size() -> int")
        await user.press("ctrl+s")
        await user.sees("1 Spec")
        await user.press("a")
        await user.type("size() -> 4")
        await user.press("enter g")
        assert ("filed size.py" in user.text, (mail / "size.py").exists()) == (True, True)
        await user.press("z")
        assert ("files it in the toolbox" in user.text, (mail / "size.py").exists()) == (True, False)
        await user.press("space U")
        await user.sees("1 Tools")
        await user.press("c")
        await user.type("How many?")
        await user.press("enter")
        assert all(part in user.text for part in ("> How many?", "→ size()", "← 4", "There are [/four]."))
    async with opened(mail) as user:
        await user.sees("There are [/four].")


async def test_a_red_request_leads_to_its_description_and_an_edit_outdates_the_check(opened, mail):
    replies = [
        calling("count_unread"),
        calling("messages_from", '{"sender": "billing@example.com"}'),
        calling("count_unread"),
    ]
    async with opened(mail, *replies) as user:
        await user.press("space")
        assert all(part in user.text for part in ("RED 2/3", "expected latest_message()", "got count_unread()"))
        await user.press("e enter end left left left")
        await user.type(" Use it for news.")
        await user.press("ctrl+s")
        assert ("NOT CHECKED" in user.text, "for news." in (mail / "latest_message.py").read_text()) == (True, True)
        await user.press("z")
        assert "RED 2/3" in user.text
        await user.press("a")
        await user.type("Hello")
        await user.press("ctrl+s")
        assert "- ask: Hello\n  call: count_unread\n" in (mail / "requests.yaml").read_text()


async def test_a_tool_asks_in_the_middle_of_a_chat_and_no_is_the_default(opened, mail, monkeypatch):
    monkeypatch.setenv("WHO", "somebody")
    (mail / "who.py").write_text("import os\nNEEDS = {'env': ['WHO']}\ndef who():\n    return os.environ['WHO']\n")
    async with opened(mail, calling("who"), "No.", calling("who"), "Yes.") as user:
        for keys, result in (("enter", "did not run"), ("y e s enter", "← somebody")):
            await user.press("c")
            await user.type("Who?")
            await user.press("enter", wait=False)
            await user.sees("see the environment variable WHO")
            await user.press(keys, wait=False)
            await user.settle()
            assert result in user.text
        assert "who  allowed" in user.text


async def test_the_first_screen_leads_to_a_toolbox_and_a_tool_to_its_task(opened, mail):
    (mail / "torn.py").write_text("def torn(:\n")
    async with opened(mail.parent) as user:
        await user.sees("Open mail")
        await user.press("enter")
        await user.sees("opens torn.py at its mistake")
        await user.press("v + 4 + enter")
        await user.sees("1 Spec")
        assert user.state.task.settings.target == "../../count_unread.py"


@pytest.fixture
def needy(mail):
    (mail / "who.py").write_text("NEEDS = {'env': ['WHO']}\ndef who():\n    return 'somebody'\n")
    return mail


async def say_who(user):
    await user.press("c")
    await user.type("Who?")
    await user.press("enter", wait=False)


async def test_words_meant_for_another_dialog_grant_nothing(opened, needy):
    thought = asyncio.Event()
    async with opened(needy, [thought.wait, *calling("who")], "No.") as user:
        await say_who(user)
        await user.press("S", wait=False)
        thought.set()
        await user.sees("variable WHO")
        await user.press("j a y space enter", wait=False)
        await user.settle()
        assert "did not run" in user.app.workbench.room.transcript.entries[2].text


async def test_a_chat_that_ends_takes_its_question_away(opened, needy):
    async with opened(needy, calling("who")) as user:
        await say_who(user)
        await user.sees("variable WHO")
        await user.app.workbench.stop()  # as the budget of time does
        await user.settle()
        await user.press("v")
        assert ("3 Schema" in user.text, "will ask" in user.text) == (True, True)


async def test_a_tool_can_ask_while_a_replay_is_in_front(opened, needy):
    thought = asyncio.Event()
    async with opened(needy, [thought.wait, *calling("who")], "No.") as user:
        await say_who(user)
        await user.press("O G k enter", wait=False)
        await user.sees("REPLAY")
        thought.set()
        await user.sees("variable WHO")
        await user.press("enter", wait=False)
        await user.settle()
        await user.press("escape")
        await user.sees("did not run")


async def test_a_long_list_of_needs_is_seen_to_its_end_before_it_is_granted(opened, mail):
    needs = {"env": [f"V{number}" for number in range(20)]}
    (mail / "a.py").write_text(f"NEEDS = {needs}\ndef a(): ...\n")
    async with opened(mail, size=(60, 20)) as user:
        await user.press("p")
        await user.sees("variable V0")
        assert "Type yes to allow" in user.text
        await user.press("y enter")
        assert "variable V19" in user.text
        await user.press("enter")
        await user.sees("a  allowed")


async def test_what_is_listed_but_has_no_task_leads_to_its_cure(opened, mail):
    (mail / "a.draft.py").write_text("def a(): ...\n")
    (mail / "requests.yaml").write_text("- ask: [\n")
    async with opened(mail) as user:
        await user.press("enter")
        await user.sees("Rename a.draft.py to a.py")
        await user.press("G enter")
        await user.sees("Edit requests.yaml")


async def test_work_that_is_cut_short_says_so(opened, mail):
    thought = asyncio.Event()
    async with opened(mail, [thought.wait, "def size() -> int:\n"], [forever]) as user:
        await user.press("d a enter ?", wait=False)
        thought.set()
        await user.sees("d goes on with its sentence")
        await user.press("escape")
        await say_who(user)
        await user.sees("thinking")
        await user.press("z")
        await user.sees("! this ended with no answer")
