"""A toolbox: making tools, checking them, and chatting with them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from xpshifu.files.problem import Problem
from xpshifu.session import changes
from xpshifu.session.next_for_tools import next_for_tools, unchecked
from xpshifu.session.toolroom import Toolroom
from xpshifu.steps.tools import describe as describing
from xpshifu.steps.tools.check import check_calling
from xpshifu.steps.tools.new import Namer, check_signature, examples_for, new_task, task_of_tool
from xpshifu.task.project import NOTE, is_task, is_toolbox
from xpshifu.task.task import Files
from xpshifu.toolbox import permission
from xpshifu.toolbox.contents import read_toolbox
from xpshifu.toolbox.folder import DRAFT, REQUESTS, TASKS
from xpshifu.toolbox.requests import Sample, with_request
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.consent import Consent
from xpshifu.tui.dialogs.editor import Subject
from xpshifu.tui.dialogs.form import Field, Form
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.flows import start
from xpshifu.tui.flows.saving import edit_text, make_change
from xpshifu.tui.tool_stage import ToolStage


async def toolbox(app: Shifu) -> None:
    here = app.workbench.live.folder.path
    if found := next(filter(is_toolbox, here.parents[:2]), None):
        await start.open_task(app, found)
    else:
        await start.new_toolbox(app)


async def tools_step(app: Shifu) -> None:
    room = await _idle(app)
    match next_for_tools(room.state).kind:
        case "mend":
            fault = room.toolbox.faults[0]
            if fault in room.state.snapshot.faults:
                raise fault.problem()  # it could not even be read
            await _edit(app, fault.file or NOTE, fault.line or 1)
        case "new":
            await new_tool(app)
        case "check":
            _check(app, unchecked(room.state))
        case "chat":
            await chat(app)


async def chat(app: Shifu) -> None:
    room = await _idle(app)

    async def send(_: None, text: str) -> bool:
        if text.strip():
            app.workbench.start_job(room.say(text))
        return True

    example = next((each.ask for each in room.toolbox.samples), "")
    await edit_text(
        app, "chat", None, lambda _: Subject("Say", "", "message.txt", placeholder=example, brief=True), send
    )


async def new_chat(app: Shifu) -> None:
    (await _idle(app)).open_chat(going_on=False)
    app.say("a new chat; the last one stays in its log")


async def check_calls(app: Shifu) -> None:
    if not (samples := (await _idle(app)).toolbox.samples):
        raise Problem(f"there are no requests to check; {app.keymap.key('add_request')} adds one")
    _check(app, samples)


async def describe(app: Shifu) -> None:
    if not (await _idle(app)).toolbox.lacking:
        raise Problem("no description is missing")
    app.workbench.start_step(describing.describe)


async def new_tool(app: Shifu) -> None:
    room = await _idle(app)
    folder, sentence = room.folder.path, app.drafts.get("new tool", (None, ""))[1]
    field = Field("What should it do? This becomes its docstring.", sentence, "List the subjects of all my messages.")
    sentence = await app.ask(form := Form("New tool", [field], str)) or ""
    app.drafts["new tool"] = (None, form.values[0])
    if not sentence:
        return
    namer = Namer(folder, sentence)
    app.workbench.start_step(namer.name)
    await app.finished()
    if app.workbench.session is not room:
        return
    if app.screen is not app.scene:
        app.say(f"the new tool is not made yet; {app.keymap.key('new_tool')} goes on with its sentence", "warning")
        return

    def chosen(names: str) -> Sequence[str]:
        return names.replace(",", " ").split()

    def create(signature: str, names: str) -> Path:
        return new_task(folder, sentence, signature, examples_for(room.toolbox, sentence, chosen(names)))

    closest = " ".join(each.name for each in examples_for(room.toolbox, sentence))
    fields = [
        Field("Its signature", namer.signature, "list_subjects() -> list[str]", check=partial(check_signature, folder)),
        Field("The tools that the model is shown as examples", closest, "none"),
    ]
    if path := await app.ask(Form("New tool", fields, create, sentence)):
        del app.drafts["new tool"]
        await start.open_task(app, path)


async def open_tool(app: Shifu) -> None:
    room, file = await _idle(app), _chosen(app)
    folder, name = room.folder.path, file.partition(".")[0]
    if not file.endswith(".py"):
        await _edit(app, file, 1)  # it is listed for its mistake
    elif not file.endswith(DRAFT):
        await start.open_task(app, task_of_tool(folder, name))
    elif is_task(folder / TASKS / name):
        await start.open_task(app, folder / TASKS / name)
    else:
        raise Problem(f"{TASKS}/{name} is gone. Rename {file} to {name}.py, or delete it")


async def edit_tool(app: Shifu, *, outside: bool = False) -> None:
    stage, room = _stage(app), app.workbench.toolroom
    file, sample = stage.tools.file, stage.detail.sample
    if sample and sample.tool in room.toolbox.tools:
        ways = [Item(f"{sample.tool}.py", f"Edit {sample.tool}", "its docstring is what the model reads")]
        file = await app.ask(Picker("Edit", [*ways, Item(REQUESTS, "Edit the requests")])) or ""
    elif stage.pane is stage.requests:
        file = REQUESTS
    else:
        file = _chosen(app)
    if file:
        lines = room.state.snapshot.files.get(file, "").split("\n")
        await _edit(app, file, next((at for at, line in enumerate(lines, 1) if '"""' in line), 1), outside=outside)


