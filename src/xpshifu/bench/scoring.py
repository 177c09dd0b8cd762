"""The held-out tests, run confined on a trial's final code."""

from xpshifu.bench.exam import Exam
from xpshifu.bench.sets import TARGET
from xpshifu.languages import read_task
from xpshifu.session.session import Session
from xpshifu.task.case import Case
from xpshifu.task.settings import Settings
from xpshifu.task.task import Task

_SECONDS = 20  # for all of a task's tests
_EXAMINER = """\
def passes(code, tests):
    names = {"__name__": "solution"}
    exec(code, names)
    exec(tests, names)
    return True
"""


async def scores(session: Session, exam: Exam, code: str) -> list[bool]:
    """On the set's own tests, then on those and the extended ones."""
    if exam.whole is not None:
        whole = read_task(exam.whole)
        return [await _passes(session, whole, code)] if whole.cases else []
    found: list[bool] = []
    for tests in exam.tests:
        task = Task(
            {}, Settings(target=TARGET, entry="passes", timeout=_SECONDS), (Case((code, tests), output=True),), ()
        )
        found.append(all(found) and await _passes(session, task, _EXAMINER))
    return found


async def _passes(session: Session, task: Task, code: str) -> bool:
    verdicts = await session.runner.verdicts(session.folder, task, code)
    return all(case.key in verdicts and verdicts[case.key].passed for case in task.cases)
