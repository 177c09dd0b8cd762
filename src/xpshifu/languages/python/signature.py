"""The entry's signature, and whether each case can call it."""

import ast
import keyword
from functools import lru_cache

from xpshifu.files.problem import Problem, count, unknown
from xpshifu.languages.python.module import Function, Module, module_of, parse
from xpshifu.task.case import Case
from xpshifu.task.settings import SETTINGS, line_of
from xpshifu.task.task import Task
from xpshifu.task.values import to_yaml


def declared(task: Task) -> Function | None:
    """The signature in xpshifu.yaml, or None where it gives a bare name."""
    entry = task.settings.entry.strip()
    if entry.isidentifier() and not keyword.iskeyword(entry):
        return None
    if function := _parsed(entry):
        return function
    message = f'entry must be a function\'s name or its signature, as in "parse_port(value: str) -> int", not {entry!r}'
    raise Problem(message, SETTINGS, line_of(task.files[SETTINGS], "entry"))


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
    counts = [len(case.args) for case in task.cases] or [1]
    names = ["value"] if max(counts) == 1 else [f"arg{number + 1}" for number in range(max(counts))]
    named = dict.fromkeys(name for case in task.cases for name in case.kwargs if not keyword.iskeyword(name))
    optional = [*names[min(counts) :], *(name for name in named if name not in names)]
    return f"def {task.settings.name}({', '.join([*names[: min(counts)], *(f'{name}=None' for name in optional)])}):"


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
    for case in task.cases if function else ():
        if function and (mistake := _mistake(function, case)):
            raise Problem(mistake, case.file, case.line)


def _mistake(function: Function, case: Case) -> str | None:
    given, name = function.args, function.name
    positional = [each.arg for each in (*given.posonlyargs, *given.args)]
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
