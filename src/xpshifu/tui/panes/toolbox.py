"""A toolbox's first three panes: its tools, its sample requests, and whichever of those is chosen."""

import json
from collections.abc import Callable

from xpshifu.steps.tools.verdicts import Picks, pick_for, toolbox_of
from xpshifu.toolbox.folder import DRAFT
from xpshifu.toolbox.requests import Sample
from xpshifu.toolbox.tool import Tool
from xpshifu.tui.highlight import highlighted
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import Lazy, Row, cut, wrapped
from xpshifu.tui.view import View


class _List(TaskPane):
    on_choose: Callable[[], None] = staticmethod(lambda: None)

    def select(self, index: int) -> None:
        super().select(index)
        self.on_choose()

    def shows_cursor(self) -> bool:
        return self.has_focus or self.id == "tools"

    def list_out(self, size: int, row: Callable[[int], Row], empty: str) -> None:
        self.rows = Lazy(size, row) if size else wrapped(empty, self.width, "muted")
        self.cursor = min(self.cursor or 0, size - 1) if size else None


class ToolsPane(_List):
    offers = ("open_tool", "edit_tool")
    permission: Callable[[Tool], str] = staticmethod(lambda tool: "")
    _files: tuple[str, ...] = ()

    @property
    def file(self) -> str:
        return "" if self.cursor is None else self._files[self.cursor]

    def inputs(self, view: View) -> tuple[object, ...]:
        return (view.state.snapshot,)

    def lay_out(self, view: View) -> None:
        toolbox, before = toolbox_of(view.state), self.file
        faulty = {fault.file for fault in toolbox.faults if fault.file}
        self._files = files = tuple(
            sorted({*(each for each in view.state.snapshot.files if each.endswith(".py")), *faulty})
        )
        self.cursor = files.index(before) if before in files else self.cursor

        def row(index: int) -> Row:
            file = files[index]
            if (tool := toolbox.tools.get(file.removesuffix(".py"))) is None:
                name, words = (file, "has a mistake") if file in faulty else (file.removesuffix(DRAFT), "not filed yet")
                return [
                    (cut(name, self.width - len(words) - 2), "plain"),
                    (f"  {words}", "bad" if file in faulty else "warning"),
                ]
            name, words = cut(tool.name, self.width), self.permission(tool)
            about = cut(words or tool.description, self.width - len(name) - 2)
            return [(name, "plain"), (f"  {about}", "warning" if words else "muted")]

        self.list_out(len(files), row, "No tools yet.")
        self.entitle([self.heading])


class RequestsPane(_List):
    offers = ("add_request", "edit_tool")
    _samples: tuple[Sample, ...] = ()

    @property
    def sample(self) -> Sample | None:
        return None if self.cursor is None else self._samples[self.cursor]

    def inputs(self, view: View) -> tuple[object, ...]:
        return view.state.snapshot, view.state.part(Picks), view.state.model

    def lay_out(self, view: View) -> None:
        self._samples = samples = toolbox_of(view.state).samples

        def row(index: int) -> Row:
            pick = pick_for(view.state, samples[index])
            sign = ("· ", "muted") if pick is None else ("✓ ", "good") if pick.passed else ("✗ ", "bad")
            return [sign, (cut(samples[index].ask, self.width - 2), "plain")]

        self.list_out(len(samples), row, "No requests yet. Each checks that the model picks the right tool.")
        self.entitle([self.heading])


class DetailPane(TaskPane):
    offers = ("schema", "edit_tool", "copy")
    key: Callable[[str], str] = staticmethod(str)
    file = ""
    sample: Sample | None = None
    as_schema = False

    def inputs(self, view: View) -> tuple[object, ...]:
        state = view.state
        return state.snapshot, state.part(Picks), state.model, self.file, self.sample, self.as_schema, view.coloured

    def lay_out(self, view: View) -> None:
        toolbox, self.top = toolbox_of(view.state), 0
        tool = toolbox.tools.get(self.file.removesuffix(".py"))
        if self.sample:
            title, self.rows = "Request", self._request(view, self.sample)
        elif tool and self.as_schema:
            title, self.rows = "Schema", wrapped(json.dumps(tool.schema(), indent=1, ensure_ascii=False), self.width)
        else:
            faults = self.fault_rows([fault for fault in toolbox.faults if fault.file == self.file])
            language = "python" * (view.coloured and self.file.endswith(".py"))
            code = highlighted(view.state.snapshot.files.get(self.file, ""), language)
            title, opening = "Code", f"def {self.file.partition('.')[0]}("
            self.top = 0 if faults else next((at for at, line in enumerate(code.lines) if opening in line), 0)
            self.rows = Lazy(
                len(faults) + len(code.lines), lambda at: faults[at] if at < len(faults) else code.row(at - len(faults))
            )
        self.entitle([(f"3 {title}", "plain"), (f"  {self.file}" * (not self.sample), "muted")])

    def _request(self, view: View, sample: Sample) -> list[Row]:
        pick, tool = pick_for(view.state, sample), toolbox_of(view.state).tools.get(sample.tool)
        rows = [*wrapped(sample.ask, self.width, "plain bold"), *wrapped(sample.call, self.width, "plain", "expected ")]
        if pick is None:
            return [*rows, [("not checked yet", "muted")]]
        rows += wrapped(pick.got, self.width, "good" if pick.passed else "bad", "     got ")
        if tool and not pick.passed:
            told = f"The model was told: {tool.description or 'nothing of this tool'}"
            rows += wrapped(
                f"{told}\n{self.key('edit_tool')} edits that docstring, or the request.", self.width, "muted"
            )
        return rows
