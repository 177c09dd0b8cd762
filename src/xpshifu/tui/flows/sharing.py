"""Cases out to plain test files, and in from them."""

import os
from pathlib import Path

from xpshifu.session import changes
from xpshifu.task.case_edits import append_cases
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.form import Field, Form
from xpshifu.tui.dialogs.reader import Reader
from xpshifu.tui.rows import wrapped


async def export(app: Shifu) -> None:
    from xpshifu.runners import export as exporting

    session = app.workbench.live
    session.state.task.require_entry()

    def write(typed: str) -> str:
        session.refresh()
        exporting.export(session.folder, session.state.task, Path(typed).expanduser())
        return typed

    beside = (folder for name in ("tests", "test") if (folder := session.folder.root / name).is_dir())
    usual = os.path.relpath(next(beside, session.folder.path) / exporting.usual_name(session.state.task))
    text = f"A plain file for {'node --test' if session.state.task.is_script else 'pytest'}, which needs no xpshifu."
    if written := await app.ask(Form("Export the cases", [Field("The file", usual)], write, text)):
        app.say(f"wrote {written}", "good")


async def import_cases(app: Shifu) -> None:
    from xpshifu.languages import importing

    session = app.workbench.live
    session.state.task.require_entry()

    def add(typed: str) -> importing.Imported:
        session.refresh()
        task = session.state.task
        found = importing.import_cases(task, Path(typed).expanduser())
        if found.cases:
            after = append_cases(task, found.cases)
            session.change(lambda state: changes.edit(state, f"imported {found}", task.files, after))
        return found

    field = Field("The file", placeholder=os.path.relpath(session.folder.locate(session.state.task.settings.target)))
    text = "From JSON, JSON Lines, doctests, or tests with simple assertions. Nothing in it is run."
    if found := await app.ask(Form("Import cases", [field], add, text)):
        app.stage.look_at(None)
        if causes := found.left_out[:200]:
            await app.ask(
                Reader("Left out", lambda width: [r for each in causes for r in wrapped(each, width, hang=2)])
            )
        app.say(f"added {found}")
