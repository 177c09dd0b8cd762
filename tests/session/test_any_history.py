"""Edits, outside saves, rounds, undo, redo and restarts, in any order."""

import asyncio
import shutil
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from kit import REFUSES, RIGHT, SQUARE, TWICE, WRONG, Scripted, check, fenced, make_task, open_session, rounds
from xpshifu.files.merge import Collision
from xpshifu.files.problem import Problem
from xpshifu.session import changes
from xpshifu.session.replay import Player
from xpshifu.state.records import newest_first
from xpshifu.task.case_edits import add_cases, remove_case

codes = st.sampled_from([WRONG, SQUARE, TWICE, REFUSES, RIGHT])


def essence(state):
    return (
        dict(state.task.files),
        state.head,
        state.status,
        state.spent,
        state.run and state.run.verdicts,
        [(each.parent, each.outcome, each.code, each.reply, each.run and each.run.verdicts) for each in state.rounds],
        [list(newest_first(stack)) for stack in (state.done, state.undone, state.log)],
    )


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = make_task(Path(tempfile.mkdtemp()), maths_py="# top\n\n\n" + WRONG)
        self.loop = asyncio.Runner()
        self.model = Scripted()
        self.session = open_session(self.folder, model=self.model)
        self.saved = []

    def teardown(self):
        self.loop.run(self.session.close())
        self.loop.close()
        shutil.rmtree(self.folder)

    def change(self, make):
        with suppress(Collision, Problem):
            self.session.change(make)

    def edit(self, after):
        before = {path: self.session.state.task.files.get(path) for path in after}
        self.change(lambda state: changes.edit(state, "an edit", before, after))

    def save_outside(self, name="maths.py"):
        self.saved.append((name, f"# saved {len(self.saved)}.\n"))
        (self.folder / name).write_text(self.saved[-1][1] + (self.folder / name).read_text())

    @rule(code=codes, meanwhile=st.booleans())
    def round(self, code, meanwhile):
        self.model.replies = [[self.save_outside] * meanwhile + [fenced(code)]]
        self.loop.run(rounds(self.session))

    @rule(name=st.sampled_from(["maths.py", "cases.yaml", "spec.md"]))
    def outside_save(self, name):
        self.save_outside(name)

    @rule(number=st.integers(0, 5), right=st.booleans())
    def add_case(self, number, right):
        self.edit(add_cases(self.session.state.task, f"double({number}) -> {2 * number + (not right)}"))

    @precondition(lambda self: len(self.session.state.task.cases) > 1)
    @rule()
    def delete_case(self):
        self.edit(remove_case(self.session.state.task, -1 % len(self.session.state.task.cases)))

    @rule(redo=st.booleans())
    def undo_or_redo(self, redo):
        self.change(partial(changes.undo, redo=redo))

    @precondition(lambda self: self.session.state.done)
    @rule()
    def undo_and_redo_change_nothing(self):
        before = self.session.folder.read(), self.session.state.head
        with suppress(Collision):
            self.session.change(changes.undo)
            self.session.change(partial(changes.undo, redo=True))
        assert (self.session.folder.read(), self.session.state.head) == before

    @rule()
    def keep(self):
        self.change(changes.keep)

    @rule(number=st.integers(0, 9))
    def go_back(self, number):
        self.change(lambda state: changes.roll_back(state, number % (len(state.rounds) + 1)))

    @rule()
    def restart(self):
        self.loop.run(self.session.close())
        self.session = open_session(self.folder, model=self.model)

    @invariant()
    def replay_ends_in_the_live_state_and_no_save_is_lost(self):
        self.session.refresh()
        state = self.session.state
        player = Player(self.session.journal.path)
        player.seek(1)
        assert essence(player.state) == essence(state)
        assert state.task.files == self.session.folder.read()[0]
        assert all(line in state.task.files[name] for name, line in self.saved)
        if state.status == "green":
            assert self.loop.run(check(self.session)).status == "green"


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=30, stateful_step_count=25)
