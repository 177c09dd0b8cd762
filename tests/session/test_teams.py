import asyncio

import pytest
from msgspec.structs import replace

from kit import CASES, RIGHT, SQUARE, TWICE, WRONG, command, fenced, forever, make_task, rounds, says, to_green
from xpshifu.journal.texts import Text
from xpshifu.reports import write_report
from xpshifu.session import changes
from xpshifu.session.next_action import next_action
from xpshifu.session.replay import Player
from xpshifu.steps.team.board import Amended, TeamChosen, job, under_way
from xpshifu.steps.team.team_file import load_team, parse_team

PLAN = "1. Refuse a negative number.\n2. Multiply by two."
FAIL, PASS = "It lets a negative number through.\nVerdict: FAIL", "Looks right.\nVerdict: PASS"
TIDIER = RIGHT.replace("n * 2", "n + n")


@pytest.fixture
def team(sessions, folder):
    def open_(*replies, name="classic", source=None, at=folder, **changed):
        session = sessions(at, *replies)
        chosen = parse_team(source, "own", "") if source else load_team(name)
        session.record(TeamChosen(replace(chosen, **changed)))
        return session

    return open_


def board(state):
    return [turn.role.name for turn in job(state)]


def prompts(session):
    return [request.prompt for request in session.scripted.requests]


async def test_the_coder_repairs_from_the_plan_and_the_report_until_the_tester_finds_nothing(team, folder):
    state = await to_green(session := team(PLAN, TWICE, FAIL, RIGHT, PASS))
    assert (state.status, state.spent.calls, (folder / "maths.py").read_text()) == ("green", 5, RIGHT)
    assert board(state) == ["analyst", "coder", "tester", "coder", "tester"]
    _, first, review, repair, second_review = prompts(session)
    assert (PLAN in first, "return n * 2" in review, "You are the team's tester" in review) == (True,) * 3
    assert (PLAN in repair, "lets a negative" in repair, "actual: -2" in repair) == (True,) * 3
    assert "lets a negative" not in second_review
    assert next_action(state).kind == "probe"


@pytest.mark.parametrize(("interactions", "calls"), [(0, 2), (2, 6)])
async def test_a_testers_pass_makes_nothing_green_and_the_limit_ends_the_job(team, interactions, calls):
    session = team(PLAN, WRONG, PASS, WRONG, PASS, WRONG, PASS, interactions=interactions)
    state = await to_green(session)
    assert (state.status, state.spent.calls, len(state.rounds)) == ("red", calls, interactions + 1)
    assert next_action(state).words == "starts the team again"
    assert [each.temperature > 0 for each in session.scripted.requests][-1] == bool(interactions)


async def test_a_report_on_green_code_gets_a_repair_that_is_kept_only_if_it_is_green_too(team):
    state = await to_green(team(PLAN, RIGHT, PASS, FAIL, SQUARE, PASS, PASS, TIDIER, PASS, name="secure"))
    assert [each.outcome for each in state.rounds] == ["kept", "candidate", "kept"]
    assert (state.status, state.code, board(state)[-1]) == ("green", TIDIER, "security reviewer")


async def test_a_testers_calls_are_run_and_reported_and_never_become_cases(team, folder):
    guesses = "double(10) == 20\ndouble(4) == 8"
    state = await to_green(session := team(PLAN, SQUARE, guesses, RIGHT, guesses, name="calls"))
    assert "double(10)\n  expected: 20\n  actual: 100" in prompts(session)[3]
    assert (state.status, job(state)[-1].clean, (folder / "cases.yaml").read_text()) == ("green", True, CASES)


async def test_with_no_cases_a_team_writes_code_that_stays_unverified_and_spares_a_persons(team, tmp_path):
    empty, written = (make_task(tmp_path / name, cases_yaml=None) for name in ("empty", "written"))
    (written / "maths.py").write_text(SQUARE)
    for place, kept in ((empty, RIGHT), (written, SQUARE)):
        state = await to_green(session := team(PLAN, TWICE, FAIL, RIGHT, PASS, at=place))
        assert (state.status, (place / "maths.py").read_text(), state.spent.calls) == ("unverified", kept, 5)
        assert ("raise ValueError" in prompts(session)[-1], next_action(state).kind) == (True, "draft")
    assert state.candidate[1] == RIGHT


async def test_no_role_sees_a_hidden_case(team, tmp_path):
    hidden = make_task(tmp_path / "hidden", cases_yaml=CASES + "- {input: [4321], output: 8642, hidden: true}\n")
    await to_green(session := team(PLAN, SQUARE, FAIL, RIGHT, PASS, at=hidden))
    assert [each for each in prompts(session) if "4321" in each or "8642" in each] == []
    assert "1 more case that you cannot see" in prompts(session)[3]


