"""Cases in Python tests that are simple enough to be data."""

import ast
import re
from collections.abc import Iterator

from xpshifu.languages.python.module import parse
from xpshifu.task.values import show

_EQUALITIES = ("assertEqual", "assertListEqual", "assertDictEqual", "assertTupleEqual", "assertIs")


def examples(source: str, entry: str) -> Iterator[str]:
    """Each assertion on the entry as a one-line case, or else as it stands. Raises `SyntaxError`."""
    nodes = sorted(
        (each for each in ast.walk(parse(source)) if isinstance(each, ast.stmt)), key=lambda each: each.lineno
    )
    for node in filter(_asserts, nodes):
        names = (each for each in ast.walk(node) if isinstance(each, ast.Name | ast.Attribute))
        if any(_is_entry(each, entry) for each in names):
            yield _line(node, entry) or " ".join(row.strip() for row in ast.unparse(node).split("\n"))


def _asserts(node: ast.stmt) -> bool:
    calls = [each.context_expr for each in node.items] if isinstance(node, ast.With) else []
    calls += [node.value] if isinstance(node, ast.Expr) else []
    called = (ast.unparse(each.func) for each in calls if isinstance(each, ast.Call))
    return isinstance(node, ast.Assert) or any("assert" in name or name.endswith("raises") for name in called)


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
        case ast.Expr(ast.Call(ast.Attribute(_, "assertRaises"), [error, function, *arguments], keywords)):
            return case(ast.Call(function, arguments, keywords), f"raises {ast.unparse(error)}")
        case ast.With(
            [ast.withitem(ast.Call(context, [error, *patterns], keywords))], [ast.Expr(call) | ast.Assign(_, call)]
        ) if ast.unparse(context).lower().endswith(("raises", "raisesregex")):
            # A pattern says the same as a text only if it is one.
            patterns += [each.value for each in keywords if each.arg == "match"]
            texts = [each.value for each in patterns if isinstance(each, ast.Constant)]
            plain = [text for text in texts if isinstance(text, str) and not set(text) & set(r"\.^$*+?{}[]|()")]
            return case(call, f"raises {ast.unparse(error)}{''.join(f'({show(text)})' for text in plain[:1])}")
    return None


def _is_call(node: ast.AST, entry: str) -> bool:
    return isinstance(node, ast.Call) and _is_entry(node.func, entry)


def _is_entry(node: ast.expr, entry: str) -> bool:
    """By its name, perhaps in a module. `"a b".split` is not the entry `split`."""
    return bool(re.fullmatch(rf"(\w+\.)*{re.escape(entry)}", ast.unparse(node)))
