"""Objects such as dates and dataclasses as plain values, and back. Exported test files hold a copy of this."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ONLY_PLAIN = re.compile(r"(?i:\b(int|float|str|bool|bytes|list|dict|tuple|set|none|any|optional|class|typing)\b|\W)*")


def _kinds(kind: Any) -> set[str]:
    return {f"{each.__module__.partition('.')[0].lstrip('_')}.{each.__name__}" for each in kind.__mro__}


def forms(value: Any) -> list[Any]:
    """Each plain value that the object matches, the most telling first."""
    kind = type(value)
    kinds = _kinds(kind)
    if "enum.Enum" in kinds:
        names = [value.name, f"{kind.__name__}.{value.name}"]
        return [value.value, *names] if isinstance(value.value, str) else [*names, value.value]
    if kinds & {"decimal.Decimal", "fractions.Fraction"}:
        return [str(value), int(value) if abs(float(value)) < 1e300 and value == int(value) else float(value)]
    if kinds & {"datetime.date", "datetime.time"}:
        return [value.isoformat(), str(value), value.isoformat().replace("+00:00", "Z")]
    if "datetime.timedelta" in kinds:
        return [value.total_seconds()]
    if kinds & {"pathlib.PurePath", "uuid.UUID"}:
        return [str(value)]
    if kinds & {"numpy.ndarray", "numpy.generic"}:
        return [value.tolist()] if type(value.tolist()) is not kind else []
    if "pydantic.BaseModel" in kinds:
        return [dict(value)]
    if hasattr(kind, "__dataclass_fields__"):
        return [{each.name: getattr(value, each.name) for each in __import__("dataclasses").fields(value)}]
    if hasattr(kind, "__attrs_attrs__"):
        return [{each.name: getattr(value, each.name) for each in kind.__attrs_attrs__}]
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return [tuple(value), dict(zip(kind._fields, value))]
    if kinds & {"collections.Mapping", "builtins.mappingproxy"} and not isinstance(value, dict):
        return [dict(value)]
    if kinds & {"builtins.range", "collections.deque", *(f"builtins.dict_{of}" for of in ("keys", "values", "items"))}:
        return [iter(value)]
    return []


def wants_objects(function: Any) -> bool:
    """Whether its annotations name more than plain data."""
    annotated = function.__init__ if isinstance(function, type) else function  # type: ignore[misc]
    annotations = getattr(annotated, "__annotations__", None) or {}
    if isinstance(function, type) and not annotations:
        annotations = getattr(function, "__annotations__", {})
    return any(name != "return" and not _ONLY_PLAIN.fullmatch(str(hint)) for name, hint in annotations.items())


def fitted(function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The arguments, with plain values made into the objects that the annotations ask for."""
    if not wants_objects(function):
        return args, kwargs
    import inspect

    try:
        signature = inspect.signature(function)
        bound = signature.bind(*args, **kwargs)
    except (TypeError, ValueError):
        return args, kwargs  # the call will say what is wrong
    home = vars(inspect.getmodule(inspect.unwrap(function)) or inspect)
    for name, value in bound.arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            bound.arguments[name] = [_built(parameter.annotation, each, home) for each in value]
        elif parameter.kind is not parameter.VAR_KEYWORD:
            bound.arguments[name] = _built(parameter.annotation, value, home)
    return bound.args, bound.kwargs


def _built(hint: Any, value: Any, home: dict[str, Any]) -> Any:
    """A value that does not fit is passed as it is, for the code to refuse."""
    import typing

    try:
        hint = getattr(hint, "__forward_arg__", hint)
        if isinstance(hint, str):
            return _built(eval(hint, home), value, home)
        origin, inner = typing.get_origin(hint), typing.get_args(hint)
        if origin is typing.Annotated:
            return _built(inner[0], value, home)
        if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
            made = () if type(value) in inner else (_built(each, value, home) for each in inner)
            return next((each for each in made if each is not value), value)
        if "numpy.ndarray" in _kinds(origin or hint):
            return __import__("numpy").array(value) if isinstance(value, list) else value
        if inner and isinstance(value, dict):
            return {_built(inner[0], key, home): _built(inner[-1], item, home) for key, item in value.items()}
        if inner and isinstance(value, (list, tuple, set)):
            hints = (
                inner if origin is tuple and len(inner) == len(value) and ... not in inner else inner[:1] * len(value)
            )
            return type(value)(_built(*pair, home) for pair in zip(hints, value))
        return _object(hint, value)
    except Exception:
        return value


def _object(kind: Any, value: Any) -> Any:
    kinds = _kinds(kind)
    if "enum.Enum" in kinds:
        name = value.removeprefix(f"{kind.__name__}.") if isinstance(value, str) else None
        return kind[name] if name in kind.__members__ else kind(value)
    if kinds & {"decimal.Decimal", "fractions.Fraction"} and type(value) in (str, int, float):
        return kind(str(value))
    if kinds & {"datetime.date", "datetime.time"}:
        return kind.fromisoformat(value.replace("Z", "+00:00"))
    if "datetime.timedelta" in kinds:
        return kind(seconds=value)
    if kinds & {"pathlib.PurePath", "uuid.UUID"} and isinstance(value, str):
        return kind(value)
    if "pydantic.BaseModel" in kinds or any(
        hasattr(kind, each) for each in ("__dataclass_fields__", "__attrs_attrs__")
    ):
        args, kwargs = fitted(kind, (), value)
        return kind(*args, **kwargs)
    return value
