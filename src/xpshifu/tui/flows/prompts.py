"""Hints, the next request, and the task's own prompts."""

from xpshifu.files.problem import Problem
from xpshifu.journal.texts import Text
from xpshifu.models.model import estimate_tokens
from xpshifu.steps.solve.guidance import Hinted, Reworded, steer
from xpshifu.steps.solve.prompt import SLOTS, next_request
from xpshifu.steps.team.order import due
from xpshifu.steps.team.prompt import TURN_SLOTS, turn_request
from xpshifu.steps.templates import DRAFT_SLOTS, PURPOSES, built_in, fill, template_path
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.editor import Subject
from xpshifu.tui.dialogs.form import Field, Form
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.flows.editing import edit_file
from xpshifu.tui.flows.saving import edit_text

_SYSTEM, _PROMPT = "──── system ────\n", "\n──── prompt ────\n"


async def hint(app: Shifu) -> None:
    before = steer(app.workbench.live.state).hint
    field = Field("", before, "such as: use a regular expression")
    typed = await app.ask(Form("A hint for the next round", [field], str))
    if typed is not None and typed != before:
        app.workbench.live.record(Hinted(typed))


async def prompt(app: Shifu) -> None:
    session = app.workbench.live
    await app.workbench.finishes_within(0.5)
    session.refresh()
    turn = due(session.state) if session.state.status != "unrun" else None
    if not (session.state.wants_code or turn):
        causes = {"green": "the code is green", "unverified": "there are no cases", "broken": "a file has a mistake"}
        cause = causes.get(session.state.status, "the cases have not run")
        await templates(app, f"No request is due, since {cause}. These are the prompts that requests are made from.")
        return
    state = session.state
    asked = (turn_request(state, turn, turn.role.model or state.model) if turn else next_request(state))[1]
    whole = f"{_SYSTEM}{asked.system}{_PROMPT}{asked.prompt}"

    def check(typed: str) -> str:
        if not typed.startswith(_SYSTEM) or typed.count(_PROMPT) != 1:
            raise Problem("leave the two ──── lines as they are; they only mark the parts, and are not sent")
        if not _parts(typed)[1].strip():
            raise Problem("the prompt is empty")
        return f"about {estimate_tokens(''.join(_parts(typed))):,} tokens, at temperature {asked.temperature:g}"

    async def save(_: None, typed: str) -> bool:
        if typed != whole:
            session.record(Reworded(*map(Text, _parts(typed))))
        return True

    subject = Subject(
        "The next request; saving changes it once",
        whole,
        "request.md",
        check,
        line=asked.system.count("\n") + 4,
        other_key=("ctrl+t", "for the task"),
    )
    if await edit_text(app, f"request {hash(whole)}", None, lambda _: subject, save) == "ctrl+t":
        await _edit_template(app, "turn" if turn else asked.tack)


async def templates(app: Shifu, text: str = "") -> None:
    files = app.workbench.live.state.task.files
    items = [Item(name, name + " (yours)" * (template_path(name) in files), use) for name, use in PURPOSES.items()]
    if name := await app.ask(Picker("Change a prompt for this task", items, text)):
        await _edit_template(app, name)


async def _edit_template(app: Shifu, name: str) -> None:
    path = template_path(name)
    start = app.workbench.state.task.files.get(path, built_in()[name])
    slots = dict.fromkeys({"draft": DRAFT_SLOTS, "team": TURN_SLOTS, "turn": TURN_SLOTS}.get(name, SLOTS), "")
    await edit_file(app, path, start=start, line=1, check=lambda typed: fill(typed, slots, name))


def _parts(typed: str) -> tuple[str, str]:
    system, _, rest = typed.partition(_PROMPT)
    return system.removeprefix(_SYSTEM.rstrip()).strip("\n"), rest
