"""Cases from other files: JSON, JSON Lines, YAML, doctests and simple assertions. Nothing in them is run."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.files import text
from xpshifu.files.problem import Problem, count
from xpshifu.languages import language_of
from xpshifu.task.case import Case
from xpshifu.task.case_file import parse_cases
from xpshifu.task.case_lines import doctests, parse_lines
from xpshifu.task.task import SCRIPTS, Task
from xpshifu.task.values import to_yaml

_SYNONYMS = {"expected": "output", "result": "output", "args": "input", "desc": "name", "description": "name"}


class Imported(Struct, frozen=True):
    cases: list[Case]
    known: int  # that the task has already
    left_out: list[str]  # each with its cause

    def __str__(self) -> str:
        known = f"; {self.known} there already" * bool(self.known)
        return f"{count(len(self.cases), 'case')}{known}" + f"; {len(self.left_out)} left out" * bool(self.left_out)


def import_cases(task: Task, path: Path) -> Imported:
    task.require_entry()
    source, entry = text.read(path), task.settings.name
    if source is None:
        raise Problem("there is no such file", str(path))
    found, left_out = list[Case](), list[str]()
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".yaml", ".yml"):
        found += parse_cases(source, str(path)) if path.suffix.lower()[1] == "y" else _from_json(source, str(path))
        language_of(task).verify(replace(task, cases=tuple(found)))
    for line in () if found else (*_assertions(task, source, path), *doctests(source, entry)):
        try:
            cases = parse_lines(line, entry)
            language_of(task).verify(replace(task, cases=cases))
            found += cases
        except Problem as problem:
            cause = problem.message if " -> " in line or line.startswith(">>>") else "not a plain call and value"
            left_out.append(f"{line.partition(chr(10))[0][:100]}: {cause}")
    if not (found or left_out):
        raise Problem(f"found no case, doctest or simple assertion for {entry}", str(path))
    known = {case.key for case in task.cases}
    distinct = {case.key: case for case in reversed(found)}
    new = [distinct[key] for key in dict.fromkeys(case.key for case in found) if key not in known]
    return Imported(new, len(distinct) - len(new), left_out)


def _assertions(task: Task, source: str, path: Path) -> list[str]:
    if not path.name.endswith(SCRIPTS if task.is_script else ".py"):
        return []
    try:
        return list(language_of(task).examples(source, task.settings.name))
    except SyntaxError as error:
        raise Problem(f"not valid Python: {error.msg}", str(path), error.lineno) from error


def _from_json(source: str, file: str) -> Iterator[Case]:
    """Each object has the keys of a case in cases.yaml, whose reader then checks it."""
    for line, item in _items(source, file):
        if isinstance(item, dict):
            if "data" in item and "input" not in item:  # as in a JSON pair, the one argument
                item["input"] = [item.pop("data")]
            item = {
                _SYNONYMS[key] if _SYNONYMS.get(key, key) not in item else key: value for key, value in item.items()
            }
        try:
            yield from (replace(case, file=file, line=line) for case in parse_cases(f"- {to_yaml(item)}", file))
        except Problem as problem:
            raise Problem(problem.message, file, line) from problem


def _items(source: str, file: str) -> Iterator[tuple[int, object]]:
    """Of one list, or of values one after another, with the line on which each begins."""
    decoder, at, line, counted = json.JSONDecoder(), 0, 1, 0
    gap = re.compile(r"[\s,]*")
    is_list = source.lstrip().startswith("[")
    body = source.replace("[", " ", 1).rstrip().removesuffix("]") if is_list else source.rstrip()
    while (at := gap.match(body, at).end()) < len(body):  # type: ignore[union-attr]
        line, counted = line + body.count("\n", counted, at), at
        try:
            item, at = decoder.raw_decode(body, at)
        except json.JSONDecodeError as error:
            raise Problem(f"not valid JSON: {error.msg}", file, error.lineno) from error
        except (ValueError, RecursionError) as error:
            raise Problem("a number is too long, or a value nested too deeply", file, line) from error
        inner = item.get("cases") if isinstance(item, dict) else None
        yield from ((line, each) for each in (inner if isinstance(inner, list) else [item]))
