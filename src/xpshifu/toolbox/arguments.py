"""Checking a call that a model wrote. Each complaint is worded for the model to act on."""

import json
import math
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from functools import partial
from typing import Any, NoReturn
from uuid import UUID

from xpshifu.files.problem import Problem, unknown
from xpshifu.files.safe import encodable, shorten
from xpshifu.task.values import show
from xpshifu.toolbox.schema import NULL
from xpshifu.toolbox.tool import Tool

_LONGEST = 1_000_000  # characters
# As the worker reads them. jsonschema's own checks skip a format whose optional package is missing.
_FORMATS: dict[str, Callable[[str], object]] = {
    "date": date.fromisoformat,
    "date-time": datetime.fromisoformat,
    "time": time.fromisoformat,
    "uuid": UUID,
}


def checked_call(tools: Mapping[str, Tool], name: str, arguments: str) -> tuple[Tool, dict[str, Any]]:
    """The tool, and the arguments to call it with. Raises a `Problem`."""
    from jsonschema import Draft202012Validator, FormatChecker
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
    formats = FormatChecker(())
    for kind, read in _FORMATS.items():
        formats.checks(kind, ValueError)(partial(_is_read, read))
    if error := best_match(Draft202012Validator(schema, format_checker=formats).iter_errors(given)):
        place = error.json_path.removeprefix("$").removeprefix(".")
        raise Problem(f"wrong arguments: {place + ': ' * bool(place)}{shorten(encodable(error.message), 500)}")
    return tool, given


def shown(name: str, arguments: str) -> str:
    """A call in Python's words, as far as it can be. One that can run is shown whole."""
    try:
        arguments = ", ".join(f"{key}={show(value)}" for key, value in _parsed(arguments).items())
    except (Problem, RecursionError):
        arguments = shorten(arguments, 200)
    return f"{name}({arguments})"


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


def _is_read(read: Callable[[str], object], value: object) -> bool:
    return not isinstance(value, str) or read(value) is not None


def _number(written: str) -> float:
    """To JSON Schema 2.0 is an integer, so the tool must get one."""
    if math.isinf(value := float(written)):
        _refused(shorten(written, 20))
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _refused(word: str) -> NoReturn:
    raise ValueError(f"{word} is no number")
