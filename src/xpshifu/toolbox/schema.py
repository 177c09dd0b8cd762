"""Annotations as JSON schemas, in the part of JSON Schema that OpenAI's strict mode takes."""

import ast
from collections.abc import Sequence
from typing import Any, TypeAlias

from xpshifu.files.problem import Problem
from xpshifu.files.safe import encodable, shorten
from xpshifu.languages.python.module import parse

Schema: TypeAlias = dict[str, Any]
NULL = {"type": "null"}
_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "Path": "string"}
_FORMATS = {"date": "date", "datetime": "date-time", "time": "time", "UUID": "uuid"}
_LISTS = ("list", "List", "Sequence", "Iterable", "Collection")
_MAX_DEPTH, _MAX_PARTS = 9, 1_000  # strict mode takes ten levels, with the arguments' own
_FIX = "Use str, int, float, bool, a date, a Literal or list of those, or a dataclass, TypedDict or Enum of this file"


class Annotations:
    """Of one file, whose classes and aliases they may name."""

    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self._named: dict[str, ast.ClassDef | ast.expr] = {}
        self._parts = 0
        for node in body:
            match node:
                case ast.ClassDef(name):
                    self._named[name] = node
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    self._named[name] = value
                case _ if type(node).__name__ == "TypeAlias":  # from Python 3.12
                    self._named[vars(node)["name"].id] = vars(node)["value"]

    def schema(self, node: ast.expr, depth: int = 0) -> Schema:
        """Raises a `Problem` for a type that has none."""
        self._parts += 1
        if depth > _MAX_DEPTH or self._parts > _MAX_PARTS:
            raise Problem(f"{_shown(node)} holds itself, or is too large for a schema")
        name = _last_name(node.value if isinstance(node, ast.Subscript) else node)
        inner = node.slice if isinstance(node, ast.Subscript) else None
        parts = inner.elts if isinstance(inner, ast.Tuple) else [inner] if inner else []
        match node:
            case ast.Constant(None):
                return NULL
            case ast.Constant(str(quoted)):
                return self.schema(_unquoted(quoted), depth + 1)
            case ast.BinOp(left, ast.BitOr(), right):
                return any_of(self.schema(left, depth), self.schema(right, depth))
            case ast.Name() if isinstance(defined := self._named.get(name), ast.ClassDef):
                return self._class(defined, depth)
            case ast.Name() if isinstance(defined := self._named.get(name), ast.expr):
                return self.schema(defined, depth + 1)
        if parts and name in ("Optional", "Union"):
            return any_of(*(self.schema(each, depth) for each in parts), *[NULL] * (name == "Optional"))
        if parts and name == "Annotated":
            notes = (each.value for each in parts if isinstance(each, ast.Constant) and isinstance(each.value, str))
            return described(self.schema(parts[0], depth), next(notes, ""))
        if parts and name == "Literal":
            return _choice(parts)
        if len(parts) == 1 and name in _LISTS:
            return {"type": "array", "items": self.schema(parts[0], depth + 1)}
        if not parts and name in _TYPES:
            return {"type": _TYPES[name]}
        if not parts and name in _FORMATS:
            return {"type": "string", "format": _FORMATS[name]}
        raise Problem(f"{_shown(node)} has no schema. {_FIX}")

    def _class(self, node: ast.ClassDef, depth: int) -> Schema:
        marks = {
            _last_name(each.func if isinstance(each, ast.Call) else each)
            for each in (*node.bases, *node.decorator_list)
        }
        if any(mark.endswith("Enum") for mark in marks):
            members = [each for each in node.body if isinstance(each, ast.Assign)]
            if all(isinstance(each.value, ast.Constant) for each in members):
                return _choice([each.value for each in members])
            return _choice([ast.Constant(ast.unparse(each.targets[0])) for each in members])
        if not marks or not marks <= {"TypedDict", "dataclass", "BaseModel"}:
            raise Problem(f"{node.name} has no schema. {_FIX}")
        fields = (each for each in node.body if isinstance(each, ast.AnnAssign))
        return an_object({ast.unparse(each.target): self.schema(each.annotation, depth + 1) for each in fields})


def an_object(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def any_of(*schemas: Schema) -> Schema:
    flat = [each for schema in schemas for each in schema.get("anyOf", [schema])]
    distinct = [each for number, each in enumerate(flat) if each not in flat[:number]]
    return {"anyOf": distinct} if distinct[1:] else distinct[0]


def described(schema: Schema, description: str) -> Schema:
    return {**schema, "description": encodable(description)} if description else schema


def _choice(nodes: Sequence[ast.expr]) -> Schema:
    by_type: dict[str, list[object]] = {}
    for node in nodes:
        try:
            value = ast.literal_eval(node)
            by_type.setdefault("null" if value is None else _TYPES[type(value).__name__], []).append(value)
        except (ValueError, TypeError, KeyError):
            raise Problem(f"{_shown(node)} has no schema: a choice must be text, a number or None") from None
    if not by_type:
        raise Problem("a choice of nothing has no schema")
    return any_of(*(NULL if kind == "null" else {"type": kind, "enum": values} for kind, values in by_type.items()))


def _unquoted(annotation: str) -> ast.expr:
    try:
        match parse(annotation.strip()).body:
            case [ast.Expr(value)]:
                return value
    except SyntaxError:
        pass
    raise Problem(f"{shorten(annotation, 60)!r} has no schema. {_FIX}")


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _shown(node: ast.expr) -> str:
    return shorten(ast.unparse(node), 60)
