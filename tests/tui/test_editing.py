import sys

import pytest

from kit import CASES, RIGHT, SQUARE, WRONG, make_task


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Sets $EDITOR to a program that replaces one text by another, and notes its environment."""

    def use(old, new):
        script = tmp_path / "my editor.py"
        script.write_text(
            f"import os, sys\ntext = open(sys.argv[1]).read()\n"
            f"open(sys.argv[1], 'w').write(text.replace({old!r}, {new!r}))\n"
            f"open({str(tmp_path / 'environment')!r}, 'w').write(str(os.environ))"
        )
        monkeypatch.setenv("EDITOR", f"{sys.executable} '{script}'")

    return use


async def test_pasted_lines_and_doctests_are_all_added_and_one_undo_takes_them_back(opened, folder):
    async with opened(folder) as user:
        await user.type("double(5) -> 10\n>>> double(6)\n12\ndouble(-2) -> raises ValueError\n")
        await user.sees("✓ 3 cases")
        await user.press("enter")
        assert [case.args for case in user.state.task.cases[3:]] == [(5,), (6,), (-2,)]
        assert (folder / "cases.yaml").read_text().startswith(CASES)
        await user.press("z")
    assert (folder / "cases.yaml").read_text() == CASES


async def test_invalid_text_is_checked_as_it_is_typed_and_kept_for_another_try(opened, folder):
    async with opened(folder) as user:
        await user.press("a")
        await user.type("double(1, 2) -> 3")
        await user.sees("double takes 1 argument")
        await user.press("enter escape")
        assert (folder / "cases.yaml").read_text() == CASES
        await user.press("a")
        assert "double(1, 2) -> 3" in user.text
        await user.press("ctrl+r")
        assert "double(1, 2) -> 3" not in user.text


async def test_a_case_is_edited_cloned_and_deleted_within_its_own_lines(opened, folder):
    cases = folder / "cases.yaml"
    async with opened(folder) as user:
        await user.press("j e down down end backspace 7 ctrl+s")
        assert cases.read_text() == CASES.replace("output: 6", "output: 7")
        await user.press("c enter")
        assert "such a case already" in user.text
        await user.press("backspace 8 enter")
        assert [case.output for case in user.state.task.cases] == [4, 7, 8, None]
        await user.press("x")
        assert [case.output for case in user.state.task.cases] == [4, 7, None]
        await user.press("z z z")
    assert cases.read_text() == CASES


async def test_the_spec_is_edited_in_any_language_and_merged_with_a_save_made_meanwhile(opened, folder):
    async with opened(folder) as user:
        await user.press("1 e")
        await user.type("负数报错。")
        (folder / "spec.md").write_text("Title\n" + (folder / "spec.md").read_text())
        await user.press("ctrl+s")
    assert (folder / "spec.md").read_text() == "Title\nDouble a number that is not negative.\n负数报错。\n"


async def test_the_users_editor_edits_the_code_and_gets_no_key(opened, tmp_path, editor, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    editor(SQUARE, RIGHT)
    async with opened(folder := make_task(tmp_path / "task", maths_py=SQUARE)) as user:
        await user.press("space 3 E")
        assert "GREEN" in user.text
        await user.press("z")
    assert (folder / "maths.py").read_text() == SQUARE
    assert "sk-secret" not in (tmp_path / "environment").read_text()


async def test_a_mistake_made_in_the_users_editor_comes_back_in_the_dialog(opened, folder, editor):
    editor("output: 4", "ouput: 4")
    async with opened(folder) as user:
        await user.press("E")
        assert "Did you mean 'output'" in user.text
        editor("ouput: 4", "output: 5")
        await user.press("ctrl+o ctrl+s")
    assert (folder / "cases.yaml").read_text() == CASES.replace("output: 4", "output: 5")


async def test_an_editor_that_is_not_there_gets_a_message(opened, folder, monkeypatch):
    monkeypatch.setenv("EDITOR", "no-such-editor")
    async with opened(folder) as user:
        await user.press("E")
        assert "cannot find the editor" in user.text


async def test_the_next_request_is_shown_and_changed_once_or_for_the_task(opened, folder):
    async with opened(folder, WRONG, size=(100, 40)) as user:
        await user.press("space f")
        await user.type("add n to n")
        await user.press("enter p")
        assert "Hint: add n to n" in user.text
        await user.type("Only once. ")
        await user.press("ctrl+s space p ctrl+t")
        await user.type("{{nothing}}")
        await user.sees("unknown slot 'nothing'")
        await user.press("ctrl+z")
        await user.type("Always.\n\n")
        await user.press("ctrl+s space")
    first, second = (request.prompt for request in user.model.requests)
    assert (first.startswith("Only once. Complete"), first.endswith("Hint: add n to n")) == (True, True)
    assert (second.startswith("Always."), "add n" in second, (folder / "prompts/terse.md").exists()) == (
        True,
        False,
        True,
    )
