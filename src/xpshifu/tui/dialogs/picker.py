"""Choosing one of a list."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from rich.cells import cell_len
from textual import events
from textual.widget import Widget
from textual.widgets import Input

from xpshifu.tui.dialogs.dialog import Dialog, Sheet, Words, moved
from xpshifu.tui.rows import Lazy, Row, cut, fit

T = TypeVar("T")


class Item(NamedTuple, Generic[T]):
    value: T
    label: str
    detail: str = ""


class Picker(Dialog[T]):
    """With `filter`, typing narrows the list. `other` makes an answer of typed text that matches nothing."""

    def __init__(
        self,
        title: str,
        items: Sequence[Item[T]],
        text: str = "",
        *,
        filter: str = "",
        other: Callable[[str], T] | None = None,
        at: int = 0,
        on_move: Callable[[T], object] | None = None,
        leaving: str = "leave",
    ) -> None:
        super().__init__(title, f"{'type to narrow' if filter else 'j k move'} · enter choose · esc {leaving}")
        self._all = self._items = items
        self._text, self._other, self._on_move = text, other, on_move
        self._filter = Input(placeholder=filter, compact=True) if filter else None
        self._list = Sheet(self._lay_out).add_class("bare")
        self._list.cursor = at
        self._list.can_focus = not filter
        self._list.rows = Lazy(len(items), lambda _: ())

    def parts(self) -> Iterable[Widget]:
        if self._text:
            words = Words(self._text)
            words.styles.margin = (0, 0, 1, 0)
            yield words
        if self._filter:
            yield self._filter
        lines = sum(cell_len(line) // 70 + 1 for line in self._text.split("\n")) + 1 if self._text else 0
        self._list.styles.height = max(min(len(self._all), self.app.size.height - 3 - lines, 30), 1)
        yield self._list

    def on_mount(self) -> None:
        self.set_focus(self._filter or self._list)

    def on_input_changed(self) -> None:
        self._narrow()
        self._list.redraw()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._list and self._list.row_at(event) is not None:
            self.pressed("enter")

    def pressed(self, key: str) -> bool:
        if key == "enter" or (key == "space" and not self._filter):
            self._narrow()
            if self._items:
                self.answer(self._items[self._list.cursor or 0].value)
            return True
        if (self._filter and key in ("left", "right", "home", "end")) or not moved(self._list, key):
            return False
        if self._on_move and self._items:
            self._on_move(self._items[self._list.cursor or 0].value)
        return True

    def _narrow(self) -> None:
        typed = self._filter.value.strip() if self._filter else ""
        words = typed.lower().split()
        items = [item for item in self._all if all(word in f"{item.label} {item.detail}".lower() for word in words)]
        items.sort(key=lambda item: (item.label != typed, not item.label.lower().startswith(typed.lower())))
        if self._other and typed and not any(item.label == typed for item in items):
            items.append(Item(self._other(typed), typed, "as typed"))
        if items != list(self._items):
            self._items, self._list.cursor = items, 0

    def _lay_out(self, sheet: Sheet) -> None:
        items = self._items
        detailed = any(item.detail for item in items)
        labels = min(
            max((cell_len(item.label) for item in items), default=0), sheet.width * 3 // 5 if detailed else 999
        )

        def row(index: int) -> Row:
            item = items[index]
            label = fit(item.label, min(labels, sheet.width - 2))
            pointer = ("▸ " if index == sheet.cursor else "  ", "accent")
            return [pointer, (label, "plain"), ("  " + cut(item.detail, sheet.width - labels - 4), "muted")]

        sheet.rows = Lazy(len(items), row)
        sheet.select(sheet.cursor or 0)
