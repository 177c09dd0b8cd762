"""What a prompt quotes of the project: the task's context files, and the parts that the entry uses, chosen by code."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from xpshifu.files.safe import shorten
from xpshifu.languages import language_of
from xpshifu.state.run_events import Related
from xpshifu.state.state import State
from xpshifu.task.task import Task

# In characters. Long prompts drown a small model, and each of these goes down to signatures before it is cut.
_RELATED, _BESIDE, _CODE = 3_000, 1_200, 6_000


def context(state: State, *, whole: bool, characters: int) -> str:
    """With less than the `whole`, files are cut down to their signatures, or else to so many characters."""
    task = state.task
    language = language_of(task)

    def brief(source: str) -> str:
        return language.outline(source) or shorten(source, characters)

    quoted = {path: source if whole else brief(source) for path, source in task.context.items()}
    room = _RELATED if whole else min(_RELATED, characters)
    for path, source in state.part(Related).parts.items():
        if path not in quoted and (text := next((each for each in (source, brief(source)) if len(each) <= room), "")):
            quoted[path], room = text, room - len(text)
    lead = "You may use" if task.settings.entry else "The project has"
    blocks = [
        _worked_example(task, path, text)
        if path in task.settings.like
        else f"{lead} {path}:\n```\n{text.rstrip()}\n```"
        for path, text in quoted.items()
    ]
    own = state.written_by_the_model()
    shown = language.excerpt(state.code, task.settings.name) if not state.snapshot.is_stub else ""
    rows = language.beside(state.code, task.settings.name, own).split("\n")
    rows = [row for row in rows if row.strip()] if any(row.partition(" ...")[0] not in shown for row in rows) else []
    if beside := "\n".join(_first(rows, _BESIDE if whole else characters)):
        blocks.append(f"{task.settings.target} already has:\n```\n{beside}\n```")
    return "\n\n".join(blocks)


def _worked_example(task: Task, path: str, source: str) -> str:
    """A function with the request that it answers, which is its own documentation. Prose stands as it is."""
    language, name = language_of(task), PurePosixPath(path)
    if name.suffix != PurePosixPath(task.settings.target).suffix:
        return source.strip()
    request = language.description(source, name.stem).partition("\n\n")[0] if language.parses(source) else ""
    lead = f"An earlier request: {request}\nIts answer" if request else "An earlier answer"
    return f"{lead}:\n```{language.fence}\n{source.rstrip()}\n```"


def code_to_show(task: Task, code: str, *, whole: bool) -> str:
    language, entry = language_of(task), task.settings.name
    excerpt, own = language.excerpt(code, entry), language.entry_text(code, entry)
    if len(excerpt) > (_CODE if whole else _CODE // 4) and excerpt != own:
        rows = _first(language.outline(excerpt).split("\n"), _RELATED if whole else _RELATED // 4)
        return "\n".join([*rows, own])
    return excerpt


def _first(rows: list[str], characters: int) -> Iterator[str]:
    for row in rows:
        if (characters := characters - len(row) - 1) < 0:
            return
        yield row