@pytest.mark.parametrize(
    ("style", "has_role", "has_example"), [("role", True, False), ("plain", False, False), ("few-shot", False, True)]
)
async def test_the_style_decides_whether_a_request_has_roles_or_an_example(team, style, has_role, has_example):
    await to_green(session := team(PLAN, RIGHT, PASS, instructions=style))
    for request in session.scripted.requests:
        whole = request.system + request.prompt
        assert ("analyst" in whole, "another requirement" in whole) == (has_role, has_example)


async def test_each_step_is_one_turn_and_undo_redo_and_a_restart_keep_the_blackboard(team, sessions, folder):
    session = team(PLAN, TWICE, FAIL)
    assert board(await rounds(session)) == ["analyst"]
    session.record(Amended("analyst", Text("Use a shift.")))
    await rounds(session, 2)
    assert ("Use a shift." in prompts(session)[1], PLAN in prompts(session)[1]) == (True, False)
    await session.close()
    session, seen = sessions(folder, RIGHT), []
    for redo in (False,) * 4 + (True,) * 4:
        session.change(lambda state, redo=redo: changes.undo(state, redo=redo))
        seen.append([turn.text[:3] for turn in job(session.state)])
    back = [["Use", ""], ["Use"], ["1. "], []]
    assert seen == [*back, *back[2::-1], ["Use", "", "It "]]
    assert (await rounds(session)).status == "green"
    session.change(lambda state: changes.roll_back(state, 1))
    assert board(session.state) == ["analyst", "coder", "tester"]


async def test_the_shifu_can_overrule_a_report_either_way(team):
    await to_green(session := team(PLAN, RIGHT, PASS, TIDIER))
    session.record(Amended("tester", Text("Add, do not multiply.")))
    assert next_action(session.state).words == "has the coder repair, 1 of 4"
    session.record(Amended("tester", Text()))
    assert next_action(session.state).kind == "probe"


async def test_a_new_spec_gets_a_new_plan(team, folder):
    await rounds(session := team(PLAN, TWICE), 2)
    (folder / "spec.md").write_text("Twice n.\n")
    session.refresh()
    assert next_action(session.state).words == "has the analyst plan"


async def test_a_stopped_turn_is_paid_for_and_leaves_nothing_on_the_blackboard(team):
    heard = asyncio.Event()
    work = asyncio.create_task(to_green(session := team(["1. Think", heard.set, forever])))
    await heard.wait()
    assert under_way(session.state).role.name == "analyst"
    work.cancel()
    await asyncio.wait([work])
    assert (under_way(session.state), board(session.state), session.state.spent.calls) == (None, [], 1)


async def test_a_replay_streams_each_turn_and_a_report_tells_it(team, tmp_path):
    await to_green(session := team([*PLAN.partition("\n")], TWICE, FAIL, RIGHT, PASS))
    player, streamed = Player(session.journal.path), {}
    while not player.at_end:
        streamed |= {turn.role.name: state.live.reply for _, state in player.frames() if (turn := under_way(state))}
        player.step(1)
    assert streamed == {"analyst": PLAN, "coder": fenced(RIGHT), "tester": PASS}
    assert board(player.state) == board(session.state)
    write_report(player.final, tmp_path / "report.md")
    assert "### The tester reports a problem" in (tmp_path / "report.md").read_text()


def test_run_takes_a_team_whose_roles_have_their_own_models_and_keys(server, folder, user_home, monkeypatch):
    (folder / "team.yaml").write_text(
        "order: [analyst, coder, tester]\nroles: {analyst: {model: big}, coder: {model: far}}"
    )
    far = server.url.replace("127.0.0.1", "localhost")
    (user_home / "config.yaml").write_text(f"models: {{far: {{model: huge, base_url: '{far}', api_key_env: FAR}}}}")
    monkeypatch.setenv("FAR", "far-secret")
    server.answers = [says(PLAN), says(fenced(RIGHT)), says(PASS)]
    done = command("run", folder, "--team", "team.yaml", "--model", "small", "--base-url", server.url)
    assert (done.returncode, [each["model"] for each in server.requests]) == (0, ["big", "huge", "small"])
    assert ["far-secret" in each["Authorization"] for each in server.headers] == [False, True, False]
    assert ("Multiply by two" in done.stderr, "the tester finds nothing" in done.stderr) == (True, True)
