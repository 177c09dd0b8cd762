"""Cases in Python tests that are simple enough to be data."""

import ast
from collections.abc import Iterator

from xpshifu.languages.python.module import parse
from xpshifu.task.values import show

_EQUALITIES = ("assertEqual", "assertListEqual", "assertDictEqual", "assertTupleEqual", "assertIs")


def examples(source: str, entry: str) -> Iterator[str]:
    """Each assertion on the entry as a one-line case, or else as it stands. Raises `SyntaxError`."""
    nodes = sorted(
        (each for each in ast.walk(parse(source)) if isinstance(each, ast.stmt)), key=lambda each: each.lineno
    )
    for node in nodes:
        if isinstance(node, ast.Assert | ast.With | ast.Expr) and "assert" in (text := ast.unparse(node)) + "assert" * (
            "raises" in text
        ):
            mentions = any(_is_call(each, entry) for each in ast.walk(node))
            line = _line(node, entry) if mentions else None
            if line or (mentions and not isinstance(node, ast.With)):
                yield line or text


def _line(node: ast.stmt, entry: str) -> str | None:
    def case(first: ast.expr, second: ast.expr | str) -> str | None:
        if not isinstance(second, str) and not _is_call(first, entry):
            first, second = second, first
        if not (isinstance(first, ast.Call) and _is_call(first, entry)):
            return None
        call = ast.unparse(ast.Call(ast.Name(entry), first.args, first.keywords))
        return f"{call} -> {second if isinstance(second, str) else ast.unparse(second)}"

    match node:
        case ast.Assert(ast.Compare(left, [ast.Eq() | ast.Is()], [right])):
            return case(left, right)
        case ast.Expr(ast.Call(ast.Attribute(_, name), [left, right, *_])) if name in _EQUALITIES:
            return case(left, right)
        case ast.Expr(ast.Call(ast.Attribute(_, "assertIsNone"), [left, *_])):
            return case(left, "None")
        case ast.With([ast.withitem(ast.Call(context, [error], keywords))], [ast.Expr(call)]) if (
            ast.unparse(context).lower().endswith("raises")
        ):
            # A pattern says the same as a text only if it is one.
            texts = [each.value.value for each in keywords if isinstance(each.value, ast.Constant)]
            plain = [text for text in texts if isinstance(text, str) and not set(text) & set(r"\.^$*+?{}[]|()")]
            return case(call, f"raises {ast.unparse(error)}{''.join(f'({show(text)})' for text in plain[:1])}")
    return None


def _is_call(node: ast.AST, entry: str) -> bool:
    return isinstance(node, ast.Call) and f".{ast.unparse(node.func)}".endswith(f".{entry}")
