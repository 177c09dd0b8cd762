"""Checking a call that a model wrote. Each complaint is worded for the model to act on."""

import json
from collections.abc import Mapping
from typing import Any, NoReturn

from xpshifu.files.problem import Problem, unknown
from xpshifu.files.safe import encodable, shorten
from xpshifu.toolbox.requests import shown_call
from xpshifu.toolbox.schema import NULL
from xpshifu.toolbox.tool import Tool

_LONGEST = 1_000_000  # characters


def checked_call(tools: Mapping[str, Tool], name: str, arguments: str) -> tuple[Tool, dict[str, Any]]:
    """The tool, and the arguments to call it with. Raises a `Problem`."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if not name:
        raise Problem('the call is not JSON, or names no tool. Write {"name": …, "arguments": {…}}')
    if name not in tools:
        raise Problem(shorten(unknown("tool", name, tools), 1_000) if tools else "there are no tools")
    tool, given = tools[name], _parsed(arguments)
    for key in given.keys() - tool.parameters.keys():
        raise Problem(unknown("argument", key, tool.parameters) if tool.parameters else f"{name} takes no arguments")
    unset = {
        key for key in tool.defaults if given.get(key, 0) is None and NULL not in tool.parameters[key].get("anyOf", ())
    }
    given = {key: value for key, value in given.items() if key not in unset}
    required = [key for key in tool.parameters if key not in tool.defaults]
    schema = {"type": "object", "properties": tool.parameters, "required": required}
    if error := best_match(Draft202012Validator(schema).iter_errors(given)):
        place = error.json_path.removeprefix("$").removeprefix(".")
        raise Problem(f"wrong arguments: {place + ': ' * bool(place)}{shorten(encodable(error.message), 500)}")
    return tool, given


def shown(name: str, arguments: str) -> str:
    """A call in Python's words, as far as it can be."""
    try:
        return shown_call(name, _parsed(arguments))
    except Problem:
        return f"{name}({shorten(arguments, 200)})"


def _parsed(arguments: str) -> dict[str, Any]:
    if len(arguments) > _LONGEST:
        raise Problem(f"the arguments are longer than {_LONGEST:,} characters")
    try:
        given = json.loads(arguments.strip() or "{}", parse_float=_number, parse_constant=_refused)
    except (ValueError, RecursionError) as error:
        raise Problem(f"the arguments are not JSON ({error}). Give one JSON object") from error
    if not isinstance(given, dict | None):
        raise Problem("the arguments must be one JSON object, with each parameter's name as a key")
    if encodable(text := json.dumps(given, ensure_ascii=False)) != text:
        raise Problem("the arguments hold half of a surrogate pair. Write the character itself")
    return given or {}


def _number(written: str) -> float:
    """To JSON Schema 2.0 is an integer, so the tool must get one."""
    return int(value) if (value := float(written)).is_integer() and abs(value) < 2**53 else value


def _refused(word: str) -> NoReturn:
    raise ValueError(f"{word} is no number")
