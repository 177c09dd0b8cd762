from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import task_of
from xpshifu.files.problem import Problem
from xpshifu.steps.team.notes import guesses_in, plan_in, review_in
from xpshifu.steps.team.team_file import load_team, parse_team, team_files

OWN = """\
order: coder -> 审查员
interactions: 2
roles:
  审查员: {does: review, instruction: "检查 {{entry}}。", model: big}
"""


def test_the_shipped_teams_are_sound():
    lineups = {name: [role.does for role in load_team(name).roles] for name in team_files()}
    assert lineups == {
        "classic": ["plan", "code", "review"],
        "calls": ["plan", "code", "calls"],
        "secure": ["plan", "code", "review", "review"],
    }
    assert load_team("classic").interactions == 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_team_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "team.yaml").write_bytes(OWN.replace("\n", "\r\n").encode(encoding))
    team = load_team("team.yaml", tmp_path)
    assert team == parse_team(OWN, "team.yaml", "")
    assert (team.lineup, team.interactions, team.roles[1].model) == ("coder, 审查员", 2, "big")


def test_a_users_team_replaces_a_shipped_one_and_a_tasks_cannot(user_home, tmp_path):
    for folder, interactions in ((user_home, 1), (tmp_path, 2)):
        (folder / "teams").mkdir()
        (folder / "teams/classic.yaml").write_text(f"order: [coder]\ninteractions: {interactions}\n")
    assert [load_team(name, tmp_path).interactions for name in ("classic", "teams/classic.yaml")] == [1, 2]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("about: x\norder: [analyst, coder, tster]", "t.yaml:2: unknown role 'tster'. Did you mean 'tester'?"),
        ("order: [coder]\nroles:\n  auditor: {model: big}", "t.yaml:3: unknown role 'auditor'"),
        ("order: coder -> tester -> coder", "t.yaml:1: the order has a loop: it comes back to coder"),
        ("order: [analyst, tester]", "the team has no coder"),
        ("order: []", "the team has no coder"),
        ("order: [coder, b]\nroles: {b: {does: code, instruction: x}}", "A team has one coder"),
        ("order: [tester, coder]", "put it after coder"),
        ("order: [coder, analyst]", "put it before coder"),
        ("order: [coder]\ninteractions: -1", "t.yaml:2: interactions: expected `int` >= 0"),
        ("order: [coder]\ninstructions: fewshot", "Did you mean 'few-shot'?"),
        ("order: [coder]\nroles:\n  tester:\n    does: call", "t.yaml:4: unknown duty 'call'"),
        ("order: [coder]\nroles:\n  coder:\n    instruction: '{{spek}}'", "t.yaml:4: unknown slot 'spek'"),
        ("order: [coder]\nroles:\n  coder:\n    base_url: x", "t.yaml:4: a team file cannot name an endpoint"),
        ("order: [coder]\nroles: {coder: {model: 'local:some/hub'}}", "cannot name an endpoint or a download"),
        ("order: [coder]\nroles: [coder]", "t.yaml:2: roles: expected `object`"),
        ("ordre: [coder]", "Did you mean 'order'?"),
        ("# nothing", "the file is empty"),
    ],
)
def test_a_mistake_in_a_team_file_is_named_with_its_line(source, message):
    with pytest.raises(Problem) as raised:
        parse_team(source, "t", "t.yaml")
    assert message in str(raised.value)


WORDS = st.sampled_from(
    ["order", "roles", "coder", "tester", "does", "model", "instruction", "code", "1", "null", "[]"]
)
YAML = st.recursive(
    WORDS,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(WORDS, inner, max_size=3).map(lambda pairs: f"{{{', '.join(map(': '.join, pairs.items()))}}}")
    ),
    max_leaves=6,
)


@given(st.sampled_from(["order: [coder]\nroles: ", "order: [coder]\nroles:\n  coder: ", "order: ", ""]), YAML)
def test_any_file_is_a_team_with_one_coder_or_a_problem(start, rest):
    with suppress(Problem):
        assert parse_team(start + rest, "t", "t.yaml").coder.does == "code"


@pytest.mark.parametrize(
    ("reply", "report", "clean"),
    [
        ("Fine.\nVerdict: PASS", "Fine.", True),
        ("Fine.\n\n**Verdict:** passed.", "Fine.", True),
        ("PASS", "", True),
        ("It does not pass for 0.\nVERDICT: FAIL", "It does not pass for 0.", False),
        ("Verdict: PASS\nNo, wait.\nVerdict: FAIL", "No, wait.", False),
        ("All the examples pass", "All the examples pass", False),
        ("", "", False),
    ],
)
def test_a_review_finds_nothing_only_if_its_last_verdict_says_so(reply, report, clean):
    assert review_in(reply) == (report, clean)


def test_a_plan_ends_where_the_analyst_starts_to_code():
    assert plan_in("1. Multiply.\n```python\ndef double", task_of()) == "1. Multiply."


def test_only_new_calls_that_fit_the_signature_are_read_from_a_list():
    reply = "Try:\n1. `double(5) == 10`\n- double(2) == 5\n"
    reply += "double(1, 2) == 3\ndouble(n) == 2\n* double(-4) -> raises ValueError"
    assert [(each.args, each.expectation()) for each in guesses_in(reply, task_of())] == [
        ((5,), "10"),
        ((-4,), "raises ValueError"),
    ]
