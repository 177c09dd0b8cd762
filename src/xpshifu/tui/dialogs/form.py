"""A few one-line fields."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from textual.widget import Widget
from textual.widgets import Input

from xpshifu.files.problem import Problem
from xpshifu.files.safe import one_line
from xpshifu.tui.dialogs.dialog import Dialog, Words

T = TypeVar("T")


class Field(NamedTuple):
    label: str
    value: str = ""
    placeholder: str = ""
    secret: bool = False
    check: Callable[[str], object] = str  # raises a `Problem`, which puts the focus on this field


class Form(Dialog[T]):
    """`submit` makes the answer from the fields' texts. If it raises a `Problem`, the form stays and says so."""

    def __init__(self, title: str, fields: Sequence[Field], submit: Callable[..., T], text: str = "") -> None:
        super().__init__(title, "enter next · ctrl+s done · esc leave" if len(fields) > 1 else "enter done · esc leave")
        self._fields, self._submit, self._text = fields, submit, text
        self._inputs = [
            Input(one_line(field.value), one_line(field.placeholder), password=field.secret, compact=True)
            for field in fields
        ]
        self._complaint = Words()

    def parts(self) -> Iterable[Widget]:
        yield Words(self._text and self._text + "\n")
        for field, widget in zip(self._fields, self._inputs, strict=True):
            yield from (Words(field.label, "muted"), widget)
        yield self._complaint

    def on_mount(self) -> None:
        self.set_focus(next((each for each in self._inputs if not each.value), self._inputs[0]))

    def pressed(self, key: str) -> bool:
        at = next((index for index, each in enumerate(self._inputs) if each is self.focused), 0)
        if key in ("tab", "down", "shift+tab", "up"):
            self.set_focus(self._inputs[(at + (-1 if key in ("shift+tab", "up") else 1)) % len(self._inputs)])
        elif key in ("enter", "ctrl+s"):
            self._go_on(at + 1 if key == "enter" else len(self._inputs))
        else:
            return False
        return True

    @property
    def values(self) -> list[str]:
        return [each.value.strip() for each in self._inputs]

    def _go_on(self, to: int) -> None:
        """To another field or, past the last, to the answer, if the fields before are sound."""
        at = 0
        try:
            for at in range(to):
                self._fields[at].check(self.values[at])
            if to == len(self._inputs):
                self.answer(self._submit(*self.values))
                return
            at = to
            self._complaint.say("")
        except Problem as problem:
            self._complaint.say(f"✗ {problem}", "bad")
        self.set_focus(self._inputs[at])
