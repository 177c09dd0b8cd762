import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from kit import RIGHT, SQUARE, TWICE, make_task
from xpshifu.files.problem import Problem
from xpshifu.tui.actions import ACTIONS, Keymap
from xpshifu.tui.keys_page import page
from xpshifu.tui.rows import plain, wrapped
from xpshifu.user.config import config_path

ODD = "[/x] list[int] [b]$a \x1b[2J"
SHOWN = ODD.replace("\x1b", "\\x1b")


async def test_markup_and_escape_codes_are_shown_literally_everywhere(opened, tmp_path):
    cases = f"- {{name: {json.dumps(ODD)}, input: [{json.dumps(ODD)}], output: 1}}\n"
    folder = make_task(tmp_path / "[b]x\x1b[", spec_md=ODD, cases_yaml=cases)
    async with opened(folder, "def double(n):\n    print(n)\n    raise KeyError(n)  # [/x]\n", size=(220, 60)) as user:
        await user.press("space space")
        assert user.text.count(SHOWN) >= 6  # spec, name, input, call, output, hint line
        assert "[b]x\\x1b[" in user.rows[0]
        for keys in ("t", "e", "1 e", "2 c", "p", "o", "O", "W", "[", "x"):
            await user.press(keys)
            assert "\x1b" not in user.text
            await user.press("escape")
        assert f'deleted "{SHOWN[:12]}' in user.text
        user.app.say(ODD * 20)
        assert SHOWN in user.text


@pytest.mark.parametrize("size", [(80, 24), (200, 60), (50, 30)])
async def test_chinese_text_keeps_every_column_aligned(opened, tmp_path, size):
    cases = "".join(f'- {{name: {"名字" * n}, input: "{"好" * n}a", output: "{"字" * (9 - n)}"}}\n' for n in (1, 4, 8))
    folder = make_task(
        tmp_path / "任务",
        spec_md="把数字加倍，负数报错。" * 5,
        cases_yaml=cases,
        maths_py="def double(n):\n    return '" + "长" * 70 + "'\n",
    )
    async with opened(folder, size=size) as user:
        await user.press("space")
        assert {cell_len(row) for row in user.rows} == {size[0]}
        assert all(row[-1] in "│╮╯" for row in user.rows[1:-2])
        assert len({cell_len(row.partition("→")[0]) for row in user.rows if "→" in row}) == 1
        assert "\n".join(user.rows).count("长") >= 70


@given(st.text("ab 好，\n\t\x1b", max_size=60), st.integers(10, 30))
def test_wrapping_fits_the_width_and_drops_nothing(text, width):
    rows = [plain(row) for row in wrapped(text, width, lead="· ")]
    assert max(map(cell_len, rows)) <= width
    assert "".join("".join(rows).split()) == "·" + "".join(text.replace("\x1b", "\\x1b").split())


async def test_the_panes_follow_a_resize_and_zoom(opened, folder):
    async with opened(folder) as user:

        def places():
            return [pane.region.offset for pane in user.app.stage.panes]

        await user.pilot.resize_terminal(200, 60)
        await user.settle()
        assert len({place.x for place in places()}) == 3
        await user.pilot.resize_terminal(60, 30)
        await user.settle()
        assert len({place.x for place in places()}) == 1
        for keys, name in (("3 +", "3 Code"), ("1", "1 Spec")):
            await user.press(keys)
            assert (user.app.stage.pane.region.size, name in user.text, "4 Log" in user.text) == ((60, 27), True, False)
        await user.press("escape")
        assert "4 Log" in user.text


async def test_search_and_copy_reach_past_what_is_on_screen(opened, tmp_path):
    cases = "".join(f"- {{input: {n}, output: {2 * n}}}\n" for n in range(500))
    async with opened(
        make_task(tmp_path, cases_yaml=cases, maths_py=RIGHT + "# filler\n" * 300 + "NEEDLE = 1\n")
    ) as user:
        await user.press("/ 8 8 8 enter y")
        assert user.app.clipboard == "double(444) -> 888"
        await user.press("3 / n e e d l e enter y")
        assert ("NEEDLE = 1" in user.text, user.app.clipboard.startswith(RIGHT)) == (True, True)


async def test_the_mouse_focuses_selects_and_works_the_timeline_and_the_key_line(opened, folder):
    async with opened(folder, SQUARE, TWICE) as user:
        for _ in range(3):
            await user.pilot.click("#keys", offset=(3, 0))
            await user.settle()
        await user.pilot.click("#cases", offset=(5, 2))
        assert user.app.stage.cases.case.name == "three"
        await user.pilot.click("#code")
        await user.pilot.click("#next", offset=(1, 0))
        await user.settle()
        assert (user.app.focused.id, "round 1, kept" in user.text) == ("code", True)


async def test_a_nested_value_is_spread_out_with_each_difference_by_its_path(opened, tmp_path):
    wanted = [
        {"steps": 20, "prompt": f"a cat,\n{kind},\n(smile:1.5),\n", "batch_size": 1}
        for kind in ("Abyssinian", "in boots")
    ]
    got = [wanted[0], {"steps": 10, "prompt": wanted[1]["prompt"]}]
    folder = make_task(
        tmp_path, cases_yaml=json.dumps([{"input": 1, "output": wanted}]), maths_py=f"def double(n): return {got}"
    )
    async with opened(folder, size=(80, 60)) as user:
        await user.press("space 4 +")
        for told in (
            '[1]["steps"] should be 20, is 10',
            '[1]["batch_size"] lacks 1',
            '−     "steps": 20,',
            '+     "steps": 10,',
            '  "in boots,\\n"',
        ):
            assert told in user.text


async def test_every_action_has_a_plain_key_a_flow_and_a_place_in_the_palette_and_the_help(opened, folder):
    async with opened(folder, size=(200, 60)) as user:
        for name, action in ACTIONS.items():
            assert callable(user.app.flow_of(name))
            assert "ctrl" not in action.keys
        await user.press("?")
        top = user.text
        await user.press("G")
        assert all(action.help[:40] in top + user.text for action in ACTIONS.values() if "task" in action.modes)
        await user.press("escape : r u n enter")
        assert "RED 0/3" in user.text


def test_the_keys_page_is_the_table_of_actions():
    assert (Path(__file__).parents[2] / "docs/keys.md").read_text() == page(), "run `make docs`"


async def test_keys_are_remapped_in_the_config_and_the_screen_says_the_new_ones(opened, folder):
    config_path().write_text("keys:\n  step: n\n  go: f5 G\n")
    async with opened(folder, RIGHT) as user:
        await user.press("space")
        assert ("next: n runs" in user.text, "f5 go" in user.text) == (True, True)
        await user.press("G")
        assert "GREEN" in user.text


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"steps": "n"}, "Did you mean 'step'"), ({"go": "contol+g"}, "not a key"), ({"go": "n", "run": "n"}, "both")],
)
def test_a_mistake_in_the_remapping_is_named(keys, message):
    with pytest.raises(Problem, match=message):
        Keymap(keys)


def test_an_input_methods_full_width_keys_work():
    assert Keymap({}).action("task", "fullwidth_question_mark", "？").name == "help"
