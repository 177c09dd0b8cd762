"""requests.yaml: things that a person might ask, each with the call that the model should answer with."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from xpshifu.files import yaml_nodes
from xpshifu.files.problem import Problem, count, unknown
from xpshifu.files.text import ended
from xpshifu.task.case_lines import parse_lines
from xpshifu.task.compare import differences
from xpshifu.task.values import to_yaml_words
from xpshifu.toolbox.folder import REQUESTS
from xpshifu.toolbox.tool import Tool

NO_CALL = "none"


class Sample(Struct, frozen=True):
    """`call` is a call in Python's words, or a tool's name for any arguments, or `none`."""

    ask: str
    call: str

    @property
    def tool(self) -> str:
        return "" if self.call.lower() == NO_CALL else self.call.partition("(")[0].strip()

    def arguments(self, tools: Mapping[str, Tool]) -> dict[str, Any] | None:
        """By name; None if any will do. Raises a `Problem` if no tool could be called so."""
        if self.call.lower() != NO_CALL and self.tool not in tools:
            raise Problem(unknown("tool", self.tool, [*tools, NO_CALL]))
        if "(" not in self.call:
            return None
        names, (case,) = list(tools[self.tool].parameters), parse_lines(f"{self.call} -> None", self.tool)
        if len(case.args) > len(names):
            raise Problem(f"{self.tool} takes {count(len(names), 'argument')}")
        for name in case.kwargs.keys() - set(names):
            raise Problem(unknown(f"argument of {self.tool}", name, names))
        return dict(zip(names, case.args, strict=False)) | case.kwargs

    def is_met_by(self, tools: Mapping[str, Tool], name: str, arguments: Mapping[str, Any]) -> bool:
        """To give a default and to leave it out are the same."""
        wanted = self.arguments(tools)
        if name != self.tool or wanted is None:
            return name == self.tool
        defaults = {}
        for parameter, source in tools[name].defaults.items():
            with suppress(ValueError, TypeError):
                defaults[parameter] = ast.literal_eval(source)
        return not any(True for _ in differences(defaults | wanted, {**defaults, **arguments}, None))


def parse_requests(source: str) -> tuple[Sample, ...]:
    root = yaml_nodes.parse(source, REQUESTS)
    if not isinstance(root.value, list | None):
        raise Problem("expected a list, each item with `ask` and `call`", REQUESTS, root.line)
    samples = (yaml_nodes.convert(node, Sample, REQUESTS) for node in root.children)
    return tuple(Sample(each.ask.strip(), " ".join(each.call.strip().splitlines())) for each in samples)


def with_request(source: str, sample: Sample) -> str:
    return f"{ended(source)}- ask: {to_yaml_words(sample.ask)}\n  call: {to_yaml_words(sample.call)}\n"
