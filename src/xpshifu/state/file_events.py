"""Events that change the task's files: edits from outside, our own, and undo."""

from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from xpshifu.files.problem import Problem, count
from xpshifu.journal.texts import Text
from xpshifu.state.records import Snapshot, Stack, Undoable
from xpshifu.state.state import Event, State
from xpshifu.task.settings import parse_settings
from xpshifu.task.task import PROMPTS, SPEC, Fault, settings_text

Texts = dict[str, Text | None]


def as_texts(changes: Mapping[str, str | None]) -> Texts:
    return {path: None if text is None else Text(text) for path, text in changes.items()}


def _with_files(state: State, changes: Mapping[str, str | None], faults: tuple[Fault, ...]) -> State:
    if not changes and faults == state.snapshot.faults:
        return state
    # Runs are looked up by the code's text, so a new target leaves them true.
    harmless = {SPEC}
    with suppress(Problem):
        harmless.add(parse_settings(settings_text(state.snapshot.files)).target)
    state = state.but(snapshot=Snapshot(state.snapshot.with_changes(changes), faults))
    return (
        state if all(path in harmless or path.startswith(f"{PROMPTS}/") for path in changes) else state.without_runs()
    )


class FilesSeen(Event, frozen=True):
    """The disk differs from what we knew: the first reading, or someone else's edit."""

    files: Texts
    faults: tuple[Fault, ...] = ()

    def apply(self, state: State) -> State:
        after = _with_files(state, self.files, self.faults).but(pending=None)
        if not state.snapshot.files or not self.files:
            return after
        names = ", ".join(self.files) if len(self.files) <= 3 else count(len(self.files), "file")
        return after.noting(f"{names} changed on disk")


class Change(Event, frozen=True):
    """A change of ours to files. It is logged first, and takes effect once `Written` follows."""

    files: Texts

    def apply(self, state: State) -> State:
        self.effect(state)  # so that a log which could not go on from here is damaged here
        return state.but(pending=self)

    def effect(self, state: State) -> State:
        raise NotImplementedError

    def _carried_out(self, state: State, label: str, head: int, keeps: int = 0) -> tuple[State, Undoable]:
        before = {path: state.snapshot.files.get(path) for path in self.files}
        after = _with_files(state, self.files, state.snapshot.faults).but(head=head)
        return after, Undoable(label, before, self.files, state.head, keeps)

    def _pushed(self, state: State, label: str, head: int, keeps: int = 0) -> State:
        after, entry = self._carried_out(state, label, head, keeps)
        return after.but(done=Stack(entry, state.done), undone=None)


class Written(Event, frozen=True):
    def apply(self, state: State) -> State:
        if not isinstance(state.pending, Change):
            raise ValueError("nothing was being written")
        return state.pending.effect(state).but(pending=None)


class Edited(Change, frozen=True):
    label: str

    def effect(self, state: State) -> State:
        return self._pushed(state, self.label, state.head).noting(self.label)


class Kept(Change, frozen=True):
    """A round's attempt becomes the kept code. Unless that came `later` than the round, it is undone with it."""

    round: int
    later: bool = False

    def effect(self, state: State) -> State:
        run = state.round(self.round).run
        state = state.with_round(self.round, outcome="kept")
        if self.later:
            return self._pushed(state, f"keeping round {self.round}", state.head, self.round).noting(
                f"kept the candidate of round {self.round}"
            )
        if not state.done:
            raise ValueError("no round was judged")
        judged = state.done
        kept_runs = (*state.kept_runs[-3:], run) if run else ()
        before = state.but(head=judged.top.head_before, done=judged.below, kept_runs=kept_runs)
        return self._pushed(before, judged.top.label, self.round)


class RolledBack(Change, frozen=True):
    round: int
    everything: bool = False

    def effect(self, state: State) -> State:
        label = f"going back to {f'round {state.round(self.round).number}' if self.round else 'the start'}"
        label += ", with its spec, cases and prompts" * self.everything
        return self._pushed(state, label, self.round).but(kept_runs=()).noting(label.replace("going", "went"))


class Undone(Change, frozen=True):
    """Reverses the top of one stack and puts that reversal on the other, so redo is undo of undo."""

    redo: bool = False

    def effect(self, state: State) -> State:
        source, destination = (state.undone, state.done) if self.redo else (state.done, state.undone)
        if source is None:
            raise ValueError("there was nothing to reverse")
        entry = source.top
        after, reversal = self._carried_out(state, entry.label, entry.head_before, entry.keeps)
        if entry.part is not None:
            after, reversal = after.with_part(entry.part), replace(reversal, part=state.part(type(entry.part)))
        if entry.keeps:
            after = after.with_round(entry.keeps, outcome="kept" if self.redo else "candidate")
        stacks = (source.below, Stack(reversal, destination))
        done, undone = reversed(stacks) if self.redo else stacks
        return after.but(done=done, undone=undone, kept_runs=()).noting(
            f"{'redid' if self.redo else 'undid'}: {entry.label}"
        )
