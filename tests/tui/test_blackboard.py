from kit import RIGHT, TWICE, forever

PLAN = "1. Take list[int] [/x] as it is."


async def test_space_steps_one_role_and_the_next_reads_what_the_shifu_edited(opened, folder):
    async with opened(folder, PLAN, TWICE, "Verdict: PASS", RIGHT, ["Let me see", forever]) as user:
        await user.press("M j j enter space")
        assert ("5 Blackboard  classic" in user.text, "space has the analyst plan" in user.text) == (True, True)
        await user.press("space")
        assert (PLAN in user.text, len(user.model.requests)) == (True, 1)
        await user.press("A")
        await user.type("Mind the sign. ")
        await user.press("ctrl+s")
        assert "edited by you" in user.text
        await user.press("space space")
        assert ("Mind the sign." in user.model.requests[1].prompt, "finds nothing" in user.text) == (True, True)
        await user.press("5 e enter")
        await user.type("Refuse -1.")
        await user.press("ctrl+s z")
        assert "Refuse -1." not in user.text
        await user.press("Z space")
        assert ("Refuse -1." in user.model.requests[3].prompt, "GREEN 3/3" in user.text) == (True, True)
        await user.press("space", wait=False)
        await user.sees("Let me see")
        await user.press("escape 4")
        assert ("4 Log" in user.text, "5 Blackboard" in user.text) == (True, False)


async def test_a_team_file_is_read_again_at_each_step_and_its_mistake_is_shown(opened, folder):
    (folder / "team.yaml").write_text("order: [analyst, coder]\n")
    async with opened(folder, RIGHT) as user:
        await user.press("M G enter")
        (folder / "team.yaml").write_text("order: [analyst]\n")
        await user.press("g")
        assert "team.yaml:1: the team has no coder" in user.text
        (folder / "team.yaml").write_text("order: [coder]\n")
        await user.press("g 5 M home enter")
        assert (user.state.status, user.state.spent.calls, "Blackboard" in user.text) == ("green", 1, False)
