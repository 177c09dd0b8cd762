"""A JavaScript or TypeScript file as its top-level pieces: what each defines, and what it uses."""

from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property, lru_cache

from msgspec import Struct
from tree_sitter import Language, Node, Parser

FUNCTIONS = frozenset(
    (
        *("function_declaration", "generator_function_declaration", "function_expression", "generator_function"),
        *("arrow_function", "method_definition"),
    )
)
CLASSES = frozenset(("class_declaration", "abstract_class_declaration", "class"))
NAMES = ("identifier", "shorthand_property_identifier", "type_identifier")
_PATTERN_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_DECLARING = {
    "variable_declarator": "name",
    "catch_clause": "parameter",
    "arrow_function": "parameter",
    "function_declaration": "name",
    "generator_function_declaration": "name",
    "class_declaration": "name",
    "abstract_class_declaration": "name",
    "interface_declaration": "name",
    "type_alias_declaration": "name",
    "enum_declaration": "name",
}


class Piece(Struct, frozen=True, dict=True, eq=False):
    """One top-level statement, or a member of a class. `lead` is the byte at which the comments above it begin."""

    node: Node
    lead: int

    @property
    def text(self) -> str:
        return text_of(self.node)

    @cached_property
    def declaration(self) -> Node:
        """Without any `export`."""
        return self.node.child_by_field_name("declaration") or self.node

    @cached_property
    def imports(self) -> list[tuple[str, str, str]]:
        """Each as its module, its name there (`default`, or `*` for the whole), and its name here."""
        return list(_imports(self.node))

    @cached_property
    def binds(self) -> frozenset[str]:
        node = self.declaration
        declared = node.named_children if node.type in ("lexical_declaration", "variable_declaration") else [node]
        return frozenset(
            [*(name for each in declared for name in _declared(each)), *(each[2] for each in self.imports)]
        )

    @cached_property
    def fills(self) -> str:
        """The name whose value it changes in place, as `TABLE[1] = 2` and `Cart.prototype.add = …` do."""
        node = self.node.named_children[0] if self.node.type == "expression_statement" else None
        node = node and (node.child_by_field_name("left") or node.child_by_field_name("function"))
        while node and (inner := node.child_by_field_name("object")):
            if inner.type == "identifier":
                return text_of(inner) if text_of(inner) not in ("module", "exports", "console") else ""
            node = inner
        return ""

    @cached_property
    def uses(self) -> frozenset[str]:
        return frozenset() if self.imports else free_names(self.node)


class Module(Struct, frozen=True, eq=False):
    data: bytes
    root: Node
    pieces: tuple[Piece, ...]

    def binds(self, name: str) -> bool:
        return any(name in piece.binds for piece in self.pieces)

    def closure(self, names: Collection[str], without: Collection[str] = ()) -> list[Piece]:
        """The pieces that make the names work, in order, not following the names `without`."""
        providers: dict[str, list[Piece]] = {}
        for piece in self.pieces:
            for name in piece.binds | ({piece.fills} if piece.fills and piece.uses.isdisjoint(without) else set()):
                providers.setdefault(name, []).append(piece)
        taken: set[Piece] = set()
        wanted, seen = [name for name in names if name not in without], {*names, *without}
        while wanted:
            for piece in providers.get(wanted.pop(), ()):
                taken.add(piece)
                wanted += piece.uses - seen
                seen |= piece.uses
        return [piece for piece in self.pieces if piece in taken]

    def error_line(self) -> int | None:
        flawed = walk(self.root, lambda node: node.has_error) if self.root.has_error else ()
        return next((node.start_point.row + 1 for node in flawed if node.is_error or node.is_missing), None)

    def indent_at(self, byte: int) -> str:
        line = self.data[self.data.rfind(b"\n", 0, byte) + 1 : byte]
        return line[: len(line) - len(line.lstrip())].decode()

    def edited(self, edits: Collection[tuple[int, int, str]], within: Node | None = None) -> str:
        """Each edit replaces the bytes from its start to its end."""
        at, last = (within.start_byte, within.end_byte) if within else (0, len(self.data))
        parts = []
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            parts += [self.data[at:start].decode(), text]
            at = max(at, end)
        return "".join(parts) + self.data[at:last].decode()


