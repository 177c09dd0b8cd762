"""Cases as plain node:test tests."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.languages.javascript import JavaScript
from xpshifu.task.case import Case
from xpshifu.task.folder import TaskFolder
from xpshifu.task.task import MANIFEST, Task
from xpshifu.task.values import Value

_SUPPORT = Path(__file__).with_name("support.js.txt")
_AS_MODULE = """\
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
"""
_LARGEST_EXACT = 2**53


def source(folder: TaskFolder, task: Task, path: Path, heading: str) -> str:
    settings, language = task.settings, JavaScript(task.settings.target)
    owner = settings.name.partition(".")[0]
    if not language.is_exported(language.with_stub(task), owner):
        raise Problem(f"a test file can only reach what is exported. Export {owner} first", settings.target)
    relative = os.path.relpath(folder.locate(settings.target), path.parent)
    constants = {
        "TARGET": f"./{relative}".replace("./../", "../", 1),
        "ENTRY": settings.name,
        "IS_MODULE": language.is_module(task),
        "MILLISECONDS": math.ceil(settings.timeout * 1000),
    }
    imports, _, support = _SUPPORT.read_text("utf-8").partition("// TESTS\n")
    stated = "".join(f"const {name} = {_literal(value)};\n" for name, value in constants.items())
    tests = "".join(_test(case, number, settings.name) for number, case in enumerate(task.calls, 1))
    start = _AS_MODULE if _is_module(path) else '"use strict";\n\n'
    return f"// {heading}\n{start}{imports}{stated}{tests}\n{support}"


def _is_module(path: Path) -> bool:
    manifests = (text.read(each / MANIFEST) for each in path.parents) if path.suffix == ".js" else iter(())
    with suppress(ValueError, AttributeError):
        return path.suffix == ".mjs" or bool(json.loads(next(filter(None, manifests), "{}")).get("type") == "module")
    return False


def _test(case: Case, number: int, entry: str) -> str:
    body = f"async (entry) => {{\n{''.join(_rows(case))}}}"
    title, body = (f"hidden {number}", f"hidden({body})") if case.hidden else (case.title(entry), body)
    return f"\ncheck({_literal(title)}, {body});\n"


def _rows(case: Case) -> Iterator[str]:
    for step in case.steps:
        arguments = "".join(f", {_literal(value)}" for value in step.args)
        if case.before and not step.method:
            yield f"  const it = make(entry{arguments});\n"
            continue
        call = f"step(it, {_literal(step.method)}{arguments})" if step.method else f"call(entry{arguments})"
        if step.raises:
            contains = f", {_literal(step.raises.contains)}" * bool(step.raises.contains)
            yield f"  await throws({call}, {_literal(step.raises.type)}{contains});\n"
        elif step.unchecked:
            yield f"  await {call};\n"
        else:
            loosely = {"tolerance": step.tolerance} if step.tolerance is not None else {}
            options = f", {_literal(loosely | {'unordered': True} if step.unordered else loosely)}"
            output = _literal(step.output, expected=True)
            yield f"  expect(await {call}, {output}{options * bool(loosely or step.unordered)});\n"


def _literal(value: Value, *, expected: bool = False) -> str:
    inner = partial(_literal, expected=expected)
    match value:
        case float() if expected and value.is_integer():
            return f"about({json.dumps(value)})"
        case int() if abs(value) >= _LARGEST_EXACT:
            return f"{'-' * (value < 0)}{hex(abs(value)) if value.bit_length() > 10_000 else abs(value)}n"
        case bytes():
            return f'Buffer.from("{value.hex()}", "hex")'
        case list() | tuple():
            return f"[{', '.join(map(inner, value))}]"
        case frozenset():
            return f"new Set({inner(sorted(value, key=repr))})"
        case dict() if all(isinstance(key, str) for key in value):
            keys = (f"[{_literal(key)}]" if key == "__proto__" else _literal(key) for key in value)
            return (
                "{" + ", ".join(f"{key}: {inner(item)}" for key, item in zip(keys, value.values(), strict=True)) + "}"
            )
        case dict():
            return "new Map([" + ", ".join(f"[{_literal(key)}, {inner(item)}]" for key, item in value.items()) + "])"
    return json.dumps(value, ensure_ascii=False)
