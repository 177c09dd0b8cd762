import asyncio

import pytest

from kit import CASES, REFUSES, RIGHT, SQUARE, TWICE, WRONG, fenced, forever, make_task
from xpshifu.models.model import ModelProblem, Tokens
from xpshifu.session.logs import logs_of
from xpshifu.task.create import samples


async def test_space_alone_goes_from_red_to_green_and_says_each_step(opened, folder):
    async with opened(folder, SQUARE, RIGHT) as user:
        seen = []
        for _ in range(3):
            seen.append((user.rows[0], user.rows[-2]))
            await user.press("space")
        for (top, bottom), (status, step) in zip(
            seen,
            [("NOT RUN", "runs the cases on a stub"), ("RED 0/3", "asks the model"), ("RED 1/3", 'passes "three"')],
            strict=True,
        ):
            assert status in top
            assert step in bottom
        assert "✓ GREEN 3/3" in user.rows[0]
        assert "240 tokens" in user.rows[0]
        assert [row.split("│")[1].split()[-2:] for row in user.rows if "→" in row] == [
            ["✓", "✓"],
            ["✗", "✓"],
            ["✗", "✓"],
        ]
    assert (folder / "maths.py").read_text() == RIGHT


async def test_an_empty_folder_leads_to_a_first_green(opened, tmp_path):
    async with opened(tmp_path, TWICE) as user:
        await user.sees("New task")
        await user.press("j " * len(samples()) + "enter")
        await user.type("double(n: int) -> int")
        await user.press("ctrl+s space")
        await user.type("Twice n.")
        await user.press("ctrl+s a")
        await user.type("double(2) -> 4")
        await user.press("enter space space")
        assert "GREEN 1/1" in user.text
    assert (tmp_path / "double/double.py").read_text() == TWICE


async def test_the_first_screen_offers_the_projects_tasks_the_samples_and_the_recording(opened, tmp_path):
    make_task(tmp_path / "specs/double")
    async with opened(tmp_path) as user:
        await user.sees("specs/double")
        await user.press("G k enter")
        assert "REPLAY" in user.rows[0]
        await user.press("escape j enter")
        assert "Parse a TCP port number." in user.text
    assert (tmp_path / "parse_port/cases.yaml").exists()


async def test_code_streams_in_with_reasoning_folded_and_esc_stops_it(opened, folder):
    async with opened(
        folder, [Tokens(reasoning="secret musing"), "```python\ndef double(n):\n    half_writ", forever]
    ) as user:
        await user.press("g", wait=False)
        await user.sees("half_writ")
        assert ("reasoning: 2 words" in user.text, "musing" in user.text, "esc stops" in user.text) == (
            True,
            False,
            True,
        )
        await user.press("escape")
        assert (user.state.rounds[0].outcome, "half_writ" in user.text) == ("stopped", False)


async def test_a_candidate_is_named_as_such_and_never_shown_as_green(opened, tmp_path):
    async with opened(make_task(tmp_path, maths_py=TWICE), REFUSES) as user:
        await user.press("space space")
        for told in ("candidate, not kept  +1 −1", "RED 2/3", "REGRESSED", "expected  4", 'space repairs "two"'):
            assert told in user.text
        await user.press("K")
        assert ("RED 1/3" in user.text, (tmp_path / "maths.py").read_text()) == (True, REFUSES)


async def test_going_stops_to_ask_which_case_is_right(opened, tmp_path):
    async with opened(make_task(tmp_path, maths_py=SQUARE), "def double(n):\n    return 6\n") as user:
        await user.press("g space")
        assert "Which is right?" in user.text
        await user.press("j enter")
        assert "Edit three" in user.text


async def test_a_failing_model_leaves_the_app_up_with_the_way_out(opened, folder):
    async with opened(folder, [ModelProblem("the key was refused. Press m")], RIGHT) as user:
        await user.press("g")
        assert "the key was refused" in user.text
        await user.press("g")
        assert "GREEN" in user.text


async def test_back_two_rounds_another_try_and_back_again_is_six_keys(opened, folder):
    async with opened(folder, SQUARE, WRONG, TWICE, RIGHT) as user:
        await user.press("space space space space")
        await user.press("[ [ enter space")
        assert (user.state.rounds[-1].parent, (folder / "maths.py").read_text()) == (1, RIGHT)
        await user.press("z z")
        assert (user.state.head, (folder / "maths.py").read_text(), "RED 2/3" in user.text) == (3, TWICE, True)
        await user.press("Z Z")
        assert "GREEN" in user.text


