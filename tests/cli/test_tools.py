import json

import pytest

from kit import calls, command, fenced, plan, planned, says

SUBJECTS = ["Your book is due", "Invoice for April", "Rehearsal moved", "Parcel on its way"]
CASE = f"list_subjects() -> {SUBJECTS}"
SENTENCE = "List the subjects of all messages, oldest first."
CODE = """\
def list_subjects():
    return [each["Subject"] for each in mailbox.mbox(Path(__file__).with_name("inbox.mbox"))]
"""


@pytest.fixture
def mail(cli, tmp_path):
    assert cli("new", tmp_path / "mail", "--sample", "mail")[0] == 0
    return tmp_path / "mail"


@pytest.fixture
def tools(cli, server):
    def run(*words):
        return cli("tools", *words, "--model", "small", "--base-url", server.url)

    return run


def test_a_sentence_becomes_a_filed_tool_that_chat_can_call(cli, tools, mail, server):
    server.answers = [says("```python\ndef subjects() -> List[str]:\n    pass\n```"), says(fenced(CODE))]
    assert tools("new", mail, SENTENCE, "--case", CASE, "--like", "latest_message")[0] == 0
    prompt = server.requests[1]["messages"][-1]["content"]
    assert "Sign-in is done" in prompt and "An earlier request: Get the newest message" in prompt
    assert "count_unread" not in prompt
    filed = (mail / "list_subjects.py").read_text()
    assert all(part in filed for part in ("import mailbox", "import List", f'-> List[str]:\n    """{SENTENCE}"""'))
    assert (list(mail.glob("*.draft.py")), cli("test", mail)[0]) == ([], 0)
    server.answers = [calls(("list_subjects", {})), says("Four.")]
    status, result = tools("chat", mail, "Subjects?", "--json")
    assert (status, result["answer"], json.loads(result["entries"][2]["text"])) == (0, "Four.", SUBJECTS)
    assert "→ list_subjects()" in cli("replay", result["log"])[1]


def test_a_tool_that_is_not_green_is_not_offered_and_a_name_is_never_replaced(cli, tools, mail, server):
    server.answers = [says(fenced("def list_subjects():\n    return []\n")), says(fenced(CODE))]
    assert tools("new", mail, SENTENCE, "--case", CASE, "--entry", "list_subjects()", "--max-calls", "1")[0] == 1
    assert "list_subjects" not in cli("tools", "list", mail)[1]
    (mail / "list_subjects.py").write_text("# mine\n")
    status, printed = cli("run", mail / "specs/list_subjects", "--model", "small", "--base-url", server.url)
    assert (status, "left alone" in printed, (mail / "list_subjects.py").read_text()) == (2, True, "# mine\n")


@pytest.mark.parametrize(
    ("more", "said"),
    [
        (["--entry", "latest_message()"], "is taken"),
        (["--entry", "../x()"], "cannot name a tool"),
        (["--entry", "find(a: dict)"], "has no schema"),
        (["--entry", "find(a: str"], "write the signature in Python"),
        (["--entry", "find()", "--like", "latest"], "Did you mean"),
        (["--entry", "find()", "--case", "find(1) -> 2"], "takes 0 arguments"),
        (["--case", "what?"], "->"),
    ],
)
def test_a_bad_new_tool_costs_no_call_and_leaves_nothing(tools, mail, server, more, said):
    status, printed = tools("new", mail, SENTENCE, *more)
    assert (status, said in printed, server.requests, (mail / "specs").exists()) == (2, True, [], False), printed


def test_with_no_case_a_taken_name_is_asked_again_and_cases_are_drafted(tools, mail, server):
    drafted = plan([planned(kind, kind, f"nth({n})", "1") for n, kind in enumerate(("normal", "boundary", "invalid"))])
    server.answers = [says("def count_unread():"), says("def nth(n: int) -> str:"), (404, {}, {}), says(drafted)]
    status, printed = tools("new", mail, 'Give the "nth"')
    assert (status, "3 drafted cases" in printed) == (1, True)
    assert "is taken" in server.requests[1]["messages"][-1]["content"]


def test_schemas_print_for_either_api_and_import_nothing(cli, mail):
    (mail / "loud.py").write_text(f"open({str(mail / 'ran')!r}, 'w')\ndef loud(a: int): ...\n")
    chat, responses = (json.loads(command("tools", "schema", mail, *more).stdout) for more in ([], ["--responses"]))
    assert [{"type": "function", **each["function"]} for each in chat] == responses
    assert (len(chat), (mail / "ran").exists()) == (4, False)
    (mail / "loud.py").write_text("def loud(a: set): ...\n")
    status, printed = cli("tools", "schema", mail)
    assert (status, "loud.py:1: the type of a: set has no schema" in printed, "[" in printed) == (2, True, False)


def test_the_model_fills_in_only_what_is_missing(cli, tools, mail, server):
    (mail / "bare.py").write_text(source := "def bare(a: int, b: int): ...\n")
    (mail / "descriptions.yaml").write_text("bare:\n  parameters:\n    a: Mine.\n# kept\nother: {}\n")
    server.answers = [says(json.dumps({"the function": "Adds.", "a": "Theirs.", "b": "Second."}))]
    assert (tools("describe", mail)[0], len(server.requests), (mail / "bare.py").read_text()) == (0, 1, source)
    bare = json.loads(cli("tools", "schema", mail, "--responses")[1])[0]
    described = [bare, *bare["parameters"]["properties"].values()]
    assert [each["description"] for each in described] == ["Adds.", "Mine.", "Second."]
    assert "# kept" in (mail / "descriptions.yaml").read_text()


def test_descriptions_that_are_written_as_json_can_be_added_to(cli, tools, mail, server):
    (mail / "bare.py").write_text("def bare(): ...\n")
    (mail / "descriptions.yaml").write_text('{"other": {}}')
    server.answers = [says(json.dumps({"the function": "Adds."}))]
    assert (tools("describe", mail)[0], "Adds." in cli("tools", "list", mail)[1]) == (0, True)


def test_the_calling_check_wants_the_tool_and_its_arguments_and_runs_nothing(tools, mail, server):
    (mail / "top.py").write_text("def top(n: int = 3):\n    while True: pass\n")
    asked = {
        "top(3)": (calls(("top", {"n": None})), True),
        "top": (calls(("top", {"n": 9})), True),
        "top(n=2)": (calls(("top", {"n": 9})), False),
        "top()": (calls(("top", {}), ("top", {})), False),
        "none": (says("Hello."), True),
        "count_unread()": (says("Two."), False),
        "(1)": (None, False),
        "gone()": (None, False),
    }
    (mail / "requests.yaml").write_text("".join(f"- ask: Do {call}\n  call: {call}\n" for call in asked))
    server.answers = [answer for answer, _ in asked.values() if answer]
    status, result = tools("check", mail, "--json")
    assert (status, [each["passed"] for each in result["requests"]]) == (1, [passes for _, passes in asked.values()])
    assert "unknown tool 'gone'" in result["requests"][-1]["got"]


def test_with_no_terminal_a_tool_runs_only_after_allow_says_yes(mail, monkeypatch):
    monkeypatch.setenv("WHO", "me")
    (mail / "who.py").write_text("import os\nNEEDS = {'env': ['WHO']}\ndef who():\n    return os.environ['WHO']\n")
    denied = command("tools", "call", mail, "who")
    assert (denied.returncode, "see the environment variable WHO" in denied.stderr) == (1, True)
    assert [command("tools", "allow", mail, "who", *more).returncode for more in ([], ["--yes"])] == [2, 0]
    assert command("tools", "call", mail, "who").stdout == "me\n"
