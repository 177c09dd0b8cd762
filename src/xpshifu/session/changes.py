"""The Shifu's own changes, each merged with whatever else has happened to the files since.

Where the two collide, `Collision` is raised, and `force` is the Shifu's answer that theirs should win.
"""

from collections.abc import Mapping

from xpshifu.files.merge import Collision, merge
from xpshifu.files.problem import Problem
from xpshifu.files.text import ended
from xpshifu.languages import language_of
from xpshifu.state.file_events import Edited, Kept, RolledBack, Texts, Undone, as_texts
from xpshifu.state.progress import is_better
from xpshifu.state.records import Round, Snapshot
from xpshifu.state.state import State
from xpshifu.task.settings import SETTINGS
from xpshifu.task.task import MANIFEST

Changes = Mapping[str, str | None]


def edit(state: State, label: str, before: Changes, after: Changes, *, force: bool = False) -> Edited:
    whole = {path: None if text is None else ended(text) for path, text in after.items()}
    return Edited(_merged(state, before, whole, force), label)


def undo(state: State, *, redo: bool = False, force: bool = False) -> Undone:
    stack = state.undone if redo else state.done
    if stack is None:
        raise Problem(f"nothing to {'redo' if redo else 'undo'}")
    return Undone(_merged(state, stack.top.after, stack.top.before, force), redo)


def keep(state: State, *, force: bool = False) -> Kept:
    if state.candidate is None:
        raise Problem("there is no candidate to keep")
    attempt = state.candidate[0]
    task = attempt.snapshot.task
    target = task.settings.target
    return Kept(_merged(state, {target: task.source}, {target: attempt.code}, force), attempt.number, later=True)


def candidate_is_better(state: State) -> bool:
    """A change to the cases can make it so. One that collides with an edit is never kept unasked."""
    run = state.runs.get(state.candidate[1]) if state.candidate else None
    try:
        return bool(run and state.run and is_better(state.run, run) and keep(state).files)
    except Collision:
        return False


def roll_back(state: State, number: int, *, everything: bool = False, force: bool = False) -> RolledBack:
    """Make a round the head again, with the code kept then; with `everything`, its spec, cases and prompts too."""
    now, then = state.task, files_after(state, number).task
    now.require_sound()
    target = now.settings.target
    if number and state.round(number).outcome == "stopped":
        number = state.round(number).parent
    leaving, arriving = list(state.ancestry()), list(state.ancestry(number))
    shared = set(leaving) & set(arriving)
    leaving, arriving = _kept(leaving, shared), _kept(arriving, shared)
    targets = {then.settings.target, *(each.snapshot.task.settings.target for each in (*leaving, *arriving))}
    if targets != {target} or (everything and then.settings.cases != now.settings.cases):
        raise Problem("xpshifu.yaml named other files then. To get them, replay the session and continue from there")
    # Taking back and putting in the rounds one by one leaves the edits that others made between them.
    source = now.source
    try:
        for each in leaving:
            source = merge(each.code, each.snapshot.task.source, source)
        for each in reversed(arriving):
            source = merge(each.snapshot.task.source, each.code, source)
        if source and not language_of(now).parses(source):
            raise Collision
    except Collision:
        if not force:
            raise Collision(target) from None
        source = then.source
    wanted = {target: source}
    if everything:
        others = {SETTINGS, target, *now.settings.context, *then.settings.context}
        paths = (path for path in (*now.files, *then.files) if path not in others and not path.endswith(MANIFEST))
        wanted |= {path: then.files.get(path) for path in paths}
    return RolledBack(
        as_texts({path: text for path, text in wanted.items() if text != now.files.get(path)}), number, everything
    )


def files_after(state: State, number: int) -> Snapshot:
    """The task's files as a round left them; for 0, as the first round found them."""
    if not number:
        return state.rounds[0].snapshot if state.rounds else state.snapshot
    chosen = state.round(number)
    if chosen.outcome != "kept":
        return chosen.snapshot
    return Snapshot(chosen.snapshot.with_changes({chosen.snapshot.task.settings.target: chosen.code}))


def _kept(rounds: list[Round], shared: set[Round]) -> list[Round]:
    return [each for each in rounds if each.outcome == "kept" and each not in shared]


def _merged(state: State, before: Changes, after: Changes, force: bool) -> Texts:
    merged: dict[str, str | None] = {}
    for path, text in after.items():
        now = state.snapshot.files.get(path)
        try:
            merged[path] = merge(before.get(path), text, now)
            if merged[path] not in (text, now) and _spoils(state, path, merged[path]):
                raise Collision
        except Collision:
            if not force:
                raise Collision(path) from None
            merged[path] = text
        if merged[path] == now:
            del merged[path]
    return as_texts(merged)


def _spoils(state: State, path: str, text: str | None) -> bool:
    """Two edits to different lines can still make nonsense together."""
    return not state.task.faults and bool(Snapshot(state.snapshot.with_changes({path: text})).task.faults)
