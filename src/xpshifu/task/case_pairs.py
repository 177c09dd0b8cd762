"""Cases as a folder of N.input.json and N.output.json pairs."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from xpshifu.files.problem import Problem, unknown
from xpshifu.files.yaml_nodes import MAX_DEPTH, MAX_VALUES, TOO_DEEP
from xpshifu.task.case import Case
from xpshifu.task.values import Value, show

INPUT, OUTPUT = ".input.json", ".output.json"


def parse_pairs(files: Mapping[str, str], folder: str) -> tuple[Case, ...]:
    stems = {stem for path in files if (stem := _stem(path)) and str(PurePosixPath(path).parent) == folder}
    return tuple(_case(files, stem) for stem in sorted(stems, key=_natural))


def pair_files(case: Case, input_path: str, files: Mapping[str, str]) -> dict[str, str | None]:
    """The two files that hold a case. One that says the same already stays as it is."""
    extras = case.raises or case.kwargs or case.before or case.hidden or case.unordered or case.tolerance is not None
    if extras or len(case.args) != 1 or not _is_json([case.args[0], case.output]):
        raise Problem("a JSON pair holds one argument and one output, both plain JSON. For more, use a cases.yaml")
    values = {input_path: {"desc": case.name, "data": case.args[0]}, output_path(input_path): case.output}
    return {path: _dump(value, files.get(path)) for path, value in values.items()}


def listed(value: Value) -> Value:
    """With lists for its tuples, which a list in a case accepts."""
    if isinstance(value, dict):
        return {key: listed(item) for key, item in value.items()}
    return [listed(item) for item in value] if isinstance(value, list | tuple) else value


def free_path(files: Mapping[str, object], folder: str) -> str:
    names = (PurePosixPath(_stem(path)).name for path in files)
    number = max((int(name) for name in names if name.isdecimal()), default=0) + 1
    return str(PurePosixPath(folder, f"{number}{INPUT}"))


def output_path(input_path: str) -> str:
    return _stem(input_path) + OUTPUT


def _stem(path: str) -> str:
    return next((path.removesuffix(end) for end in (INPUT, OUTPUT) if path.endswith(end)), "")


def _natural(stem: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", stem)]


def _case(files: Mapping[str, str], stem: str) -> Case:
    for have, missing in ((INPUT, OUTPUT), (OUTPUT, INPUT)):
        if stem + missing not in files:
            raise Problem(f"its other half, {PurePosixPath(stem).name}{missing}, is missing", stem + have)
    file = stem + INPUT
    given = load_json(files[file], file)
    if not isinstance(given, dict) or "data" not in given:
        raise Problem('expected {"desc": "what it shows", "data": the argument}', file, 1)
    for key in given.keys() - {"desc", "data"}:
        raise Problem(unknown("key", key, ("desc", "data")), file, 1)
    name = str(given.get("desc") or "").encode(errors="replace").decode()
    return Case(args=(given["data"],), output=load_json(files[stem + OUTPUT], stem + OUTPUT), name=name, file=file)


def load_json(source: str, file: str) -> Value:
    try:
        value = json.loads(source, object_pairs_hook=_without_repeats)
        _check_size(value)
    except json.JSONDecodeError as error:
        fix = "JSON takes double quotes, and no comments or trailing commas"
        raise Problem(f"not valid JSON: {error.msg}. {fix}", file, error.lineno) from error
    except RecursionError as error:
        raise Problem(TOO_DEEP, file) from error
    except ValueError as error:
        raise Problem(str(error).partition(";")[0], file) from error
    return value


def _without_repeats(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    mapping: dict[str, Value] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {key!r} is given twice. Remove one")
        mapping[key] = value
    return mapping


def _check_size(value: Value) -> None:
    level, values = [value], 1
    for _ in range(MAX_DEPTH + 1):
        collections = [each for each in level if isinstance(each, list | dict)]
        if not collections:
            return
        values += sum(len(each) * (2 if isinstance(each, dict) else 1) for each in collections)
        if values > MAX_VALUES:
            raise ValueError(f"more than the limit of {MAX_VALUES:,} values")
        level = [item for each in collections for item in (each.values() if isinstance(each, dict) else each)]
    raise RecursionError


def _is_json(value: Value) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_json(item) for key, item in value.items())
    if isinstance(value, list):
        return all(map(_is_json, value))
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, str | int | None)


def _dump(value: Value, old: str | None) -> str:
    if old is not None and show(json.loads(old)) == show(value):
        return old
    indented = re.search(r"\n([ \t]+)", old or "\n  ")
    return json.dumps(value, indent=indented[1] if indented else None, ensure_ascii=False) + "\n"
