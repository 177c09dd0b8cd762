"""The entry's signature, and whether each case can call it."""

import ast
import keyword
from collections.abc import Sequence
from functools import lru_cache

from xpshifu.files.problem import Problem, count, unknown
from xpshifu.languages.language import guessed_parameters
from xpshifu.languages.python.module import Function, Module, module_of, parse
from xpshifu.task.case import Case
from xpshifu.task.task import Task
from xpshifu.task.values import to_yaml


def declared(task: Task) -> Function | None:
    """The signature in xpshifu.yaml, or None where it gives a bare name."""
    entry, name = task.settings.entry, task.settings.name
    parts = name.split(".")
    if len(parts) < 3 and all(each.isidentifier() and not keyword.iskeyword(each) for each in parts):
        if entry.removeprefix("class ").strip(" :") == name:
            return None
        if function := _parsed(entry.removeprefix("class ").replace(name, parts[-1], 1)):
            return None if is_class(task) else function if not parts[1:] else _with_self(function, task)
    example = '"parse_port(value: str) -> int"'
    raise task.mistake("entry", f"entry must be a function's name or its signature, as in {example}, not {entry!r}")


def is_class(task: Task) -> bool:
    name = task.settings.name
    if found := module_of(task.source or "").definitions(name):
        return isinstance(found[0].node, ast.ClassDef)
    has_steps = name[:1].isupper() and any(case.before for case in task.calls)
    return "." not in name and (task.settings.entry.startswith("class ") or has_steps)


def _with_self(function: Function, task: Task) -> Function:
    """A method's signature may leave it out."""
    written = module_of(task.source or "").function(task.settings.name)
    first = parameters(written)[:1] if written and not _is_static(written) else [] if written else ["self"]
    if parameters(function)[:1] == first or not first:
        return function
    return _parsed(header_of(function).replace("(", f"({first[0]}, ", 1)) or function


def _is_static(function: Function) -> bool:
    return "staticmethod" in map(ast.unparse, function.decorator_list)


@lru_cache(maxsize=8)
def _parsed(entry: str) -> Function | None:
    prefix = "" if entry.startswith(("def ", "async def ")) else "def "
    try:
        body = parse(f"{prefix}{entry.removesuffix(':')}:\n ...").body
    except SyntaxError:
        return None
    return body[0] if len(body) == 1 and isinstance(body[0], Function) and len(body[0].body) == 1 else None


def known(task: Task) -> Function | None:
    return declared(task) or module_of(task.source or "").function(task.settings.name)


def header(task: Task) -> str:
    """The `def` line, made up from the cases where nothing gives one."""
    if function := known(task):
        return header_of(function)
    method = task.settings.name.partition(".")[2]
    return _guessed(method or task.settings.name, _calls_of(task), ["self"] * bool(method))


def stub(task: Task) -> str:
    """A class has the methods that its cases call."""
    if not is_class(task):
        return f"{header(task)}\n    ...\n"
    steps = [step for case in task.calls for step in case.steps]
    given = _parsed(task.settings.entry.removeprefix("class ").replace(task.settings.name, "__init__", 1))
    headers = [header_of(_with_self(given, Task({}, task.settings, (), ())))] if given else []
    for method in dict.fromkeys(["", *(step.method for step in steps)]):
        calls = [step for step in steps if step.method == method] or [Case()]
        headers += [_guessed(method or "__init__", calls, ["self"])] * (
            not keyword.iskeyword(method) and bool(method or not given)
        )
    return f"class {task.settings.name}:\n" + "\n".join(f"    {each}\n        ...\n" for each in headers)


def _calls_of(task: Task) -> list[Case]:
    """The cases and steps that call the entry."""
    method = task.settings.name.partition(".")[2]
    return [step for case in task.calls for step in case.steps if step.method == method or not case.before]


def _guessed(name: str, calls: Sequence[Case], first: list[str]) -> str:
    names, required = guessed_parameters(calls)
    named = dict.fromkeys(each for case in calls for each in case.kwargs if not keyword.iskeyword(each))
    optional = [*names[required:], *(each for each in named if each not in names)]
    return f"def {name}({', '.join([*first, *names[:required], *(f'{each}=None' for each in optional)])}):"


def header_of(function: Function) -> str:
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    kind = "async def" if isinstance(function, ast.AsyncFunctionDef) else "def"
    generic = ", ".join(map(ast.unparse, getattr(function, "type_params", ())))
    parameters = ast.unparse(function.args)
    for argument in ast.walk(function.args):  # unparse leaves out the spaces around an annotated default
        if isinstance(argument, ast.arg) and argument.annotation:
            parameters = parameters.replace(f"{ast.unparse(argument)}=", f"{ast.unparse(argument)} = ")
    return f"{kind} {function.name}{generic and f'[{generic}]'}({parameters}){returns}:"


def parameters(function: Function) -> list[str]:
    given = function.args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [each.arg for each in every if each]


def check_cases(task: Task, module: Module) -> None:
    existing = module.function(task.settings.name)
    function = declared(task) or (existing if existing and not existing.decorator_list else None)
    bound = "." in task.settings.name and not (existing and _is_static(existing))
    for case in _calls_of(task) if function else ():
        if function and (mistake := _mistake(function, case, bound)):
            raise Problem(mistake, case.file, case.line)


def _mistake(function: Function, case: Case, bound: bool) -> str | None:
    given, name = function.args, function.name
    positional = [each.arg for each in (*given.posonlyargs, *given.args)][bound:]
    if len(case.args) > len(positional) and not given.vararg:
        fix = "Remove the extra ones, or change the signature"
        if len(positional) - len(given.defaults) <= 1 <= len(positional):
            listed = to_yaml([list(case.args)])
            fix = f"To pass one list, write input: {listed if len(listed) < 50 else '[[…]]'}"
        return f"{name} takes {count(len(positional), 'argument')}, input has {len(case.args)}. {fix}"
    by_name = [each.arg for each in (*given.args, *given.kwonlyargs)]
    for key in case.kwargs:
        if key in positional[: len(case.args)] and key in by_name:
            return f"{key} is given both in input and in kwargs. Remove one"
        if key not in by_name and not given.kwarg:
            return unknown(f"argument of {name}", key, by_name)
    required = positional[len(case.args) : max(len(positional) - len(given.defaults), 0)]
    required += [each.arg for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not default]
    if missing := [each for each in required if each not in case.kwargs]:
        fix = "Add it to input" if case.args or case.kwargs else "To pass one empty list, write input: [[]]"
        if len(case.args) == 1 and isinstance(case.args[0], dict):
            fix = "A mapping in input is one argument; for arguments by name, write kwargs"
        return f"{name} needs a value for {', '.join(missing)}. {fix}"
    return None
