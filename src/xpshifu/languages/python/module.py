"""A Python file as its top-level pieces: what each defines, and what it uses."""

import ast
import symtable
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from hashlib import blake2b

from msgspec import Struct

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Piece(Struct, frozen=True, dict=True, eq=False):
    """One top-level statement, on lines `start` to `end` (from 0, the end excluded)."""

    node: ast.stmt
    start: int
    end: int
    text: str

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @cached_property
    def binds(self) -> frozenset[str]:
        return frozenset(_bound(self.node))

    @cached_property
    def fills(self) -> frozenset[str]:
        """Names whose values it may change in place, as `TABLE[1] = 2` and `TABLE.update(…)` do."""
        if isinstance(self.node, Function | ast.ClassDef):
            return frozenset()
        changed = []
        for node in ast.walk(self.node):
            if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
                changed.append(node.value)
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                changed += [node.value.func.value] if isinstance(node.value.func, ast.Attribute) else []
        return frozenset(name.id for each in changed for name in ast.walk(each) if isinstance(name, ast.Name))

    @cached_property
    def uses(self) -> frozenset[str]:
        try:
            with warnings.catch_warnings(action="ignore"):
                top = symtable.symtable(self.text, "", "exec")
        except SyntaxError:
            return frozenset(node.id for node in ast.walk(self.node) if isinstance(node, ast.Name))
        names = {symbol.get_name() for symbol in top.get_symbols() if symbol.is_referenced()}
        tables = top.get_children()
        while tables:
            table = tables.pop()
            names |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
            tables += table.get_children()
        return frozenset(names)


class Module(Struct, frozen=True, eq=False):
    rows: tuple[str, ...]
    pieces: tuple[Piece, ...]

    def binds(self, name: str) -> bool:
        return any(name in piece.binds or "*" in piece.binds for piece in self.pieces if name in piece.text)

    def definitions(self, name: str) -> list[Piece]:
        """Each `def` of the name, but for its overloads."""
        return [
            piece
            for piece in self.pieces
            if isinstance(piece.node, Function)
            and piece.node.name == name
            and not any(ast.unparse(each).endswith("overload") for each in piece.node.decorator_list)
        ]

    def function(self, name: str) -> Function | None:
        nodes = [piece.node for piece in self.definitions(name)]
        return nodes[-1] if nodes and isinstance(nodes[-1], Function) else None

    def closure(self, names: Collection[str], without: Collection[str] = (), entry: str = "") -> list[Piece]:
        """The pieces that make the names work, in order, not following the names `without`."""
        entries = {entry} if entry else set(names)
        providers: dict[str, list[Piece]] = {}
        imported = {name for piece in self.pieces if piece.is_import for name in piece.binds}
        for piece in self.pieces:
            for name in piece.binds | (piece.fills - imported - entries):
                if name in piece.binds or piece.uses.isdisjoint(entries):  # else it is a test or an example
                    providers.setdefault(name, []).append(piece)
        taken: set[Piece] = set()
        wanted, seen = list(names), {*names, *without}
        while wanted:
            for piece in providers.get(wanted.pop(), ()):
                taken.add(piece)
                wanted += piece.uses - seen
                seen |= piece.uses
        return [piece for piece in self.pieces if piece in taken]


def parse(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError("it holds a NUL character, or is nested too deeply") from error


@lru_cache(maxsize=8)
def module_of(source: str) -> Module:
    """Raises `SyntaxError`."""
    body = parse(source).body
    rows = tuple(row.decode() for row in source.encode().splitlines(keepends=True))  # as the parser counts them
    pieces: list[Piece] = []
    for index, node in enumerate(body):
        start = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))]) - 1
        end = node.end_lineno or node.lineno
        shares_a_line = node.col_offset or (index + 1 < len(body) and body[index + 1].lineno == end)
        text = ast.unparse(node) if shares_a_line else "".join(rows[start:end])
        pieces.append(Piece(node, start, end, text.removesuffix("\n") + "\n"))
    return Module(rows, tuple(pieces))


def digest(text: str) -> str:
    return blake2b(text.strip().encode(), digest_size=6).hexdigest()


def without_docstring(function: Function) -> list[ast.stmt]:
    return function.body[ast.get_docstring(function) is not None :]


def has_no_body(function: Function) -> bool:
    def is_filler(node: ast.stmt) -> bool:
        if isinstance(node, ast.Raise):
            return "NotImplemented" in ast.unparse(node)
        return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))

    return all(map(is_filler, function.body))


def _bound(node: ast.AST) -> Iterator[str]:
    stack = [node]
    while stack:
        match each := stack.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield each.name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]
            case ast.Name(name, ast.Store()):
                yield name
            case ast.If(test) if "__name__" in ast.unparse(test):
                pass  # runs only as a script
            case ast.Lambda() | ast.comprehension():
                pass
            case _:
                stack += ast.iter_child_nodes(each)