async def tool_editor(app: Shifu) -> None:
    await edit_tool(app, outside=True)


async def note(app: Shifu) -> None:
    await _edit(app, NOTE, 0)


async def add_request(app: Shifu) -> None:
    room, name = app.workbench.toolroom, _stage(app).tools.file.removesuffix(".py")

    def add(ask: str, call: str) -> bool:
        if not (ask and call):
            raise Problem("give both a request and its call")
        Sample(ask, call).arguments(room.toolbox.tools)
        room.refresh()
        before = room.state.snapshot.files.get(REQUESTS)
        after = with_request(before or "", Sample(ask, call))
        _require_sound({REQUESTS: after}, REQUESTS)
        room.change(lambda state: changes.edit(state, "added a request", {REQUESTS: before}, {REQUESTS: after}))
        return True

    right = 'The right call: such as find("x"), a name for any arguments, or none'
    await app.ask(Form("Add a request", [Field("What someone might ask"), Field(right, name)], add))


def schema(app: Shifu) -> None:
    detail = _stage(app).detail
    detail.as_schema, detail.sample = not detail.as_schema, None


async def permissions(app: Shifu) -> None:
    room = app.workbench.toolroom
    room.refresh()
    tool = room.toolbox.tools.get(_chosen(app).removesuffix(".py"))
    if not (tool and tool.needs):
        raise Problem("it asks for nothing. A tool names what it needs in NEEDS")
    plea = permission.plea_of(room.folder, tool, room.config)
    if not plea.is_granted:
        if await permit(app, plea):
            plea.grant()
    else:
        may = "".join(f"\n  - {each}" for each in plea.needs.listed())
        choices = [Item(False, "Leave it so"), Item(True, "Take that back")]
        if await app.ask(Picker("Permissions", choices, f"{tool.name} may:{may}")):
            permission.revoke(room.folder, tool.file)


async def permit(app: Shifu, plea: permission.Plea) -> bool:
    dialog = Consent(plea.question())
    try:
        return bool(await app.ask(dialog))
    finally:
        dialog.leave()  # if the chat was stopped meanwhile
        app.settled.set()


def _stage(app: Shifu) -> ToolStage:
    assert isinstance(app.scene, ToolStage)
    return app.scene


def _chosen(app: Shifu) -> str:
    if not (file := _stage(app).tools.file):
        raise Problem(f"there are no tools yet; {app.keymap.key('new_tool')} makes one")
    return file


async def _idle(app: Shifu) -> Toolroom:
    await app.require_idle()
    app.workbench.toolroom.refresh()
    return app.workbench.toolroom


def _check(app: Shifu, samples: Sequence[Sample]) -> None:
    _stage(app).set_focus(_stage(app).requests)
    app.workbench.start_step(partial(check_calling, samples=samples))


def _require_sound(files: Files, path: str) -> None:
    for fault in (each for each in read_toolbox(files).faults if each.file == path):
        raise fault.problem()


async def _edit(app: Shifu, path: str, line: int, *, outside: bool = False) -> None:
    def subject(base: str | None) -> Subject:
        def check(text: str) -> str:
            _require_sound({path: text}, path)
            return ""

        advice = "What these tools work on, and what is set up already." * (path == NOTE)
        return Subject(f"Edit {path}", base or "", path, check, advice, line)

    async def save(base: str | None, text: str) -> bool:
        label = f"edited {path}"
        return await make_change(
            app, "your edit", lambda state, force: changes.edit(state, label, {path: base}, {path: text}, force=force)
        )

    app.workbench.toolroom.refresh()
    await edit_text(app, path, app.workbench.state.snapshot.files.get(path), subject, save, outside=outside)
