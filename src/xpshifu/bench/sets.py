"""MBPP and HumanEval as problems with plain cases. An assert that is not a plain call and value is left out."""

import ast
import gzip
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from xpshifu.files.problem import Problem, os_problems
from xpshifu.languages.python.module import module_of, parse
from xpshifu.languages.python.signature import header_of
from xpshifu.task import case_file
from xpshifu.task.case import Case
from xpshifu.task.case_lines import parse_lines
from xpshifu.task.create import blank_files


class Exercise(Struct, frozen=True):
    name: str
    entry: str
    spec: str
    reference: str
    cases: tuple[Case, ...]
    # From the extended (ET) tests. They are for scoring, and must reach no prompt.
    held_out: tuple[Case, ...] = ()

    def files(self, cases: Iterable[Case]) -> dict[str, str]:
        """A task with these cases and no code."""
        function = module_of(self.reference).function(self.entry)
        entry = header_of(function).removeprefix("def ")[:-1] if function else self.entry
        return blank_files("solution.py", entry, self.spec) | {"cases.yaml": "".join(map(case_file.written, cases))}


def load_mbpp(path: Path, extended: Path | None = None) -> list[Exercise]:
    """The sanitised set, with the ET tests joined on by task."""
    try:
        more = {row["task_id"]: row["test_list"] for row in _rows(extended)} if extended else {}
        exercises = []
        for row in _rows(path):
            defined = [piece.binds for piece in module_of(row["code"]).pieces if not piece.is_import]
            called = re.findall(r"(\w+)\s*\(", row["test_list"][0])
            entry = next(name for name in called if any(name in names for names in defined))
            cases, held_out = (_cases(asserts, entry) for asserts in (row["test_list"], more.get(row["task_id"], ())))
            exercises.append(
                Exercise(f"mbpp/{row['task_id']}", entry, row["prompt"], row["code"] + "\n", cases, held_out)
            )
    except (LookupError, TypeError, StopIteration, SyntaxError) as error:
        raise Problem("expected MBPP's rows, with task_id, prompt, code and test_list", str(path)) from error
    return exercises


def load_humaneval(path: Path) -> list[Exercise]:
    try:
        exercises = []
        for row in _rows(path):
            entry, reference = row["entry_point"], row["prompt"] + row["canonical_solution"]
            asserts = [ast.unparse(node.test) for node in ast.walk(parse(row["test"])) if isinstance(node, ast.Assert)]
            function = module_of(reference).function(entry)
            spec = (function and ast.get_docstring(function)) or ""
            exercises.append(Exercise(row["task_id"], entry, spec, reference, _cases(asserts, "candidate")))
    except (LookupError, TypeError, SyntaxError) as error:
        raise Problem(
            "expected HumanEval's rows, with prompt, entry_point, canonical_solution and test", str(path)
        ) from error
    return exercises


def _cases(asserts: Iterable[str], entry: str) -> tuple[Case, ...]:
    cases: dict[str, Case] = {}
    for line in asserts:
        with suppress(Problem):
            if re.match(rf"\s*(assert )?\s*{entry}\s*\(", line):
                cases |= {case.key: case for case in parse_lines(line.replace("\n", " "), entry)}
    return tuple(cases.values())


def _rows(path: Path) -> Iterator[Any]:
    with os_problems("read the set", path), gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        data = file.read()
    try:
        yield from json.loads(data) if data.lstrip().startswith(b"[") else map(json.loads, data.strip().splitlines())
    except ValueError as error:
        raise Problem("expected JSON or JSON Lines", str(path)) from error
