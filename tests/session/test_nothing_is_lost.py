import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from kit import CASES, REFUSES, RIGHT, SQUARE, TWICE, WRONG, check, fenced, make_task, open_session, rounds, to_green
from xpshifu.files.merge import Collision
from xpshifu.files.problem import Problem
from xpshifu.session import changes
from xpshifu.session.logs import fold_log, logs_of

redo = partial(changes.undo, redo=True)
HEADER, FOOTER = "# Mine.\nRATE = 1\n\n\n", "\n\ndef other():\n    return 1\n"


def edit(session, path, text):
    before = {path: session.state.task.files.get(path)}
    session.change(lambda state: changes.edit(state, "an edit", before, {path: text}))


def back_to(session, number, **options):
    session.change(lambda state: changes.roll_back(state, number, **options))


async def test_rounds_and_edits_are_undone_and_redone_across_restarts(sessions, folder):
    code = folder / "maths.py"
    session = sessions(folder, SQUARE, WRONG, TWICE)
    await rounds(session, 3)
    edit(session, "spec.md", "Changed.")
    seen = []
    for change in [changes.undo] * 4 + [redo] * 4:
        await session.close()
        (session := sessions(folder)).change(change)
        seen.append(
            (session.state.head, code.read_text() if code.exists() else None, session.state.task.spec == "Changed.")
        )
    undone = [(3, TWICE, False), (2, SQUARE, False), (1, SQUARE, False), (0, None, False)]
    assert seen == [*undone, *undone[-2::-1], (3, TWICE, True)]
    assert len(logs_of(folder)) == 1


async def test_an_old_green_is_not_believed_after_a_restart(sessions, folder):
    assert (await to_green(session := sessions(folder, RIGHT))).status == "green"
    await session.close()
    assert (sessions(folder).state.status, logs_of(folder)) == ("unrun", [session.journal.path])


async def test_undo_reverses_its_own_change_only(sessions, tmp_path):
    code = make_task(tmp_path, maths_py=HEADER + SQUARE) / "maths.py"
    await rounds(session := sessions(tmp_path, TWICE))
    code.write_text(code.read_text() + FOOTER)
    session.change(changes.undo)
    assert code.read_text() == HEADER + SQUARE + FOOTER


async def test_undo_asks_where_it_collides_and_even_winning_loses_nothing(sessions, tmp_path):
    code = make_task(tmp_path, maths_py=SQUARE) / "maths.py"
    await rounds(session := sessions(tmp_path, TWICE))
    code.write_text(WRONG)
    with pytest.raises(Collision, match=r"maths\.py"):
        session.change(changes.undo)
    assert code.read_text() == WRONG
    session.change(partial(changes.undo, force=True))
    assert code.read_text() == SQUARE
    session.change(redo)
    assert code.read_text() == WRONG


async def test_a_save_during_the_reply_stays_and_the_attempt_goes_on_top(sessions, tmp_path):
    code = make_task(tmp_path, maths_py=HEADER + SQUARE) / "maths.py"
    state = await rounds(sessions(tmp_path, [lambda: code.write_text(HEADER + SQUARE + FOOTER), fenced(RIGHT)]))
    assert (code.read_text(), state.status) == (HEADER + RIGHT + FOOTER, "green")


async def test_a_save_of_the_entry_itself_stays_and_the_attempt_is_offered(sessions, tmp_path):
    code = make_task(tmp_path, maths_py=SQUARE) / "maths.py"
    state = await rounds(session := sessions(tmp_path, [lambda: code.write_text(TWICE), fenced(RIGHT)]))
    assert (code.read_text(), state.status, state.candidate[1]) == (TWICE, "red", RIGHT)
    with pytest.raises(Collision):
        session.change(changes.keep)


async def test_a_case_added_during_the_reply_counts(sessions, tmp_path):
    cases = make_task(tmp_path, maths_py=SQUARE) / "cases.yaml"
    await rounds(sessions(tmp_path, [lambda: cases.write_text(CASES + "- {input: 5, output: 25}\n"), fenced(RIGHT)]))
    assert (tmp_path / "maths.py").read_text() == SQUARE


async def test_a_mistake_saved_during_the_reply_loses_neither_it_nor_the_attempt(sessions, folder):
    session = sessions(folder, [lambda: (folder / "maths.py").write_text("def ("), fenced(RIGHT)])
    with pytest.raises(Problem, match="not valid Python"):
        await rounds(session)
    assert ((folder / "maths.py").read_text(), session.state.rounds[0].code) == ("def (", RIGHT)


async def test_a_save_between_the_verdict_and_the_write_stays(sessions, folder):
    session = sessions(folder, RIGHT)
    session.listeners.append(lambda event: type(event).__name__ == "Kept" and (folder / "maths.py").write_text(SQUARE))
    state = await rounds(session)
    assert ((folder / "maths.py").read_text(), state.rounds[0].outcome, state.status) == (SQUARE, "candidate", "red")


async def test_going_back_keeps_todays_cases_and_others_edits_and_going_on_branches(sessions, tmp_path):
    code = make_task(tmp_path, maths_py=HEADER + WRONG) / "maths.py"
    await rounds(session := sessions(tmp_path, SQUARE, TWICE, REFUSES, RIGHT))
    code.write_text(code.read_text().replace("RATE = 1", "RATE = 2"))
    await rounds(session, 2)
    edit(session, "cases.yaml", CASES + "- {input: 0, output: 0}\n")
    back_to(session, 1)
    assert (code.read_text(), len(session.state.task.cases)) == (HEADER.replace("1", "2") + SQUARE, 4)
    state = await rounds(session)
    assert [each.parent for each in state.rounds] == [0, 1, 2, 1]
    back_to(session, 3)
    assert code.read_text().endswith(TWICE)


