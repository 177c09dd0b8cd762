"""A widget that draws rows, and one that also scrolls, selects and searches them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from xpshifu.files.safe import one_line
from xpshifu.tui.rows import Row, plain, sliced, width_of

if TYPE_CHECKING:
    from xpshifu.tui.app import Shifu


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: Sequence[Row] = ()
        self._drawn: list[Row] = []
        self._base = Style()

    def visible_rows(self) -> list[Row]:
        return list(self.rows[: self.size.height])

    def paint(self) -> None:
        """Repaint the lines that differ, and no others."""
        before, self._drawn = self._drawn, self.visible_rows()
        changed = [y for y in range(max(len(before), len(self._drawn))) if before[y : y + 1] != self._drawn[y : y + 1]]
        if changed:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base = self.rich_style  # slow to work out, so not once a line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._strip(self._drawn[y] if y < len(self._drawn) else (), self.size.width)

    def _strip(self, row: Row, width: int, left: int = 0) -> Strip:
        palette, base = cast("Shifu", self.app).palette, self._base
        segments = [Segment(one_line(text), base + palette[style]) for text, style in row]
        fill = segments[-1].style if row and not row[-1][0] else base  # an empty last piece colours the rest
        return Strip(segments).crop_extend(left, left + width, fill)


class Pane(Canvas, can_focus=True):
    """Rows in a frame. If `cursor` is not None, the keys move it, and otherwise they scroll."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.top = self.left = 0
        self.cursor: int | None = None
        self.needle = ""
        self._found = -1
        self._titles: tuple[Row, Row] = ((), ())
        self._thumb = range(0)

    @property
    def width(self) -> int:
        """For text; the last column is the scroll bar's."""
        return max(self.size.width - 1, 1)

    def entitle(self, title: Row, subtitle: Row = ()) -> None:
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            tones = {"muted": "not bold $text-muted", "good": "$success", "bad": "$error", "warning": "$warning"}
            self.border_title, self.border_subtitle = (
                Content.assemble(*((one_line(text), tones.get(style, "")) for text, style in row))
                for row in self._titles
            )

    def move(self, by: int) -> None:
        if self.cursor is None:
            self.top += by
        else:
            self.select(self.cursor + by)
        self.paint()

    def select(self, index: int) -> None:
        self.cursor = max(min(index, len(self.rows) - 1), 0)
        self.reveal(self.cursor)

    def reveal(self, index: int) -> None:
        self.top = max(min(self.top, index), index - max(self.size.height, 1) + 1)

    def shift(self, by: int) -> None:
        widest = max(map(width_of, self.rows[self.top : self.top + self.size.height]), default=0)
        self.left = max(min(self.left + by, widest - self.width), 0)
        self.refresh()

    def find(self, needle: str, direction: int = 1) -> bool:
        """Go to the next row that holds the text, in any case."""
        start = self._found if needle == self.needle else (self.top if self.cursor is None else self.cursor) - 1
        self.needle = needle
        rows = ((start + direction * step) % len(self.rows) for step in range(1, len(self.rows) + 1))
        found = next((index for index in rows if needle and needle.lower() in self.searchable(index).lower()), None)
        if found is not None:
            self._found = found
            self.reveal(found)
            self.move(0 if self.cursor is None else found - self.cursor)
        self.paint()
        return found is not None

    def searchable(self, index: int) -> str:
        return plain(self.rows[index])

    def copyable(self) -> str:
        return "\n".join(map(plain, self.rows))

    def visible_rows(self) -> list[Row]:
        height, total = self.size.height, len(self.rows)
        self.top = max(min(self.top, total - height), 0)
        size = max(height * height // total, 1) if total > height else 0
        start = round((height - size) * self.top / (total - height)) if size else 0
        if (thumb := range(start, start + size)) != self._thumb:
            self._thumb = thumb
            self.refresh()
        return [self._marked(index) for index in range(self.top, min(self.top + height, total))]

    def render_line(self, y: int) -> Strip:
        text = self._strip(self._drawn[y] if y < len(self._drawn) else (), self.width, self.left)
        return Strip.join([text, self._strip([("▐" if y in self._thumb else " ", "border")], 1)])

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.top += 3
        self.paint()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.top -= 3
        self.paint()

    def on_click(self, event: events.Click) -> None:
        if self.cursor is not None and (index := self.row_at(event)) is not None:
            self.move(index - self.cursor)

    def row_at(self, event: events.Click) -> int | None:
        offset = event.get_content_offset(self)
        return self.top + offset.y if offset and self.top + offset.y < len(self.rows) else None

    def _marked(self, index: int) -> Row:
        row = self.rows[index]
        if self.needle and (at := plain(row).lower().find(self.needle.lower())) >= 0:
            end = at + len(self.needle)
            found = [(text, f"{style} reverse") for text, style in sliced(row, at, end)]
            row = [*sliced(row, 0, at), *found, *sliced(row, end, len(plain(row)))]
        if index == self.cursor and self.shows_cursor():
            row = [(text, f"{style} selection") for text, style in (*row, ("", ""))]
        return row

    def shows_cursor(self) -> bool:
        return True


def spread(left: Row, right: Row, width: int) -> Row:
    """One row with `right` at its far end."""
    return [*left, (" " * max(width - width_of(left) - cell_len(plain(right)), 1), "plain"), *right]
