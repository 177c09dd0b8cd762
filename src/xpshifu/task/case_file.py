"""Cases in a YAML file: reading them, and changing one without touching the lines of the others."""

import re
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import get_args

from msgspec.structs import replace

from xpshifu.files import yaml_nodes
from xpshifu.files.problem import Problem, unknown
from xpshifu.files.text import ended
from xpshifu.files.yaml_nodes import Node
from xpshifu.task.case import Case, Kind, Raises
from xpshifu.task.values import Value, to_yaml, to_yaml_block, to_yaml_words

_KEYS = ("name", "kind", "input", "kwargs", "output", "raises", "tolerance", "unordered", "hidden", "why", "steps")
_EXPECTING = ("output", "raises", "tolerance", "unordered")
_STEP_KEYS = ("call", "input", "kwargs", *_EXPECTING)
_MEANT = {"expected": "output", "expect": "output", "result": "output", "args": "input", "error": "raises"}
_MEANT |= {"method": "call"}
_ONE_EXPECTATION = "a case needs exactly one of `output` (which may be null) and `raises`"
_DASH = re.compile(r"^[ ]*-(?=\s)", re.MULTILINE)


@lru_cache(maxsize=4)
def parse_cases(source: str, file: str) -> tuple[Case, ...]:
    return tuple(_case(node, source, file) for node in _list(source, file).children)


def _list(source: str, file: str) -> Node:
    root = yaml_nodes.parse(source, file)
    if not isinstance(root.value, list | None):
        raise Problem("the file must be a list. Start each case with `- `, as in `- input: [1]`", file, root.line)
    return root


def _case(node: Node, source: str, file: str) -> Case:
    case = _call(node, source, file, _KEYS)
    if "steps" not in node.value:
        if case.unchecked:
            raise Problem(_ONE_EXPECTATION, file, node.line)
        return case
    listed = next((value for key, value in node.entries() if key.value == "steps"), None)
    if listed is None or not isinstance(listed.value, list) or not listed.value:
        raise Problem("steps must be a list, as in `- {call: total, output: 5}`", file, node.line_of("steps"))
    for key in node.value.keys() & _EXPECTING:
        raise Problem(f"in a case of steps, `{key}` belongs to a step", file, node.line_of(key))
    *before, last = steps = [_call(each, source, file, _STEP_KEYS) for each in listed.children]
    for step in steps:
        if not step.method.replace("$", "_").isidentifier():
            raise Problem("a step needs `call`, the name of a method or attribute", file, step.line)
    if last.unchecked:
        raise Problem("the last step needs `output` (which may be null) or `raises`", file, last.line)
    made = Case(case.args, case.kwargs, file=file, line=case.line, unchecked=True)
    labels = {"name": case.name, "kind": case.kind, "why": case.why, "hidden": case.hidden, "line": case.line}
    return replace(last, before=(made, *before), **labels)


def _call(node: Node, source: str, file: str, keys: Sequence[str]) -> Case:
    fields = node.value
    if not isinstance(fields, dict):
        example = "{call: add, input: [1]}" if "call" in keys else "{input: [1], output: 2}"
        raise Problem(f"a {'step' if 'call' in keys else 'case'} needs keys, as in `- {example}`", file, node.line)

    def fail(key: object, message: str) -> Problem:
        return Problem(message, file, node.line_of(key))

    def words(key: str) -> str:
        value = fields.get(key)
        if isinstance(value, str | None):
            return (value or "").strip()
        return next((source[v.start : v.end] for k, v in node.entries() if k.value == key), str(value))

    def flag(key: str) -> bool:
        if not isinstance(fields.get(key, False), bool):
            raise fail(key, f"{key} must be true or false")
        return bool(fields.get(key))

    for key in fields:
        if key not in keys:
            meant = f"unknown key {key!r}. Did you mean {_MEANT.get(key)!r}?"
            raise fail(key, meant if _MEANT.get(key) in keys else unknown("key", key, keys))
    if "output" in fields and "raises" in fields:
        raise fail("raises", _ONE_EXPECTATION)
    given = fields.get("input", [])
    kwargs = {} if fields.get("kwargs") is None else fields["kwargs"]
    if not isinstance(kwargs, dict) or not all(isinstance(name, str) and name.isidentifier() for name in kwargs):
        raise fail("kwargs", "kwargs must map names to values, as in `kwargs: {base: 16}`")
    kind = words("kind").lower() or "normal"
    if kind not in get_args(Kind):
        raise fail("kind", unknown("kind", kind, get_args(Kind)))
    tolerance = fields.get("tolerance")
    if tolerance is not None and (type(tolerance) not in (int, float) or not 0 <= tolerance < 1e300):
        raise fail("tolerance", "tolerance must be a number that is not negative, such as 0.01")
    if flag("unordered") and not isinstance(fields.get("output"), list | tuple | frozenset):
        raise fail("unordered", "unordered needs a list as the output")
    raises = _raises(fields["raises"]) if "raises" in fields else None
    if "raises" in fields and raises is None:
        raise fail("raises", 'write `raises: ValueError`, or `raises: {type: ValueError, contains: "range"}`')
    return Case(
        args=tuple(given) if isinstance(given, list) else (given,),
        kwargs=kwargs,
        output=fields.get("output"),
        raises=raises,
        tolerance=None if tolerance is None else float(tolerance),
        unordered=flag("unordered"),
        name=words("name"),
        kind=kind,  # type: ignore[arg-type]
        why=words("why"),
        hidden=flag("hidden"),
        file=file,
        line=node.line,
        method=words("call"),
        unchecked="output" not in fields and "raises" not in fields,
    )


