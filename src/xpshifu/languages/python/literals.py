"""The constant data in an entry and its helpers."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from xpshifu.languages.language import Literals
from xpshifu.languages.python.module import module_of
from xpshifu.task.values import Value


def literals(code: str, entry: str) -> Literals:
    values: list[Value] = []
    tables: list[list[Value]] = []
    for piece in module_of(code).working(entry):
        tested: list[Value] = []
        computing: set[ast.AST] = set()  # thresholds and operands, which no look-up is keyed on
        for node in _nodes(piece.node):
            values += [] if node in computing and _is_number(node) else _constant(node)
            match node:
                case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_], rights):
                    computing |= {left, *rights}
                case ast.BinOp(left, _, right):
                    computing |= {left, right}
                case ast.Dict(keys, items):
                    tables += [[each for part in side if part for each in _constant(part)] for side in (keys, items)]
                case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                    tables.append(rows := [each for item in items for each in _constant(item)])
                    if all(isinstance(row, list | tuple) for row in rows):
                        tables += map(list, zip(*rows, strict=False))
                case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is()], [right]):
                    tested += [*_constant(left), *_constant(right)]
                case ast.MatchValue(value):
                    tested += _constant(value)
                case ast.MatchSequence(patterns):
                    parts = [
                        part for each in patterns if isinstance(each, ast.MatchValue) for part in _constant(each.value)
                    ]
                    values.append(parts)
        tables.append(tested)  # a chain of `if x == …` is a table too
    return Literals(values, tables)


def _nodes(root: ast.AST) -> Iterator[ast.AST]:
    """Without docstrings and the messages of errors."""
    stack = [root]
    while stack:
        node = stack.pop()
        if not isinstance(node, ast.Raise) and not (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        ):
            yield node
            stack += ast.iter_child_nodes(node)


def _is_number(node: ast.AST) -> bool:
    return any(isinstance(value, int | float) for value in _constant(node))


def _constant(node: ast.AST) -> list[Value]:
    if isinstance(node, ast.Constant | ast.UnaryOp | ast.List | ast.Tuple | ast.Set | ast.Dict):
        with suppress(ValueError, TypeError, RecursionError):
            return [ast.literal_eval(node)]
    return []
