"""Cases from other files: JSON, JSON Lines, YAML, doctests and simple assertions. Nothing in them is run."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.files import text
from xpshifu.files.problem import Problem, count
from xpshifu.languages import language_of
from xpshifu.languages.python.module import parse
from xpshifu.task.case import Case
from xpshifu.task.case_file import parse_cases
from xpshifu.task.case_lines import doctests, parse_lines
from xpshifu.task.case_pairs import load_json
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
    for line in () if found else _stated(task, source, path):
        try:
            if re.search(r"#\s*doctest:.*\+SKIP", line):
                raise Problem("doctest skips it")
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


def _stated(task: Task, source: str, path: Path) -> list[str]:
    """The assertions, then the doctests."""
    entry, ending = task.settings.name, path.suffix.lower()
    try:
        is_code = ending in (SCRIPTS if task.is_script else (".py",))
        assertions = list(language_of(task).examples(source, entry)) if is_code else []
        texts = [source]
        if ending == ".py":  # a doctest is what its string holds, with the escapes undone
            constants = (node for node in ast.walk(parse(source)) if isinstance(node, ast.Constant))
            texts = [each.value for each in sorted(constants, key=lambda each: each.lineno) if type(each.value) is str]
        return [*assertions, *(example for each in texts for example in doctests(each, entry))]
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
            is_surrogate = "invalid Unicode character" in problem.message
            said = "a text holds half of a surrogate pair. Write the whole character" if is_surrogate else ""
            raise Problem(said or problem.message, file, line) from problem


def _items(source: str, file: str) -> Iterator[tuple[int, object]]:
    """Of one list, or of values one after another, with the line on which each begins."""
    decoder, at, line, counted = json.JSONDecoder(), 0, 1, 0
    gap = re.compile(r"[\s,]*")
    is_list = source.lstrip().startswith("[")
    if is_list and not source.rstrip().endswith("]"):
        raise Problem("not valid JSON: the list is never closed. Is the file whole?", file, source.count("\n") or 1)
    body = source.replace("[", " ", 1).rstrip().removesuffix("]") if is_list else source.rstrip()
    while (at := gap.match(body, at).end()) < len(body):  # type: ignore[union-attr]
        line, counted = line + body.count("\n", counted, at), at
        try:
            start, at = at, decoder.raw_decode(body, at)[1]
            item = load_json(body[start:at], file)
        except Problem as problem:
            raise Problem(problem.message, file, line) from problem
        except json.JSONDecodeError as error:
            raise Problem(f"not valid JSON: {error.msg}", file, error.lineno) from error
        except (ValueError, RecursionError) as error:
            raise Problem("a number is too long, or a value nested too deeply", file, line) from error
        inner = item.get("cases") if isinstance(item, dict) else None
        yield from ((line, each) for each in (inner if isinstance(inner, list) else [item]))
