"""From a sentence to a task: a signature from the model, then a draft beside the other tools."""

import os
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem, unknown
from xpshifu.files.safe import shorten
from xpshifu.languages import read_task
from xpshifu.languages.python.imports import standard_import
from xpshifu.languages.python.module import Function, module_of
from xpshifu.languages.python.signature import header_of
from xpshifu.languages.reply import split_reasoning
from xpshifu.languages.starting import files_around, task_for
from xpshifu.models.model import ModelProblem, Request
from xpshifu.steps.consult import Consultant, Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.tools.prompts import closest, prompt
from xpshifu.steps.tools.verdicts import toolbox_of
from xpshifu.task import case_file
from xpshifu.task.case_lines import parse_lines
from xpshifu.task.create import blank_files, create_task
from xpshifu.task.project import NOTE
from xpshifu.task.settings import SETTINGS
from xpshifu.task.values import to_yaml
from xpshifu.toolbox.contents import Toolbox
from xpshifu.toolbox.folder import DRAFT, TASKS
from xpshifu.toolbox.tool import Tool, checked_name, read_tool

_TRIES = 3
_HEADER = re.compile(r"^[ \t`]*((?:async )?def \w+\(.*?\)(?: *->[^:\n`]+)?)", re.MULTILINE | re.DOTALL)


def examples_for(toolbox: Toolbox, sentence: str, names: Sequence[str] | None = None) -> list[Tool]:
    """The named tools, or else the closest one."""
    for name in (each for each in names or () if each not in toolbox.tools):
        raise Problem(unknown("tool", name, toolbox.tools))
    if names is None:
        return closest(toolbox.tools.values(), sentence)[:1]
    return [toolbox.tools[name] for name in dict.fromkeys(names)]


class Namer:
    """Afterwards `signature` is one that a new tool can have."""

    def __init__(self, folder: Path, sentence: str, cases: Sequence[str] = ()) -> None:
        """`cases` are one line each. They have said the name already."""
        self._folder, self._sentence, self._cases = folder, sentence, cases
        self.signature = ""

    async def name(self, desk: Desk, purse: Purse) -> Step:
        toolbox, complaint = toolbox_of(desk.state), ""
        if given := "".join(self._cases[:1]).partition("(")[0].strip():
            check_signature(self._folder, given)
        consultant = Consultant(await desk.model(), desk.config, purse)
        examples = "\n\n".join(map(_example, closest(toolbox.tools.values(), self._sentence)[2::-1]))
        for number in range(min(_TRIES, purse.calls)):
            values = {"examples": examples, "request": self._sentence, "cases": shorten("\n".join(self._cases), 600)}
            asked = prompt("signature", note=toolbox.note, hint=complaint, **values)
            request = Request("", asked, 0.7 * bool(number), 2_048)
            yield consultant.ask("naming the tool", request, _has_header)
            found = _HEADER.search(split_reasoning(consultant.reply)[1])
            try:
                if not found:
                    raise Problem("it has no line that starts with def")
                header = re.sub(r"(?<=def )\w+", given, found[1], count=1) if given else found[1]
                name, files = _task(self._folder, header, self._sentence, [], self._cases)
                self.signature = _signature(name, files[_target(name)])
                return
            except Problem as problem:
                complaint = problem.message
        raise ModelProblem(f"the model gave no usable signature ({complaint or 'no call is left'}). Write it yourself")


def new_task(folder: Path, sentence: str, signature: str, examples: Sequence[Tool], cases: Sequence[str] = ()) -> Path:
    name, files = _task(folder, signature, sentence, examples, cases)
    _mark(folder)
    create_task(path := folder / TASKS / name, files)
    return path


def task_of_tool(folder: Path, name: str) -> Path:
    """The task around a tool that exists, which is made if there is none."""
    source = f"{folder / name}.py:{name}"
    _mark(folder)
    if found := task_for(source):
        return found
    create_task(path := folder / TASKS / name, files_around(path, source))
    return path


def check_signature(folder: Path, signature: str) -> None:
    _draft(folder, signature, "")


def _mark(folder: Path) -> None:
    """The note makes the toolbox a project, so that its tasks can reach its files."""
    if not os.path.lexists(folder / NOTE):
        text.write(folder / NOTE, "", replacing=None)


def _target(name: str) -> str:
    """The draft lies beside the tools, so that it finds their files and helpers just as it will once it is filed."""
    return f"../../{name}{DRAFT}"


def _task(
    folder: Path, signature: str, sentence: str, examples: Sequence[Tool], cases: Sequence[str]
) -> tuple[str, dict[str, str]]:
    name, stub = _draft(folder, signature, sentence)
    files = blank_files(_target(name), name, sentence) | {_target(name): stub}
    files[SETTINGS] += f"like: {to_yaml([f'../../{each}' for each in (NOTE, *(tool.file for tool in examples))])}\n"
    if cases:
        files["cases.yaml"] = "".join(map(case_file.written, parse_lines("\n".join(cases), name)))
    for fault in read_task(files).faults:
        raise Problem(fault.message)
    return name, files


def _draft(folder: Path, signature: str, sentence: str) -> tuple[str, str]:
    """The tool's name, and its file with no body yet."""
    header = signature.strip().removesuffix(":")
    header = header if header.startswith(("def ", "async def ")) else f"def {header}"
    name = checked_name(header.partition("def ")[2].partition("(")[0].strip())
    for taken in (
        each for each in (f"{name}.py", f"{name}{DRAFT}", f"{TASKS}/{name}") if os.path.lexists(folder / each)
    ):
        raise Problem(f"the name {name} is taken, by {taken}, which is left alone. Choose another")
    try:
        (piece,) = module_of(f"{header}{'()' * ('(' not in header)}:\n ...").pieces
        assert isinstance(piece.node, Function)
    except (SyntaxError, ValueError):
        raise Problem("write the signature in Python, as in find_mail(sender: str) -> list[str]") from None
    imports = "".join(sorted(filter(None, (standard_import(each, header) for each in piece.uses))))
    words = textwrap.indent(sentence.strip().replace("\\", "\\\\").replace('"""', "'''"), "    ").lstrip()
    docstring = f'"""{words}{" " * words.endswith(chr(34))}"""'
    stub = f"{imports}\n\n{header_of(piece.node)}\n    {docstring}\n    ...\n".lstrip()
    try:
        read_tool(name, stub)
    except Problem as problem:
        raise Problem(problem.message) from problem
    return name, stub


def _signature(name: str, source: str) -> str:
    function = module_of(source).function(name)
    return header_of(function).removeprefix("def ").removesuffix(":") if function else name


def _example(tool: Tool) -> str:
    request = tool.description.partition("\n\n")[0] or tool.name.replace("_", " ")
    return f"Request: {request}\ndef {_signature(tool.name, tool.source)}:"


def _has_header(answer: str) -> bool:
    return bool((found := _HEADER.search(answer)) and "\n" in answer[found.end() :])
