"""Dialogs that only show something: a long text, or that we are waiting."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from textual.widget import Widget

from xpshifu.files.problem import Problem
from xpshifu.tui.dialogs.dialog import Dialog, Sheet, Words, moved
from xpshifu.tui.rows import Row

T = TypeVar("T")


class Reader(Dialog[None]):
    def __init__(self, title: str, rows: Callable[[int], Sequence[Row]]) -> None:
        super().__init__(title, "j k scroll · esc leave")
        self._sheet = Sheet(lambda sheet: setattr(sheet, "rows", rows(sheet.width))).add_class("bare")
        self.add_class("large")

    def parts(self) -> Iterable[Widget]:
        yield self._sheet

    def pressed(self, key: str) -> bool:
        if key in ("q", "?", "enter"):
            self.leave()
            return True
        return moved(self._sheet, "pagedown" if key == "space" else key)


class Waiting(Dialog[T | Problem]):
    """Its answer is the work's result or its `Problem`. Leaving cancels the work."""

    def __init__(self, text: str, work: Callable[[], Awaitable[T]]) -> None:
        super().__init__("One moment", "esc stop")
        self._text, self._work = text, work

    def parts(self) -> Iterable[Widget]:
        yield Words(self._text)

    def on_mount(self) -> None:
        self.run_worker(self._wait())

    async def _wait(self) -> None:
        try:
            result: T | Problem = await self._work()
        except Problem as problem:
            result = problem
        self.call_later(self.answer, result)
