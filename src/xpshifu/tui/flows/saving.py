"""Making a change, asking first where it collides; and editing a text until it can be saved."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from xpshifu.files.merge import Collision
from xpshifu.files.problem import Problem
from xpshifu.files.text import ended
from xpshifu.state.file_events import Change
from xpshifu.state.state import State
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.editor import Editor, Subject
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.outside_editor import edit_outside

B = TypeVar("B")


async def make_change(app: Shifu, what: str, make: Callable[[State, bool], Change]) -> bool:
    """`make` is given the state, and whether to win a collision. False if the Shifu chose not to."""
    session = app.workbench.live
    try:
        session.change(lambda state: make(state, False))
    except Collision as collision:
        choices = [
            Item(False, "Leave the file as it is"),
            Item(True, "Go ahead, and replace the file", "undo brings the other edit back"),
        ]
        text = f"{collision} has been edited since, in the same lines that {what} would change."
        if not await app.ask(Picker("Two edits collide", choices, text)):
            return False
        session.change(lambda state: make(state, True))
    app.stage.look_at(None)
    return True


async def edit_text(
    app: Shifu,
    purpose: str,
    base: B,
    subject: Callable[[B], Subject],
    save: Callable[[B, str], Awaitable[bool]],
    *,
    outside: bool = False,
) -> str:
    """Unsaved text is kept under `purpose` for another try, with the `base` that it was typed against.

    Gives the key that ended the editing.
    """
    purpose = f"{app.workbench.live.folder.path}: {purpose}"
    fresh = base
    resumed = purpose in app.drafts
    base, text = app.drafts[purpose] if resumed else (base, subject(base).text)
    key = ""
    if outside:
        text = edit_outside(app, text, subject(base).file_name)
        try:
            subject(base).check(text)
            key = "ctrl+s" if ended(text) != ended(subject(base).text) else "escape"
        except Problem:
            pass  # the dialog shows what is wrong
    while key in ("", "ctrl+r"):
        if key:
            base, text, resumed = fresh, subject(fresh).text, False
        text, key = await app.ask(Editor(subject(base), text, resumed=resumed)) or (text, "escape")
    app.drafts[purpose] = (base, text)
    untouched = ended(text) == ended(subject(base).text.replace("\r\n", "\n"))
    if (key == "ctrl+s" and await save(base, text)) or untouched:
        del app.drafts[purpose]
    else:
        app.say("not saved; your text is kept for when you edit this again", "warning")
    return key
