"""What every dialog has: a frame with a title, a line of keys, and `esc` to leave."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from xpshifu.files.safe import drawable, one_line
from xpshifu.tui.panes.canvas import Pane

T = TypeVar("T")
_MOVES = {"j": 1, "down": 1, "ctrl+n": 1, "k": -1, "up": -1, "ctrl+p": -1, "G": 10**9, "end": 10**9, "home": -(10**9)}
_TONES = {"good": "$success", "bad": "$error", "warning": "$warning", "muted": "$text-muted"}


class Words(Static):
    """Wrapped text that is never read as markup."""

    def __init__(self, text: str = "", tone: str = "plain") -> None:
        super().__init__(markup=False)
        self.say(text, tone)

    def say(self, text: str, tone: str = "plain") -> None:
        self.update(Content.assemble((drawable(text), _TONES.get(tone, ""))))
        self.display = bool(text)


class Sheet(Pane):
    """A pane whose rows depend only on its width."""

    def __init__(self, make: Callable[["Sheet"], None]) -> None:
        super().__init__()
        self.make = make

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if self.size.width:
            self.make(self)
            self.paint()


class Dialog(ModalScreen[T], inherit_bindings=False):
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 50%; }
    Dialog > Vertical {
        width: 76; max-width: 100%; height: auto; max-height: 100%; padding: 0 1; background: $background;
        border: round $accent; border-title-style: bold; border-subtitle-color: $text-muted;
    }
    Dialog.clear { background: $background 0%; }
    Dialog.roomy > Vertical { width: 100; max-width: 96%; }
    Dialog.large > Vertical { width: 130; height: 44; }
    Dialog.whole > Vertical { width: 100%; height: 100%; }
    Dialog Input, Dialog TextArea { background: $surface; scrollbar-size: 1 1; scrollbar-background: $surface; }
    """

    def __init__(self, title: str, keys: str) -> None:
        super().__init__()
        self._frame = Vertical()
        self._frame.border_title = Content(one_line(title))
        self._frame.border_subtitle = Content(keys)

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from self.parts()

    def parts(self) -> Iterable[Widget]:
        raise NotImplementedError

    def pressed(self, key: str) -> bool:
        """Deal with a key, and say whether it was one of this dialog's."""
        return False

    def leave(self) -> None:
        self.answer(None)

    def answer(self, result: T | None) -> None:
        if self.is_active:
            self.dismiss(result)

    def on_key(self, event: events.Key) -> None:
        key = event.character if event.is_printable and event.character and event.key != "space" else event.key
        if key in ("escape", "ctrl+c"):
            self.leave()
        elif not self.pressed(key):
            return
        event.stop()
        event.prevent_default()


def moved(pane: Pane, key: str) -> bool:
    page = max(pane.size.height - 1, 1)
    by = _MOVES.get(key) or {"pagedown": page, "}": page, "pageup": -page, "{": -page}.get(key)
    if by:
        pane.move(by)
    elif key in ("h", "l", "left", "right"):
        pane.shift(8 if key in ("l", "right") else -8)
        return True
    return bool(by)
