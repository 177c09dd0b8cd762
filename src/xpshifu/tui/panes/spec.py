"""Pane 1: the spec."""

from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import wrapped
from xpshifu.tui.view import View

_LONGEST = 200_000  # characters drawn


class SpecPane(TaskPane):
    offers = ("edit", "editor", "add")

    def inputs(self, view: View) -> tuple[object, ...]:
        return (view.snapshot,)

    def lay_out(self, view: View) -> None:
        task = view.snapshot.task
        elsewhere = (task.settings.target, task.settings.cases)
        faults = [fault for fault in task.faults if not (fault.file or "").startswith(elsewhere) or not elsewhere[0]]
        spec = wrapped(task.spec[:_LONGEST], self.width) if task.spec else []
        empty = wrapped("No spec yet. Say what to build, in any language.", self.width, "muted")
        self.rows = [*self.fault_rows(faults), *(spec or empty)] if view.state.name else []
        self.entitle([self.heading])
        self.fit_height()

    def fit_height(self) -> None:
        self.styles.height = "1fr" if self.has_class("zoomed") else max(len(self.rows), 1) + 2

    def copyable(self) -> str:
        return self.view.snapshot.task.spec if self.view else ""
