"""A toolbox, as a pure reading of its files' texts."""

import json
from collections.abc import Mapping
from functools import cached_property
from hashlib import blake2b

import msgspec
from msgspec import Struct

from xpshifu.files import yaml_nodes
from xpshifu.files.problem import Problem
from xpshifu.task.project import NOTE
from xpshifu.task.task import Fault, Files
from xpshifu.toolbox.folder import DESCRIPTIONS, DRAFT, REQUESTS
from xpshifu.toolbox.requests import Sample, parse_requests
from xpshifu.toolbox.tool import Tool, read_tool


class Described(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An entry of descriptions.yaml."""

    description: str = ""
    parameters: dict[str, str] = {}


class Toolbox(Struct, frozen=True, dict=True):
    """Whatever could be read. A file with a mistake is among the `faults`, and is no tool."""

    note: str
    tools: Mapping[str, Tool]
    samples: tuple[Sample, ...]
    faults: tuple[Fault, ...]

    @property
    def lacking(self) -> list[Tool]:
        """The tools that miss some description."""
        return [tool for tool in self.tools.values() if tool.undescribed or not tool.description]

    @cached_property
    def digest(self) -> str:
        """Of all that a model is told."""
        told = [self.note, *(tool.schema() for tool in self.tools.values())]
        return blake2b(json.dumps(told).encode(), digest_size=8).hexdigest()


def read_toolbox(files: Files, faults: tuple[Fault, ...] = ()) -> Toolbox:
    found, tools = list(faults), {}
    written: dict[str, Described] = {}
    samples: tuple[Sample, ...] = ()
    try:
        written = descriptions(files)
    except Problem as problem:
        found.append(Fault.of(problem))
    for path in sorted(path for path in files if path.endswith(".py") and not path.endswith(DRAFT)):
        try:
            tool = read_tool(path.removesuffix(".py"), files[path])
            more = written.get(tool.name)
            tools[tool.name] = tool.with_descriptions(more.description, more.parameters) if more else tool
        except Problem as problem:
            found.append(Fault.of(problem))
    try:
        samples = parse_requests(files.get(REQUESTS, ""))
    except Problem as problem:
        found.append(Fault.of(problem))
    return Toolbox(files.get(NOTE, "").strip(), tools, samples, tuple(found))


def descriptions(files: Files) -> dict[str, Described]:
    root = yaml_nodes.parse(files.get(DESCRIPTIONS, ""), DESCRIPTIONS)
    try:
        return msgspec.convert(root.value or {}, dict[str, Described])
    except msgspec.ValidationError as error:
        shape = "each tool's name, and under it `description` and `parameters`"
        raise Problem(f"expected {shape}. {error}", DESCRIPTIONS) from error
