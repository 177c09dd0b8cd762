"""MBPP and HumanEval as exercises. An assert that is not a plain call and value is no case, but still scores."""

import ast
import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from inspect import cleandoc
from pathlib import Path
from typing import Any

from msgspec import Struct, ValidationError, convert

from xpshifu.files.problem import Problem, os_problems
from xpshifu.languages.python.module import module_of, parse
from xpshifu.languages.python.signature import header_of
from xpshifu.task import case_file
from xpshifu.task.case import Case
from xpshifu.task.case_lines import doctests, parse_lines
from xpshifu.task.create import blank_files

TARGET = "solution.py"
_MBPP = "MBPP's rows, with task_id, prompt, code and test_list"
_HUMANEVAL = "HumanEval's rows, with task_id, prompt, entry_point, canonical_solution and test"


class Exercise(Struct, frozen=True):
    name: str
    entry: str
    spec: str
    reference: str
    cases: tuple[Case, ...]
    # From the extended (ET) tests. They are for scoring, and must reach no prompt.
    held_out: tuple[Case, ...] = ()
    # The cases that a strategy may see, and the helpers that the target starts with.
    examples: tuple[Case, ...] = ()
    preamble: str = ""
    # The set's own tests, then the extended ones if they were given, each as a program.
    tests: tuple[str, ...] = ()

    def files(self, cases: Iterable[Case]) -> dict[str, str]:
        """A task with these cases and no code."""
        function = module_of(self.reference).function(self.entry)
        entry = header_of(function).removeprefix("def ")[:-1] if function else self.entry
        return blank_files(TARGET, entry, self.spec) | {"cases.yaml": "".join(map(case_file.written, cases))}


class _Mbpp(Struct):
    task_id: int
    prompt: str
    code: str
    test_list: list[str]
    test_imports: list[str] = []


class _HumanEval(Struct):
    task_id: str
    prompt: str
    entry_point: str
    canonical_solution: str
    test: str


def load_set(path: Path, extended: Path | None = None, examples: Path | None = None) -> list[Exercise]:
    first = _rows(path)[0]
    if isinstance(first, dict) and "canonical_solution" in first:
        return load_humaneval(path, extended, examples)
    if not (isinstance(first, dict) and "test_list" in first):
        raise Problem(f"expected {_HUMANEVAL}; or {_MBPP}", str(path))
    if examples:
        raise Problem("--examples is for HumanEval. An MBPP task's example is its first test", str(examples))
    return load_mbpp(path, extended)


def load_mbpp(path: Path, extended: Path | None = None) -> list[Exercise]:
    """The sanitised set, with the ET tests joined on by task."""
    exercises = []
    with _shaped(_MBPP, path):
        rows = convert(_rows(path), list[_Mbpp], strict=False)
        more = _asserts(extended, "test_list", [row.task_id for row in rows])
        for row in rows:
            defined = [piece.binds for piece in module_of(row.code).pieces if not piece.is_import]
            called = re.findall(r"(\w+)\s*\(", row.test_list[0])
            entry = next(name for name in called if any(name in names for names in defined))
            asserts = [row.test_list, *[more.get(row.task_id, [])] * bool(extended)]
            cases, held_out = (_cases(each, entry) for each in (row.test_list, more.get(row.task_id, ())))
            tests = tuple("\n".join([*row.test_imports, *each]) for each in asserts)
            shown = _cases(row.test_list[:1], entry)
            name = f"mbpp/{row.task_id}"
            exercises.append(Exercise(name, entry, row.prompt, row.code + "\n", cases, held_out, shown, "", tests))
    return exercises


def load_humaneval(path: Path, extended: Path | None = None, examples: Path | None = None) -> list[Exercise]:
    """Only the asserts of the other two files are taken, since they edit some prompts."""
    exercises = []
    with _shaped(_HUMANEVAL, path):
        rows = convert(_rows(path), list[_HumanEval])
        names = [row.task_id for row in rows]
        more, given = _asserts(extended, "test_case_list", names), _asserts(examples, "given_tests", names)
        for row in rows:
            name, entry, reference = row.task_id, row.entry_point, row.prompt + row.canonical_solution
            asserts = [ast.unparse(node.test) for node in ast.walk(parse(row.test)) if isinstance(node, ast.Assert)]
            spec, preamble = _spec_and_preamble(reference, entry)
            shown = _cases(given[name] if examples else doctests(spec, entry), entry)
            tests = (f"{row.test}\ncheck({entry})", *["\n".join(more.get(name, ()))] * bool(extended))
            cases, held_out = _cases(asserts, "candidate"), _cases(more.get(name, ()), entry)
            exercises.append(Exercise(name, entry, spec, reference, cases, held_out, shown, preamble, tests))
    return exercises


def _spec_and_preamble(reference: str, entry: str) -> tuple[str, str]:
    module = module_of(reference)
    (piece,) = module.definitions(entry)
    texts = (node.value for node in getattr(piece.node, "body", ()) if isinstance(node, ast.Expr))
    spec = next((each.value for each in texts if isinstance(each, ast.Constant) and isinstance(each.value, str)), "")
    return cleandoc(spec), "".join(module.rows[: piece.start]).strip()


def _cases(asserts: Iterable[str], entry: str) -> tuple[Case, ...]:
    cases: dict[str, Case] = {}
    for line in asserts:
        with suppress(Problem):
            if re.match(rf"\s*(assert |>>> )?\s*{entry}\s*\(", line):
                line = line if line.lstrip().startswith(">>>") else line.replace("\n", " ")
                line = re.sub(r"\) is (None|True|False)\s*$", r") == \1", line)
                cases |= {case.key: case for case in parse_lines(line, entry)}
    return tuple(cases.values())


def _asserts(path: Path | None, key: str, tasks: list[Any]) -> dict[Any, list[str]]:
    if path is None:
        return {}
    with _shaped(f"rows with task_id and {key}, a list of asserts", path):
        found = {str(row["task_id"]): convert(row[key], list[str]) for row in _rows(path)}
    for task in tasks:
        if str(task) not in found:
            raise Problem(f"there is no row for task {task}. Is this file for another set?", str(path))
    return {task: found[str(task)] for task in tasks}


@contextmanager
def _shaped(shape: str, path: Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise Problem(f"expected {shape}. {error}", str(path)) from error
    except (LookupError, TypeError, ValueError, StopIteration, SyntaxError) as error:
        raise Problem(f"expected {shape}", str(path)) from error


def _rows(path: Path) -> list[Any]:
    with os_problems("read the set", path):
        data = path.read_bytes()
    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        source = data.decode(json.detect_encoding(data)).strip()
        lines = filter(str.strip, source.split("\n"))
        rows: list[Any] = json.loads(source) if source.startswith("[") else list(map(json.loads, lines))
    except (ValueError, EOFError, OSError, RecursionError, zlib.error) as error:
        raise Problem("expected JSON or JSON Lines, plain or in gzip. Is the file whole?", str(path)) from error
    if not rows:
        raise Problem("the file has no rows", str(path))
    return rows
