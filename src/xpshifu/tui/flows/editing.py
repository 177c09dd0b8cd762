"""Editing the spec, the cases, the code and the settings."""

from collections.abc import Callable, Sequence

from xpshifu.files.problem import Problem, count
from xpshifu.languages import language_of, read_task
from xpshifu.session import changes
from xpshifu.state.records import Snapshot
from xpshifu.state.state import State
from xpshifu.task import case_edits
from xpshifu.task.case import Case
from xpshifu.task.case_edits import Changes
from xpshifu.task.settings import SETTINGS
from xpshifu.task.task import SPEC, Task, settings_text
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.editor import Subject
from xpshifu.tui.flows.saving import edit_text, make_change


async def edit(app: Shifu, *, outside: bool = False) -> None:
    stage, task = app.stage, _present(app).task
    if stage.pane is stage.spec:
        await edit_file(app, SPEC, outside=outside)
    elif stage.pane is stage.code:
        await _edit_code(app, outside)
    elif task.faults:
        await mend(app, outside=outside)
    elif stage.cases.case and stage.cases.case.command:
        await edit_file(app, SETTINGS, line=stage.cases.case.line, outside=outside)
    elif outside and not task.settings.cases_in_pairs:
        await edit_file(app, task.settings.cases, outside=True)
    elif stage.cases.case:
        await edit_case(app, stage.cases.case, outside=outside)
    else:
        await add(app)


async def settings(app: Shifu) -> None:
    await edit_file(app, SETTINGS, start=settings_text(_present(app).task.files))


async def mend(app: Shifu, *, outside: bool = False) -> None:
    state = _present(app)
    fault = state.task.faults[0]
    if fault in state.snapshot.faults and fault.file != SETTINGS:
        raise fault.problem()  # it could not even be read
    await edit_file(app, fault.file or SETTINGS, line=fault.line or 1, outside=outside)


async def edit_file(
    app: Shifu,
    path: str,
    *,
    start: str = "",
    line: int = 0,
    outside: bool = False,
    title: str = "",
    check: Callable[[str], object] = lambda text: None,
) -> None:
    """`start` is the text to begin with, if not the file's own."""

    def subject(base: Task) -> Subject:
        def checked(text: str) -> str:
            check(text)
            task = read_task({**base.files, path: text})
            for fault in task.faults:
                if fault.file == path:
                    raise fault.problem()
            return count(len(task.cases), "case") if path == task.settings.cases else ""

        advice = "What should the function do? Any language will do." * (path == SPEC)
        return Subject(title or f"Edit {path}", start or base.files.get(path, ""), path, checked, advice, line)

    async def save(base: Task, text: str) -> bool:
        return await _save(app, f"edited {path}", base, {path: text})

    await edit_text(app, path, _present(app).task, subject, save, outside=outside)


async def add(app: Shifu, start: str = "", after: Case | None = None) -> None:
    task = _present(app).task
    task.require_entry()

    def added(task: Task, typed: str) -> Changes:
        return case_edits.add_cases(task, typed, _index(task, after) if after else None)

    def subject(_: None) -> Subject:
        def check(typed: str) -> str:
            cases = _typed(app.workbench.state.task, typed, lambda task: added(task, typed))
            known = {case.key for case in app.workbench.state.task.cases}
            if all(case.key in known for case in cases):
                raise Problem("there is such a case already. Change its input or what it expects")
            calls = {case.arguments(): case for case in app.workbench.state.task.cases}
            again = next((calls[case.arguments()] for case in cases if case.arguments() in calls), None)
            return _summary(task, cases, whole=True) + (
                f"\n! {again.mention(task.settings.name)} makes the same call" if again else ""
            )

        entry, first = task.settings.name, next((case for case in task.calls if not case.raises), None)
        example = f"{first.call(entry, 24)} -> {first.expectation(24)}" if first else f'{entry}(1, "a") -> [1, 2]'
        owner, method = entry.partition(".")[::2]
        other = f"{entry}(…) -> {'throws Error' if task.is_script else 'raises ValueError'}"
        if language_of(task).kind(task) != "function":
            other = f"{owner}(…); first(…); {method or 'second'}(…) -> result  # steps on one object"
            example = example if first else f"{owner}(…).{method or 'method'}(…) -> result"
        advice = f"{example}  # a name, if you like\n{other}\nOr paste several, or doctest lines."
        title = "Add a case like this one" if after else f"Add a case for {language_of(task).signature(task)}"
        return Subject(title, start, "cases.txt", check, advice, brief=True)

    async def save(_: None, typed: str) -> bool:
        app.workbench.live.refresh()
        now = app.workbench.state.task
        cases = case_edits.typed_cases(typed, now)
        saved = await _save(app, f"added {_summary(now, cases)}", now, added(now, typed))
        if saved and app.workbench.state.task.cases:
            app.stage.cases.select(_index(app.workbench.state.task, cases[0]))
        return saved

    await edit_text(app, f"add {hash(start)}", None, subject, save)