def _raises(given: Value) -> Raises | None:
    fields = given if isinstance(given, dict) else {"type": given}
    name, contains = fields.get("type"), fields.get("contains", "")
    named = isinstance(name, str) and all(part.isidentifier() for part in name.split("."))
    if not named or type(contains) not in (str, int) or fields.keys() - {"type", "contains"}:
        return None
    return Raises(str(name), str(contains))


def written(case: Case) -> str:
    """The case as an item of a YAML list."""
    return "- " + "\n  ".join(_entries(case, block=True)) + "\n"


def _entries(case: Case, *, block: bool = False) -> list[str]:
    def data(value: Value) -> str:
        return to_yaml_block(value, "    ") if block else " " + to_yaml(value)

    steps = [_flow(replace(step, before=(), name="", kind="normal", why="", hidden=False)) for step in case.steps[1:]]
    if steps:  # what is left to say is how the object is made
        case = replace(case.before[0], name=case.name, kind=case.kind, why=case.why, hidden=case.hidden)
    raises = case.raises
    error = raises and (to_yaml({"type": raises.type, "contains": raises.contains}) if raises.contains else raises.type)
    entries = {
        "name": case.name and to_yaml_words(case.name),
        "kind": case.kind != "normal" and case.kind,
        "call": case.method and to_yaml_words(case.method),
        "input": (case.args or not (case.kwargs or case.method or steps)) and data(list(case.args)),
        "kwargs": case.kwargs and data(case.kwargs),
        "steps": "".join(f"\n    - {step}" for step in steps) if block else steps and f"[{', '.join(steps)}]",
        "output": not (raises or case.unchecked) and data(case.output),
        "raises": error,
        "tolerance": case.tolerance is not None and to_yaml(case.tolerance),
        "unordered": case.unordered and "true",
        "hidden": case.hidden and "true",
        "why": case.why and to_yaml_words(case.why),
    }
    return [f"{key}:{'' if str(value)[0].isspace() else ' '}{value}" for key, value in entries.items() if value]


def _flow(case: Case) -> str:
    return "{" + ", ".join(_entries(case)) + "}"


def item_source(source: str, file: str, index: int) -> str:
    """One case as the user wrote it, comments and all, where it can stand alone."""
    root = _list(source, file)
    case = parse_cases(source, file)[index]
    if not root.flow:
        start, end = _block_span(source, root, index)
        item = textwrap.dedent(source[start:end])
        try:
            if _meanings(parse_cases(item, file)) == _meanings([case]):
                return item
        except Problem:
            pass  # it leans on an anchor elsewhere in the file
    return written(case)


def spliced(source: str, file: str, start: int, stop: int, items: str) -> str:
    """The file with cases `start` to `stop` (at most one) replaced by `items`, the text of a YAML list."""
    root = _list(source, file)
    old, new = parse_cases(source, file), parse_cases(items, file)
    if root.children and root.flow:
        result = _spliced_flow(source, root, start, stop, new)
    elif root.children:
        first, last = _block_span(source, root, min(start, len(old) - 1))
        indent = source[first : source.index("-", first)]
        items = textwrap.indent(items if not _list(items, file).flow else "".join(map(written, new)), indent)
        if start == stop:
            first = last = _block_span(source, root, start - 1)[1] if start else first
            spaced = len(old) > 1 and "\n\n" in source[root.children[0].end - 1 : root.children[1].start]
            items = "\n" + items if spaced else items
        result = source[:first] + items + source[last:]
    else:
        result = ended((source[: root.start] + source[root.end :].removeprefix("\n")).rstrip(" ")) + items
    try:
        if _meanings(parse_cases(result, file)) == _meanings([*old[:start], *new, *old[stop:]]):
            return result
    except Problem:
        pass
    raise Problem("other cases lean on these lines, through an anchor or the layout. Edit the whole file instead", file)


def _block_span(source: str, root: Node, index: int) -> tuple[int, int]:
    """From the start of the line with the item's dash to the end of the item's last line."""
    node = root.children[index]
    after = source.rfind("\n", 0, root.children[index - 1].end if index else root.start) + 1
    if index and source[after : root.children[index - 1].end].strip():
        after = root.children[index - 1].end
    last = node.start + len(source[node.start : node.end].rstrip())  # a block of text runs on into the next line
    dash = _DASH.search(source, after, node.start + 1)
    return dash.start() if dash else node.start, source.find("\n", last) + 1 or len(source)


def _spliced_flow(source: str, root: Node, start: int, stop: int, new: Sequence[Case]) -> str:
    items = list(map(_flow, new))
    nodes = root.children
    if start == stop:
        at = nodes[start - 1].end
        return source[:at] + "".join(f",\n  {item}" for item in items) + source[at:]
    rest = source[nodes[start].end :]
    return source[: nodes[start].start] + ", ".join(items) + (rest if items else re.sub(r"\A\s*,", "", rest))


def _meanings(cases: Sequence[Case]) -> list[tuple[object, ...]]:
    return [(case.key, case.name, case.kind, case.why, case.hidden) for case in cases]
