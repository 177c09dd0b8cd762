"""Asking for a permission. It may open under the user's fingers, so only a typed yes gives one."""

from collections.abc import Iterable

from textual.widget import Widget
from textual.widgets import Input

from xpshifu.tui.dialogs.dialog import Dialog, Sheet, moved
from xpshifu.tui.rows import wrapped


class Consent(Dialog[bool]):
    def __init__(self, question: str) -> None:
        super().__init__("Permissions", "↑ ↓ scroll · enter done · esc refuse")
        self._question = question
        self._sheet = Sheet(self._lay_out).add_class("bare")
        self._sheet.can_focus = False
        self._sheet.styles.margin = (0, 0, 1, 0)
        self._typed = Input(placeholder="Type yes to allow", compact=True)

    def parts(self) -> Iterable[Widget]:
        yield from (self._sheet, self._typed)

    def on_mount(self) -> None:
        self.set_focus(self._typed)

    def on_resize(self) -> None:
        self._sheet.redraw()

    def pressed(self, key: str) -> bool:
        if key != "enter":
            return key in ("up", "down", "pageup", "pagedown") and moved(self._sheet, key)
        sheet, agreed = self._sheet, self._typed.value.strip().lower() in ("y", "yes")
        if agreed and sheet.top + sheet.size.height < len(sheet.rows):
            return moved(sheet, "pagedown")  # nothing is granted unseen
        self.answer(agreed)
        return True

    def _lay_out(self, sheet: Sheet) -> None:
        sheet.rows = wrapped(self._question, sheet.width)
        sheet.styles.height = max(min(len(sheet.rows), self.app.size.height - 4), 1)