async def clone(app: Shifu) -> None:
    case, task = _selected(app), app.workbench.state.task
    line = f"{case.call(task.settings.name)} -> {case.expectation()}"
    fits_a_line = len(line) < 200 and not any(s.unordered or s.hidden or s.tolerance is not None for s in case.steps)
    await add(app, line if fits_a_line else case_edits.case_source(task, _index(task, case)).rstrip(), case)


async def delete(app: Shifu) -> None:
    case, task = _selected(app), app.workbench.state.task
    label = f"deleted {_summary(task, [case])}"
    if await _save(app, label, task, case_edits.remove_case(task, _index(task, case))):
        app.stage.cases.chosen = True
        app.say(f"{label}; {app.keymap.key('undo')} brings it back")


async def edit_case(app: Shifu, case: Case, *, outside: bool = False) -> None:
    def subject(base: Task) -> Subject:
        index = _index(base, case)

        def check(typed: str) -> str:
            return _summary(
                base, _typed(base, typed, lambda task: case_edits.change_case(task, index, typed)), whole=True
            )

        return Subject(
            f"Edit {case.title(base.settings.name, 50)}", case_edits.case_source(base, index), "case.yaml", check
        )

    async def save(base: Task, typed: str) -> bool:
        label = f"edited {_summary(base, case_edits.typed_cases(typed, base))}"
        return await _save(app, label, base, case_edits.change_case(base, _index(base, case), typed))

    await edit_text(app, f"case {case.key}", _present(app).task, subject, save, outside=outside)


async def _edit_code(app: Shifu, outside: bool) -> None:
    shown, task = app.stage.view.shown, app.workbench.state.task
    if not task.settings.target:
        return await mend(app, outside=outside)
    line = (task.faults[0].line or 1) if task.faults else language_of(task).entry_line(shown.code, task.settings.name)
    title = f"Edit the candidate, and save it as {task.settings.target}" if shown.round else ""
    return await edit_file(app, task.settings.target, start=shown.code, line=line, outside=outside, title=title)


def _present(app: Shifu) -> State:
    """Edits are made to today's files, whichever round is in view."""
    app.workbench.live.refresh()
    app.stage.viewing = None
    app.stage.redraw()
    return app.workbench.state


def _selected(app: Shifu) -> Case:
    if app.stage.viewing is not None:
        raise Problem(f"this is a past round; {app.keymap.key('stop')} returns to the present")
    if app.stage.pane is not app.stage.cases or app.stage.cases.case is None:
        raise Problem(f"choose a case first, in the cases pane ({app.keymap.key('cases')})")
    app.workbench.state.task.require_sound()
    if app.stage.cases.case.command:
        raise Problem(f"this is the task's check; {app.keymap.key('edit')} opens it in {SETTINGS}")
    return app.stage.cases.case


def _index(task: Task, case: Case) -> int:
    alike = [index for index, each in enumerate(task.cases) if each.key == case.key]
    if not alike:
        raise Problem("that case has been changed or removed meanwhile")
    return next((index for index in alike if task.cases[index] is case), alike[0])


def _typed(task: Task, typed: str, change: Callable[[Task], Changes]) -> tuple[Case, ...]:
    """The typed cases, if the task would be sound with them."""
    try:
        cases = case_edits.typed_cases(typed, task)
    except Problem as problem:
        raise Problem(f"line {problem.line}: " * ("\n" in typed.strip()) + problem.message) from problem
    if not cases:
        raise Problem(f"type a case, as {task.settings.name}(…) -> result")
    for fault in Snapshot(Snapshot(task.files).with_changes(change(task))).task.faults:
        raise Problem(fault.message if typed.lstrip().startswith("-") else fault.message.partition(". ")[0])
    return cases


def _summary(task: Task, cases: Sequence[Case], *, whole: bool = False) -> str:
    first = task.spelled(f"{cases[0].call(task.settings.name, 30)} → {cases[0].expectation(30)}")
    first = cases[0].mention(task.settings.name) if cases[0].name and not whole else first
    return first if len(cases) == 1 else count(len(cases), "case")


async def _save(app: Shifu, label: str, base: Task, after: Changes) -> bool:
    before = {path: base.files.get(path) for path in after}
    if all((text or "").rstrip("\n") == (before[path] or "").rstrip("\n") for path, text in after.items()):
        return True
    return await make_change(app, "saving", lambda state, force: changes.edit(state, label, before, after, force=force))
