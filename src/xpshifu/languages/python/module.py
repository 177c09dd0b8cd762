"""A Python file as its top-level pieces: what each defines, and what it uses."""

import ast
import symtable
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

from msgspec import Struct

from xpshifu.files.text import lines
from xpshifu.languages.comments import indent_of

Function = ast.FunctionDef | ast.AsyncFunctionDef
SECONDARY = ("overload", ".setter", ".deleter")  # decorators of a second definition of one name


class Piece(Struct, frozen=True, dict=True, eq=False):
    """One top-level statement or member of a class, on lines `start` to `end` (from 0, the end excluded)."""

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
                top = symtable.symtable("if 1:\n" * bool(indent_of(self.text)) + self.text, "", "exec")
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
        """Each `def` or `class` of the name, which may be `Class.method`; but not overloads and setters."""
        owner, _, short = name.rpartition(".")
        return [
            piece
            for piece in (self.members(owner) if owner else self.pieces)
            if isinstance(piece.node, Function | ast.ClassDef)
            and piece.node.name == short
            and not any(ast.unparse(each).endswith(SECONDARY) for each in piece.node.decorator_list)
        ]

    def members(self, owner: str) -> tuple[Piece, ...]:
        classes = [piece for piece in self.definitions(owner) if isinstance(piece.node, ast.ClassDef)]
        return _members(self, classes[-1]) if classes else ()

    def reached(self, owner: str, method: str) -> list[Piece]:
        """The members that a method works with, itself too."""
        names, size = {method}, 0
        while size != len(names):
            size = len(names)
            nodes = (node for piece in self.members(owner) if piece.binds & names for node in ast.walk(piece.node))
            names |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        return [piece for piece in self.members(owner) if piece.binds & names]

    def working(self, entry: str) -> list[Piece]:
        """The entry and all that it uses. Of a method's class, that is its fields and only some of its methods."""
        owner, _, method = entry.partition(".")
        if not method:
            return self.closure({entry})
        used = {*self.reached(owner, method), *self.reached(owner, "__init__"), *self.reached(owner, "__post_init__")}
        members = [piece for piece in self.members(owner) if piece in used or not isinstance(piece.node, Function)]
        names = {name for piece in members for name in piece.uses}
        for node in (piece.node for piece in self.definitions(owner) if isinstance(piece.node, ast.ClassDef)):
            heading = (each for part in (*node.bases, *node.decorator_list) for each in ast.walk(part))
            names |= {each.id for each in heading if isinstance(each, ast.Name)}
        return [*self.closure(names - {owner}, without={owner}), *members]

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
    return Module(rows, _pieces(body, rows))


@lru_cache(maxsize=16)
def _members(module: Module, owner: Piece) -> tuple[Piece, ...]:
    assert isinstance(owner.node, ast.ClassDef)
    return _pieces(owner.node.body, module.rows)


def _pieces(body: list[ast.stmt], rows: tuple[str, ...]) -> tuple[Piece, ...]:
    pieces: list[Piece] = []
    for index, node in enumerate(body):
        start = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))]) - 1
        end = node.end_lineno or node.lineno
        preceded = rows[node.lineno - 1].encode()[: node.col_offset].strip()
        shares_a_line = preceded or (index + 1 < len(body) and body[index + 1].lineno == end)
        text = ast.unparse(node) if shares_a_line else "".join(rows[start:end])
        pieces.append(Piece(node, start, end, text.removesuffix("\n") + "\n"))
    return tuple(pieces)


def function_in(text: str) -> Function:
    """Of a definition at any indentation. Its line numbers are one too high."""
    outer = parse(f"if 1:\n{text}" if indent_of(text) else f"\n{text}").body[0]
    function = outer.body[0] if isinstance(outer, ast.If) else outer
    assert isinstance(function, Function)
    return function


def reindented(text: str, indent: str) -> str:
    """A statement moved left or right. The lines of a string that is data stay where they are."""
    was = indent_of(text)
    if was == indent:
        return text
    import tokenize

    source = f"if 1:\n{text}" if was else f"\n{text}"
    docstrings = {(node.lineno, node.col_offset) for node in ast.walk(parse(source)) if isinstance(node, ast.Expr)}
    tokens = (each for each in tokenize.generate_tokens(iter(lines(source)).__next__) if each.start not in docstrings)
    frozen = {row for token in tokens for row in range(token.start[0] + 1, token.end[0] + 1)}
    return "".join(
        row if number in frozen or not row.strip() else indent + row.removeprefix(was)
        for number, row in enumerate(lines(text), 2)
    )


def without_docstring(function: Function) -> list[ast.stmt]:
    return function.body[ast.get_docstring(function) is not None :]


def has_no_body(function: Function | ast.ClassDef) -> bool:
    """Of a class, whether none of its methods has one."""
    if methods := [node for node in function.body if isinstance(node, Function) and isinstance(function, ast.ClassDef)]:
        return all(map(has_no_body, methods))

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
