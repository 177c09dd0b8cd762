"""What a task already says, so that a prompt neither repeats it nor makes it up."""

import re

from xpshifu.state.state import State
from xpshifu.task.case import Case
from xpshifu.task.task import Task

_GIVES = r"\s*(?:#\s*)?(?:[-=]{1,2}>|==?|→|➞|(?:should )?returns?)?\s*"
_LONGEST = 500  # characters


def spec_shows(task: Task, case: Case) -> bool:
    """Whether the spec has this very call and its result, as a docstring often does."""
    if case.raises or case.unordered or case.tolerance is not None or f"{task.settings.name}(" not in task.spec:
        return False
    call, result = (
        re.escape(_even(text)) for text in (case.call(task.settings.name, _LONGEST), case.expectation(_LONGEST))
    )
    return bool(re.search(rf"(?<![\w.]){call}{_GIVES}{result}[.,;`]*[ \t]*(#.*)?$", _even(task.spec), re.MULTILINE))


def only_names_entry(state: State) -> bool:
    """With a bare name, no code and no cases, nothing tells what the parameters are."""
    task = state.task
    return (
        task.settings.entry == task.settings.name
        and state.snapshot.is_stub
        and not task.cases
        and state.code != task.source
    )


def _even(text: str) -> str:
    return re.sub(r"([,:]) (?=[\d\[({\"-])", r"\1", text.replace("'", '"'))
