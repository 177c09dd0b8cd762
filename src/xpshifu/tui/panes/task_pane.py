"""What the numbered panes share."""

from textual.geometry import Region
from textual.strip import Strip

from xpshifu.task.task import Fault
from xpshifu.tui.panes.canvas import Pane
from xpshifu.tui.rows import Row, wrapped
from xpshifu.tui.view import View


class TaskPane(Pane):
    # The actions that the key line offers while this pane has the focus.
    offers: tuple[str, ...] = ()

    def __init__(self, id: str, number: int) -> None:
        super().__init__(id)
        self.number, self.heading = number, (f"{number} {id.capitalize()}", "plain")
        self.view: View | None = None
        self._inputs: object = None

    def show(self, view: View) -> None:
        self.view = view
        if self.size.width:
            inputs = (self.width, *self.inputs(view))
            if inputs != self._inputs:
                self._inputs = inputs
                self.lay_out(view)
            self.paint()

    def inputs(self, view: View) -> tuple[object, ...]:
        """All that `lay_out` depends on, so that it is skipped while they stay the same."""
        raise NotImplementedError

    def lay_out(self, view: View) -> None:
        """Set the rows and the title."""
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._inputs is None:  # the first paint comes before the first resize
            self.on_resize()
        return super().render_lines(crop)

    def on_resize(self) -> None:
        if self.view:
            self.show(self.view)

    def fault_rows(self, faults: list[Fault]) -> list[Row]:
        return [row for fault in faults for row in wrapped(str(fault.problem()), self.width, "bad", "✗ ")]
