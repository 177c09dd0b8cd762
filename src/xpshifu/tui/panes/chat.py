"""A toolbox's chat, with every call and result."""

from xpshifu.languages.reply import split_reasoning
from xpshifu.steps.tools.transcript import Entry, Returned, Said, Transcript, lines_of
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import Row, wrapped
from xpshifu.tui.view import View

_BRIEF = 3  # rows of a result, unless the pane is zoomed


class ChatPane(TaskPane):
    offers = ("new_chat", "zoom", "copy")
    transcript: Transcript | None = None
    # What the rows were made for, of how many entries, and the rows.
    _kept: tuple[object, int, list[Row]] = (None, 0, [])

    def inputs(self, view: View) -> tuple[object, ...]:
        state, size = view.state, len(self.transcript.entries) if self.transcript else 0
        return (
            self.transcript,
            size,
            state.live.reply,
            state.live.purpose,
            state.log,
            state.model_doing,
            self.size.height,
        )

    def lay_out(self, view: View) -> None:
        entries, state = self.transcript.entries if self.transcript else [], view.state
        if self._kept[0] != (conditions := (self.transcript, self.width, self.has_class("zoomed"))):
            self._kept = conditions, 0, []
        _, done, kept = self._kept
        kept += (row for entry in entries[done:] for row in self._entry(entry))
        self._kept = conditions, len(entries), kept
        rows = kept[1:] or wrapped("Nothing said yet. Each call and its result will show here.", self.width, "muted")
        if state.live.purpose == "thinking":
            rows += wrapped(split_reasoning(state.live.reply)[1][-2_000:] or "…", self.width, "muted")
        if state.model_doing:
            rows += wrapped(f"{state.model}: {state.model_doing[0]}", self.width, "muted", "◌ ")
        self.rows, self.top = rows, len(rows)
        self.entitle([self.heading])

    def _entry(self, entry: Entry) -> list[Row]:
        style = " bold" * isinstance(entry, Said)
        rows = [row for text, tone in lines_of(entry) for row in wrapped(text, self.width, tone + style, hang=2)]
        if isinstance(entry, Returned) and len(rows) > _BRIEF + 1 and not (entry.failed or self.has_class("zoomed")):
            rows[_BRIEF:] = [[(f"  … {len(rows) - _BRIEF} more rows when zoomed", "muted")]]
        return [[], *rows] if isinstance(entry, Said) else rows

    def copyable(self) -> str:
        return "\n".join(
            text for each in (self.transcript.entries if self.transcript else ()) for text, _ in lines_of(each)
        )
