from kit import make_task
from xpshifu.tui import stage
from xpshifu.tui.panes.task_pane import TaskPane


class TargetPane(TaskPane):
    def inputs(self, view):
        return (view.snapshot,)

    def lay_out(self, view):
        self.rows = [[(f"the target is {view.snapshot.task.settings.target}", "plain")]]
        self.entitle([self.heading])


async def test_a_pane_takes_one_class_and_one_line(tmp_path, opened, monkeypatch):
    monkeypatch.setattr(stage, "COLUMNS", ([*stage.COLUMNS[0], (TargetPane, "target", 6)], stage.COLUMNS[1]))
    async with opened(make_task(tmp_path)) as user:
        assert "6 Target" in user.text and "the target is maths.py" in user.text
        await user.press("4 tab +")
        assert "the target is maths.py" in user.text and "2 Cases" not in user.text
