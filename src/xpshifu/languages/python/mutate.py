"""Small changes to an entry and its helpers, each of which good cases would notice."""

import ast
import copy
from collections.abc import Iterator

from xpshifu.languages.comments import indent_of
from xpshifu.languages.language import Mutant
from xpshifu.languages.python.module import Function, Piece, module_of, reindented

_SWAPS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Lt: (ast.LtE,), ast.LtE: (ast.Lt,), ast.Gt: (ast.GtE,), ast.GtE: (ast.Gt,),
    ast.Eq: (ast.NotEq,), ast.NotEq: (ast.Eq,), ast.In: (ast.NotIn,), ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,), ast.IsNot: (ast.Is,), ast.And: (ast.Or,), ast.Or: (ast.And,),
    ast.Add: (ast.Sub,), ast.Sub: (ast.Add,), ast.Mult: (ast.Add,), ast.Div: (ast.FloorDiv,),
    ast.FloorDiv: (ast.Div,), ast.Mod: (ast.FloorDiv,), ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,), ast.BitOr: (ast.BitAnd,), ast.BitXor: (ast.BitOr,),
}  # fmt: skip
_OPPOSITES = {"min": "max", "any": "all", "lower": "upper", "lstrip": "rstrip", "startswith": "endswith"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()} | {"sorted": "list", "strip": "lstrip"}


def mutants(code: str, entry: str, most: int) -> list[Mutant]:
    module = module_of(code)
    pieces = _functions(code, entry)
    parents = {child: node for piece in pieces for node in _nodes(piece.node) for child in ast.iter_child_nodes(node)}
    sites = [(piece, node, changed) for piece in pieces for node in _nodes(piece.node) for changed in _changes(node)]
    made = []
    for piece, node, changed in sites[:: -(-len(sites) // most) or 1]:
        try:
            was, now = (ast.unparse(each).partition("\n")[0][:50] for each in (node, changed))
            text = reindented(ast.unparse(_root_with(node, changed, parents)), indent_of(piece.text))
        except RecursionError:  # such as a sum of some hundred terms
            continue
        whole = "".join([*module.rows[: piece.start], text, "\n", *module.rows[piece.end :]])
        made.append(Mutant(whole, getattr(node, "lineno", piece.start + 1), f"`{now}` for `{was}`"))
    return made


def statement_lines(code: str, entry: str) -> list[range]:
    """For each statement, the lines of which one is run when it is."""
    spans = []
    for piece in _functions(code, entry):
        for node in _nodes(piece.node):
            silent = isinstance(node, ast.Global | ast.Nonlocal | ast.Try | ast.AnnAssign | Function | ast.ClassDef)
            if isinstance(node, ast.stmt) and not silent:
                spans.append(range(node.lineno, (node.end_lineno or node.lineno) + 1))
    return spans


def _functions(code: str, entry: str) -> list[Piece]:
    module = module_of(code)
    return [piece for piece in (*module.working(entry), *module.members(entry)) if isinstance(piece.node, Function)]


def _nodes(root: ast.AST) -> Iterator[ast.AST]:
    """Without docstrings, annotations, and what an error says."""
    stack = [root]
    while stack:
        node = stack.pop()
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield node
            inner = node.body if isinstance(node, Function) else list(ast.iter_child_nodes(node))
            stack += [] if isinstance(node, ast.Raise | ast.JoinedStr | ast.pattern) else reversed(inner)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    def but(**fields: object) -> ast.AST:
        changed = copy.copy(node)
        changed.__dict__.update(fields)
        return changed

    match node:
        case ast.Compare(_, ops):
            for at, op in enumerate(ops):
                yield from (but(ops=[*ops[:at], other(), *ops[at + 1 :]]) for other in _SWAPS.get(type(op), ()))
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign():
            yield from (but(op=other()) for other in _SWAPS.get(type(node.op), ()))
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.Constant(bool() as flag):
            yield but(value=not flag)
        case ast.Constant(int() | float() as number):
            yield from (but(value=number + 1), but(value=number - 1))
        case ast.Constant(str() as text):
            yield but(value=text[:-1] if text else "x")
        case ast.Name(name, ast.Load()) if name in _OPPOSITES:
            yield but(id=_OPPOSITES[name])
        case ast.Attribute(_, name) if name in _OPPOSITES:
            yield but(attr=_OPPOSITES[name])
        case ast.Break():
            yield ast.Continue()
        case ast.Raise() | ast.Continue() | ast.Expr():
            yield ast.Pass()


def _root_with(old: ast.AST, new: ast.AST, parents: dict[ast.AST, ast.AST]) -> ast.AST:
    """Only the nodes above the changed one are copied."""
    while parent := parents.get(old):
        changed = copy.copy(parent)
        for name, value in ast.iter_fields(parent):
            if isinstance(value, list):
                setattr(changed, name, [new if each is old else each for each in value])
            elif value is old:
                setattr(changed, name, new)
        old, new = parent, changed
    return new
