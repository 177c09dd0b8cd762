from kit import PLAN, RIGHT, make_task, plan, planned


async def test_space_drafts_and_each_draft_is_accepted_edited_or_rejected_with_one_key(opened, tmp_path):
    cases = [*PLAN, planned("odd", "normal", "double(7)", "15"), planned("huge", "normal", "double(99)", "0")]
    async with opened(make_task(tmp_path, cases_yaml=None), plan(cases)) as user:
        await user.press("space space")
        assert ("Which is right?  5 to go" in user.text, "42   (the model)" in user.text) == (True, True)
        await user.press("enter x 1 e backspace 4 enter ! enter")
        found = [(case.name, case.expectation()) for case in user.state.task.cases]
        assert found == [
            ("usual", "42"),
            ("below zero", "raises ValueError"),
            ("odd", "14"),
            ("huge", "raises ValueError"),
        ]
        assert "runs the cases on a stub" in user.text


async def test_a_saved_plan_opens_in_the_same_screen_with_no_call(opened, tmp_path):
    async with opened(make_task(tmp_path, **{"test-plan_json": plan()})) as user:
        await user.press("d G enter space")
        assert ("double(21)" in user.text, user.model.requests) == (True, [])


async def test_space_probes_a_green_and_the_screen_shows_mutants_unrun_lines_and_the_question(opened, tmp_path):
    async with opened(make_task(tmp_path, maths_py=RIGHT, cases_yaml="- {input: 2, output: 4}\n"), "Nothing.") as user:
        await user.press("space space")
        assert ("mutants " in user.rows[0], "3!        raise" in user.text, "no case runs it" in user.text) == (
            True,
        ) * 3
        await user.press("space enter")
        assert (len(user.state.task.cases), "a mutant" in user.text) == (
            1,
            True,
        )  # with two on offer, enter picks neither
        await user.press("1 escape")
        assert (len(user.state.task.cases), "GREEN 2/2" in user.text) == (2, True)


async def test_a_refactoring_by_key_is_undone_like_any_round(opened, tmp_path):
    async with opened(make_task(tmp_path, maths_py=RIGHT), RIGHT.replace("n * 2", "n + n")) as user:
        await user.press("R")
        assert "only green code" in user.text
        await user.press("space R enter")
        assert "n + n" in (tmp_path / "maths.py").read_text()
        await user.press("z")
    assert (tmp_path / "maths.py").read_text() == RIGHT


async def test_a_suspect_attempt_is_named_and_can_be_overruled(opened, tmp_path):
    table = "def double(n):\n    return {40: 700, 50: 900}[n]\n"
    async with opened(
        make_task(tmp_path, cases_yaml="- {input: 40, output: 700}\n- {input: 50, output: 900}\n"), table
    ) as user:
        await user.press("space space")
        assert ("suspect, not kept" in user.text, "GREEN" in user.text) == (True, False)
        await user.press("K j enter")
        assert ("GREEN" in user.text, "allow_lookup: true" in (tmp_path / "xpshifu.yaml").read_text()) == (True, True)


async def test_drafts_that_wait_are_pointed_to_without_labels_copied_from_the_prompt(opened, tmp_path):
    copied = [PLAN[0] | {"name": "even", "reason": "the usual"}, *PLAN[1:]]
    async with opened(make_task(tmp_path, cases_yaml=""), plan(copied), size=(120, 30)) as user:
        await user.press("space")
        assert "Press w to review 3 drafts" in user.text
        await user.press("w enter enter enter")
        assert [case.name for case in user.state.task.cases] == ["", "zero", "below zero"]


async def test_a_long_docstring_does_not_hide_the_body(opened, tmp_path):
    code = RIGHT.replace(":\n", ':\n    """Doubles.\n' + "\n    More.\n" * 20 + '    """\n', 1)
    async with opened(make_task(tmp_path, maths_py=code)) as user:
        assert "if n < 0:" in user.text and "return n * 2" in user.text