@lru_cache(maxsize=16)
def module_of(source: str, typed: bool) -> Module:
    data = source.encode(errors="replace")
    root = _parser(typed).parse(data).root_node
    return Module(data, root, pieces_in(root))


def pieces_in(parent: Node) -> tuple[Piece, ...]:
    pieces, lead, last = [], None, None
    for node in parent.named_children:
        row = node.start_point.row
        if last is None or row > last.end_point.row + 1:
            lead = None
        if node.type in ("comment", "decorator"):
            trails = last is not None and row == last.end_point.row and lead is None
            lead = lead if lead is not None or trails else node.start_byte
        elif node.type != "hash_bang_line":
            pieces.append(Piece(node, node.start_byte if lead is None else lead))
            lead = None
        last = node
    return tuple(pieces)


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def field(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def walk(root: Node, into: Callable[[Node], bool] = lambda node: True) -> Iterator[Node]:
    """In reading order."""
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.children) if into(node) else ()


def free_names(root: Node) -> frozenset[str]:
    """A name that is declared anywhere inside counts as local throughout."""
    nodes = list(walk(root))
    return frozenset(text_of(node) for node in nodes if node.type in NAMES) - local_names(nodes)


def local_names(nodes: Collection[Node]) -> set[str]:
    return {name for node in nodes for name in _declared(node)}


def pattern_names(pattern: Node) -> list[str]:
    def parts(node: Node) -> Iterator[Node]:
        inner = next(filter(None, map(node.child_by_field_name, ("pattern", "left", "value"))), None)
        for each in [inner] if inner else node.named_children:
            yield from [each] if each.type in _PATTERN_NAMES else parts(each)

    is_name = pattern.type in (*_PATTERN_NAMES, "type_identifier")
    return [text_of(each) for each in ([pattern] if is_name else parts(pattern))]


def _declared(node: Node) -> list[str]:
    if node.type == "formal_parameters":
        return pattern_names(node)
    key = "left" if node.type == "for_in_statement" and node.child_by_field_name("kind") else _DECLARING.get(node.type)
    pattern = node.child_by_field_name(key) if key else None
    return pattern_names(pattern) if pattern else []


def _imports(node: Node) -> Iterator[tuple[str, str, str]]:
    if node.type == "import_statement":
        source = field(node, "source")[1:-1]
        for each in walk(node):
            if each.type == "import_specifier":
                yield source, field(each, "name"), field(each, "alias") or field(each, "name")
            elif each.type == "identifier" and each.parent and each.parent.type != "import_specifier":
                yield source, "*" if each.parent.type == "namespace_import" else "default", text_of(each)
    declarators = node.named_children if node.type in ("lexical_declaration", "variable_declaration") else []
    found = [list(_required(each)) for each in declarators if each.type == "variable_declarator"]
    yield from (each for names in found for each in names) if all(found) else ()


def _required(declarator: Node) -> Iterator[tuple[str, str, str]]:
    pattern, value = (declarator.child_by_field_name(name) for name in ("name", "value"))
    member = field(value, "property") if value else ""
    call = value.child_by_field_name("object") if value and member else value
    if pattern and call and field(call, "function") == "require" and field(call, "arguments")[1:2] in ("'", '"'):
        source = field(call, "arguments")[2:-2]
        if pattern.type == "identifier":
            yield source, member or "default", text_of(pattern)
        for each in pattern.named_children if not member else ():
            yield source, field(each, "key") or text_of(each), field(each, "value") or text_of(each)


@cache
def _parser(typed: bool) -> Parser:
    if typed:
        from tree_sitter_typescript import language_typescript as language
    else:
        from tree_sitter_javascript import language
    return Parser(Language(language()))
