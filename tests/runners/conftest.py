import pytest

from kit import make_task
from xpshifu.languages import read_task
from xpshifu.runners.runner import Runner
from xpshifu.task.folder import TaskFolder


@pytest.fixture
def run(tmp_path):
    """Runs code on cases in one warm worker, and gives the verdicts."""
    path = make_task(tmp_path / "project")
    runner = Runner(path)

    async def run_(code, cases="- {input: 1, output: 2}", settings="target: a.py", timeout=10, entry="f", **files):
        make_task(path, xpshifu_yaml=f"entry: {entry}\ntimeout: {timeout}\n{settings}\n", cases_yaml=cases, **files)
        folder = TaskFolder(path)
        task = read_task(*folder.read())
        task.require_sound()
        verdicts = await runner.verdicts(folder, task, code)
        return [verdicts[case.key] for case in task.cases]

    run_.path, run_.runner = path, runner
    yield run_
    runner.close()