async def test_a_round_shows_its_request_reply_diff_verdicts_and_cost_and_any_two_compare(opened, folder):
    async with opened(folder, SQUARE, TWICE, REFUSES, size=(160, 70)) as user:
        await user.press("space space space z space t")
        assert [row.split("│")[2].split()[:2] for row in user.rows[2:6]] == [
            ["◇", "start"],
            ["●", "1"],
            ["├─●", "2"],
            ["○", "3"],
        ]
        for told in (
            "100 tokens in, 20 out",
            "+    raise ValueError(n)",
            "Verdicts: 1 of 3 pass",
            "It is wrong here",
            "```python",
        ):
            assert told in user.text
        await user.press("v k")
        for told in ("From round 3 to round 2", "−    raise ValueError(n)", "+    return n * 2", "✓ → ✗ negative"):
            assert told in user.text
        await user.press("enter")
        assert (folder / "maths.py").read_text() == TWICE


async def test_undo_asks_before_it_touches_an_outside_edit(opened, tmp_path):
    async with opened(make_task(tmp_path, maths_py=SQUARE), TWICE) as user:
        await user.press("space space")
        (tmp_path / "maths.py").write_text(WRONG)
        await user.press("z")
        assert "Two edits collide" in user.text
        await user.press("enter")
        assert (tmp_path / "maths.py").read_text() == WRONG
        await user.press("z j enter")
        assert (tmp_path / "maths.py").read_text() == SQUARE


async def test_reopening_goes_on_where_the_user_left_off(opened, folder):
    async with opened(folder, SQUARE, WRONG) as user:
        await user.press("space space space q")
    async with opened(folder) as user:
        await user.sees("candidate, not kept")
        assert ("round 2" in user.rows[0], "RED 1/3" in user.rows[0]) == (True, True)


async def test_a_save_from_another_editor_appears_and_reruns_the_cases(opened, tmp_path):
    async with opened(make_task(tmp_path, maths_py=RIGHT)) as user:
        await user.press("space")
        (tmp_path / "cases.yaml").write_text(CASES + "- {input: 5, output: 11}\n")
        await user.sees("RED 3/4")
        (tmp_path / "cases.yaml").write_text(CASES + "- {input: 5}\n")
        await user.sees("cases.yaml:13: a case needs")
        assert "GREEN" not in user.text
        await user.press("space")
        assert "Edit cases.yaml" in user.text


async def test_the_session_browser_replays_reopens_and_starts_anew(opened, folder):
    async with opened(folder, RIGHT) as user:
        await user.press("g o j enter")
        assert (len(logs_of(folder)), len(user.state.rounds)) == (2, 0)
        await user.press("o")
        assert "1 round, green, 120 tokens" in user.text
        await user.press("j enter enter")
        assert "REPLAY" in user.rows[0]
        await user.press("escape o j enter j enter")
        assert (user.state.head, "REPLAY" in user.rows[0]) == (1, False)


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_a_replay_plays_pauses_steps_seeks_and_continues_in_the_same_panes(
    opened, folder, tmp_path, monkeypatch, size
):
    from xpshifu.session.replay import Player

    async with opened(folder, WRONG, SQUARE, RIGHT) as user:
        await user.press("g")
    monkeypatch.chdir(tmp_path)
    async with opened(tmp_path, player=Player(logs_of(folder)[0]), size=size) as user:
        await user.press("space ] ]")
        assert ("RED 1/3" in user.rows[0], "round 2 of 3" in user.text, user.app.workbench.busy) == (True, True, False)
        await user.press("z x a g K . ,")  # the live keys do nothing here
        await user.press("> > > > space")
        await user.sees("GREEN 3/3")
        await user.press("W enter s 2 enter C")
        assert "holds no command" in user.text
        await user.press("enter")
        assert "REPLAY" not in user.rows[0]
    assert (tmp_path / "double-continued/maths.py").read_text() == SQUARE
    assert "GREEN" in (tmp_path / "double-report.html").read_text()


async def test_keys_typed_ahead_go_where_they_were_meant_to(opened, folder):
    from textual.events import Key

    async with opened(folder, fenced(RIGHT)) as user:
        for key in [*"a9->18", "enter", *"a8->16", "enter"]:
            user.app.post_message(Key(key, key if len(key) == 1 else None))
        async with asyncio.timeout(30):
            await user.sees("8  → 16")
        assert [case.args for case in user.state.task.cases[3:]] == [(9,), (8,)]
