"""Editing a text, which is checked as it is typed."""

import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, cast

from rich.text import Text
from textual import events
from textual.content import Content
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import TextArea

from xpshifu.files.problem import Problem
from xpshifu.files.safe import drawable
from xpshifu.tui.dialogs.dialog import Dialog, Words
from xpshifu.tui.outside_editor import edit_outside

if TYPE_CHECKING:
    from xpshifu.tui.app import Shifu


class Subject(NamedTuple):
    """What is being edited. `check` raises a `Problem` for text that cannot be saved, or else sums it up."""

    title: str
    text: str
    file_name: str
    check: Callable[[str], str] = lambda text: ""
    placeholder: str = ""
    line: int = 1
    # A few lines, which `enter` saves.
    brief: bool = False
    # One more key that leaves the dialog, and its label.
    other_key: tuple[str, str] | None = None


class Typed(NamedTuple):
    text: str
    key: str  # that left the dialog


class _Area(TextArea):
    saves_on_enter: Callable[[], bool] = staticmethod(lambda: False)

    def get_line(self, line_index: int) -> Text:
        """A control code is drawn as one mark, so that the cursor's column stays right."""
        line = self.document.get_line(line_index)
        marked = line if line.isprintable() else "".join(c if c == "\t" or drawable(c) == c else "␛" for c in line)
        return Text(marked, end="", no_wrap=True)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and self.saves_on_enter():
            event.prevent_default()
        elif event.key == "ctrl+j" or (event.key == "enter" and self.show_line_numbers):
            row, column = self.cursor_location
            line = self.document.get_line(row)[:column]
            self.insert("\n" + line[: len(line) - len(line.lstrip())])
            event.prevent_default()
            event.stop()
        elif event.key == "escape":
            event.prevent_default()  # the text area would take it to move the focus


class Editor(Dialog[Typed]):
    def __init__(self, subject: Subject, text: str, *, resumed: bool = False) -> None:
        other = f" · {' '.join(subject.other_key)}" if subject.other_key else ""
        save = "enter save · ctrl+j new line" if subject.brief else "ctrl+s save"
        super().__init__(subject.title, f"{save}{other} · ctrl+o $EDITOR · esc leave")
        self._subject, self._resumed = subject, resumed
        is_code = subject.file_name.endswith((".py", ".yaml", ".yml", ".json")) and not subject.brief
        self._area = _Area(
            text.replace("\r\n", "\n"),
            compact=True,
            tab_behavior="indent",
            show_line_numbers=is_code,
            highlight_cursor_line=False,
            placeholder=Content(drawable(subject.placeholder)),
        )
        self._area.indent_width = 4 if subject.file_name.endswith(".py") else 2
        self._area.saves_on_enter = self._saves_on_enter
        self._area.cursor_blink = False
        self._verdict = Words()
        self._timer: Timer | None = None
        self._check_seconds = 0.0
        lines = text.count("\n") + len(text) // 100
        self.add_class("large" if lines > 12 else "roomy")
        self._area.styles.height = "1fr" if lines > 12 else max(lines + 2, 5 if subject.brief else 10)

    def parts(self) -> Iterable[Widget]:
        yield from (self._area, self._verdict)

    def on_mount(self) -> None:
        self.set_focus(self._area)
        at_end = self._subject.line <= 0 or self._subject.brief
        self._area.move_cursor(self._area.document.end if at_end else (self._subject.line - 1, 0))
        self._check()

    def on_text_area_changed(self) -> None:
        if self._timer:
            self._timer.stop()
        # A file that is slow to check is checked only when the typing pauses.
        self._timer = self.set_timer(0.05 + 5 * self._check_seconds, self._check)

    def leave(self) -> None:
        self.answer(Typed(self._area.text, "escape"))

    def pressed(self, key: str) -> bool:
        if key == "ctrl+s" or (key == "enter" and self._subject.brief):
            if self._check(saving=True):
                self.answer(Typed(self._area.text, "ctrl+s"))
        elif key == "ctrl+o":
            try:
                self._area.text = edit_outside(cast("Shifu", self.app), self._area.text, self._subject.file_name)
            except Problem as problem:
                self._verdict.say(f"✗ {problem}", "bad")
        elif key == "ctrl+r" and self._resumed:
            self.answer(Typed(self._subject.text, key))
        elif self._subject.other_key and key == self._subject.other_key[0]:
            self.answer(Typed(self._area.text, key))
        else:
            return False
        return True

    def _saves_on_enter(self) -> bool:
        """Doctest lines and YAML take several lines, so there it takes an empty one."""
        text = self._area.text
        return self._subject.brief and (not text.lstrip().startswith((">>>", "- ")) or not text.split("\n")[-1].strip())

    def _check(self, *, saving: bool = False) -> bool:
        started = time.monotonic()
        resumed = "\nThis is the text that you left unsaved; ctrl+r drops it." * self._resumed
        try:
            summary = self._subject.check(self._area.text) if saving or self._area.text.strip() else ""
        except Problem as problem:
            self._verdict.say(f"✗ {problem}{resumed}", "bad" if saving else "warning")
            return False
        finally:
            self._check_seconds = time.monotonic() - started
        self._verdict.say((f"✓ {summary}" * bool(summary) + resumed).strip(), "good")
        return True