async def test_going_back_can_restore_the_spec_cases_and_prompts_too(sessions, folder):
    await rounds(session := sessions(folder, SQUARE, TWICE))
    then = dict(session.state.task.files)
    for path, text in {"spec.md": "New.", "cases.yaml": CASES + "# more\n", "prompts/system.md": "Be brief."}.items():
        edit(session, path, text)
    now = dict((await rounds(session)).task.files)
    back_to(session, 1, everything=True)
    assert session.folder.read()[0] == then
    session.change(changes.undo)
    assert session.folder.read()[0] == now


async def test_going_back_refuses_where_the_task_named_other_files(sessions, folder):
    await rounds(session := sessions(folder, SQUARE))
    make_task(folder, more_yaml=CASES, xpshifu_yaml="target: maths.py\nentry: double\ncases: more.yaml\n")
    with pytest.raises(Problem, match="named other files"):
        back_to(session, 0, everything=True)
    assert (folder / "more.yaml").read_text() == CASES


async def test_a_candidate_that_an_edit_has_made_nonsense_of_collides(sessions, tmp_path):
    mine = "def double(n: int) -> int:\n    if n > 5:\n        n = 5\n    n += 0\n    return n\n"
    session = sessions(make_task(tmp_path, maths_py=mine), mine.replace("    n += 0", "    else:\n        n += 1"))
    await rounds(session)
    (tmp_path / "maths.py").write_text(mine.replace("if n > 5:\n        n = 5", "n = min(n, 5)"))
    assert (await check(session)).status == "red"
    with pytest.raises(Collision):
        session.change(changes.keep)


async def test_files_are_written_back_as_they_were_saved(sessions, tmp_path):
    folder = make_task(tmp_path / "我的 任务")
    (folder / "maths.py").write_bytes(("# coding: gbk\n# 加倍\n" + SQUARE).replace("\n", "\r\n").encode("gbk"))
    (folder / "cases.yaml").write_bytes(CASES.rstrip().encode("utf-16"))
    assert (await to_green(sessions(folder, RIGHT))).status == "green"
    assert (folder / "maths.py").read_bytes() == ("# coding: gbk\n# 加倍\n" + RIGHT).replace("\n", "\r\n").encode("gbk")


async def test_a_second_instance_is_refused_and_the_first_goes_on(sessions, folder):
    first = sessions(folder, RIGHT)
    with pytest.raises(Problem, match="another xpshifu has this task open"):
        open_session(folder)
    assert (await to_green(first)).status == fold_log(first.journal.path)[0].status == "green"


async def test_the_logs_are_private_and_ignore_themselves_in_git(sessions, folder):
    session = sessions(folder)
    assert [path.stat().st_mode & 0o077 for path in (session.journal.path, folder / ".xpshifu")] == [0, 0]
    assert (folder / ".xpshifu/.gitignore").read_text() == "*\n"


async def test_a_damaged_log_opens_up_to_the_damage_says_so_and_is_left_alone(sessions, folder):
    await rounds(session := sessions(folder, SQUARE, TWICE), 2)
    await session.close()
    log = session.journal.path
    before, _, after = log.read_bytes().rpartition(b'"Asked"')
    log.write_bytes(damaged := before + b"\0\0" + after)
    reopened = sessions(folder, RIGHT)
    assert (len(reopened.state.rounds), f"damaged at line {len(before.splitlines())}" in reopened.damage) == (1, True)
    assert (await to_green(reopened)).status == fold_log(reopened.journal.path)[0].status == "green"
    assert log.read_bytes() == damaged


@pytest.mark.parametrize("failing", ["pwrite", "fsync"], ids=["the log", "the target"])
async def test_a_full_disk_gives_a_message_and_the_session_goes_on_after_it(sessions, tmp_path, monkeypatch, failing):
    code = make_task(tmp_path, maths_py=SQUARE) / "maths.py"
    real = getattr(os, failing)

    def full(file, *rest):
        if failing == "pwrite" or "maths.py" in os.readlink(f"/proc/self/fd/{file}"):
            raise OSError(28, "No space left on device")
        return real(file, *rest)

    session = sessions(tmp_path, [lambda: monkeypatch.setattr(os, failing, full), fenced(RIGHT)], RIGHT)
    with pytest.raises(Problem, match="No space left on device"):
        await rounds(session)
    assert (code.read_text(), session.state.status, list(tmp_path.glob(".maths*"))) == (SQUARE, "red", [])
    monkeypatch.setattr(os, failing, real)
    assert (await to_green(session)).status == fold_log(session.journal.path)[0].status == "green"


async def test_the_log_grows_with_what_changed_and_not_with_rounds_times_cases(sessions, tmp_path):
    cases = "".join(f"- {{input: {n}, output: {2 * n}}}\n" for n in range(100))
    replies = [f"def double(n):\n    return 2 * n if 0 < n != {skip} else 1\n" for skip in range(1, 5)]
    await rounds(session := sessions(make_task(tmp_path, cases_yaml=cases), *replies))
    size = session.journal.path.stat().st_size
    await check(session)
    await rounds(session, 3)
    assert session.journal.path.stat().st_size - size < 3 * 2500


def test_kill_9_at_200_moments_loses_no_finished_round_and_tears_no_file(tmp_path):
    script = Path(__file__).with_name("kill_at_random.py")
    environment = os.environ | {"PYTHONPATH": str(script.parent.parent), "TMPDIR": str(tmp_path)}
    halves = [
        subprocess.Popen(
            [sys.executable, script, tmp_path / str(seed), str(seed), "100"], env=environment, stdout=subprocess.PIPE
        )
        for seed in (1, 2)
    ]
    assert [(half.communicate()[0], half.returncode) for half in halves] == [(b"100 killed and checked\n", 0)] * 2
