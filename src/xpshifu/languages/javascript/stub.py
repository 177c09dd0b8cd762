"""An entry with an empty body, from its signature or else from its cases."""

import re
from collections.abc import Sequence

from xpshifu.languages.javascript.definitions import named
from xpshifu.languages.javascript.tree import Module
from xpshifu.languages.language import guessed_parameters
from xpshifu.task.case import Case
from xpshifu.task.task import Task


def stub(task: Task, kind: str) -> str:
    name = task.settings.name
    words, _, declared = (each.strip(" {;") for each in task.settings.entry.partition(name))
    prefix = "async " * ("async" in words)
    steps = [step for case in task.calls for step in case.steps]

    def listed(method: str) -> str:
        calls: Sequence[Case] = [step for step in steps if step.method == method]
        if kind == "method":
            calls = [*calls, *(case for case in task.calls if not case.before)]
        return f"({', '.join(guessed_parameters(calls or [Case()] * (kind == 'class'))[0])})"

    if kind == "method":
        method = name.partition(".")[2]
        return f"{prefix}{method}{declared or listed(method)} {{\n  }}"
    if kind == "function":
        return f"{prefix}function {name}{declared or listed('')} {{\n}}"
    headers = [f"constructor{declared if declared.startswith('(') else listed('')}"]
    headers += [method + listed(method) for method in dict.fromkeys(step.method for step in steps) if method]
    return f"class {name} {{\n" + "\n".join(f"  {header} {{\n  }}\n" for header in headers) + "}"


def with_stub(module: Module, name: str, text: str, *, as_module: bool) -> str:
    """A method goes into its class; anything else at the end of the file, exported."""
    source, (owner, _, method) = module.data.decode(), name.partition(".")
    if method:
        end = named(module, owner)[0].body.end_byte - 1
        return module.edited([(len(module.data[:end].rstrip()), end, f"\n\n  {text}\n")])
    start = f"{source.rstrip()}\n\n" * bool(source.strip())
    if as_module:
        return f"{start}export {text}\n"
    exports = [piece for piece in module.pieces if re.match(r"(module\.)?exports\b", piece.text)]
    if any(name in piece.uses for piece in exports):  # a class must be defined before that line runs
        at = exports[0].lead
        return module.edited([(at, at, f"{text}\n\n")])
    export = f"module.exports.{name} = {name};" if exports else f"module.exports = {{ {name} }};"
    return f"{start}{text}\n\n{export}\n"
