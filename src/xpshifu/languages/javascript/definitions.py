"""Finding a function, class or method by name, in each of the ways that JavaScript has of defining one."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct
from tree_sitter import Node

from xpshifu.languages.javascript.tree import (
    CLASSES,
    FUNCTIONS,
    Module,
    Piece,
    field,
    pattern_names,
    pieces_in,
    text_of,
)

DEFAULT = "default"
_EXPORT = re.compile(r"(?:module\.)?exports\.([\w$]+)")
_MEMBER = re.compile(r"([\w$]+)(?:\.prototype)?\.([\w$]+)")


class Definition(Struct, frozen=True, eq=False):
    """`node` is the function or the class. `piece` is the statement that holds it, and `member` the part of a class."""

    name: str
    node: Node
    piece: Piece
    member: Piece | None = None
    is_default: bool = False  # the file's default export

    @property
    def is_class(self) -> bool:
        return self.node.type in CLASSES

    @property
    def body(self) -> Node:
        return self.node.child_by_field_name("body") or self.node

    @property
    def parameters(self) -> Node | None:
        return self.node.child_by_field_name("parameters") or self.node.child_by_field_name("parameter")

    @property
    def listed(self) -> str:
        """Its parameters, in brackets."""
        text = text_of(self.parameters)
        return text if text.startswith("(") else f"({text})"

    @property
    def names(self) -> list[str]:
        return pattern_names(self.parameters) if self.parameters else []

    def has(self, word: str) -> bool:
        """Such as `async`, `static` or `*`."""
        return any(child.type == word for child in self.node.children)

    @property
    def is_unwritten(self) -> bool:
        if self.is_class:
            members = [each for each in _members(self) if not each.is_class]
            return all(each.is_unwritten for each in members) and bool(members or not pieces_in(self.body))
        statements = [text_of(each) for each in self.body.named_children if each.type != "comment"]
        is_filler = re.compile(r"(?is)throw .*(not (yet )?implemented|todo)|return;?$|;$").match
        return self.body.type == "statement_block" and all(map(is_filler, statements))


@lru_cache(maxsize=16)
def definitions(module: Module) -> list[Definition]:
    found = [each for piece in module.pieces for each in _defined(piece)]
    return [*found, *(member for each in found if each.is_class for member in _members(each))]


def named(module: Module, name: str, anonymous: str = DEFAULT) -> list[Definition]:
    """`anonymous` is the name that a default export without one goes by."""
    owner, dot, method = name.partition(".")
    found = [each for each in definitions(module) if each.name == name and not each.has("set")]
    return found or [each for each in definitions(module) if each.name == DEFAULT + dot + method and owner == anonymous]


def default_name(module: Module) -> str | None:
    """Of the function or class that is the file's default export."""
    names = {each.name for each in definitions(module)}
    texts = (piece.text for piece in module.pieces)
    passed = (
        re.fullmatch(r"(?:module\.exports\s*=|export\s+default)\s*\{?\s*([\w$]+)\s*\}?;?", text) for text in texts
    )
    exported = [each.name for each in definitions(module) if each.is_default]
    return next(iter([*exported, *(each[1] for each in passed if each and each[1] in names)]), None)


def members_of(module: Module, owner: Definition) -> list[Definition]:
    return [each for each in definitions(module) if each.member and each.piece is owner.piece]


def _defined(piece: Piece) -> Iterator[Definition]:
    node = piece.declaration
    is_default = any(child.type == "default" for child in piece.node.children)
    if node.type in FUNCTIONS | CLASSES:
        yield Definition(field(node, "name"), node, piece, is_default=is_default)
    elif is_default and (value := _function_in(node.child_by_field_name("value"))):
        yield Definition(field(value, "name") or DEFAULT, value, piece, is_default=True)
    elif node.type in ("lexical_declaration", "variable_declaration"):
        for each in node.named_children:
            if value := _function_in(each.child_by_field_name("value")):
                yield Definition(field(each, "name"), value, piece, is_default="module.exports =" in text_of(each)[:99])
    elif node.type == "expression_statement" and node.named_children[0].type == "assignment_expression":
        yield from _assigned(node.named_children[0], piece)


def _assigned(assignment: Node, piece: Piece) -> Iterator[Definition]:
    lefts, right = [], assignment
    while right.type == "assignment_expression" and (inner := right.child_by_field_name("right")):
        lefts.append(field(right, "left"))
        right = inner
    value = _function_in(right)
    if "module.exports" in lefts and value:
        yield Definition(field(value, "name") or DEFAULT, value, piece, is_default=True)
    elif "module.exports" in lefts and right.type == "object":
        for each in right.named_children:
            if value := _function_in(each.child_by_field_name("value") or each):
                yield Definition((field(each, "key") or field(each, "name")).strip("'\""), value, piece)
    elif value and (found := _EXPORT.fullmatch(lefts[0]) or _MEMBER.fullmatch(lefts[0])):
        yield Definition(".".join(found.groups()), value, piece)


def _members(owner: Definition) -> Iterator[Definition]:
    for member in pieces_in(owner.body):
        if value := _function_in(member.node.child_by_field_name("value") or member.node):
            yield Definition(f"{owner.name}.{member_name(member)}", value, owner.piece, member)


def member_name(member: Piece) -> str:
    return field(member.node, "name") or field(member.node, "property")


def _function_in(node: Node | None) -> Node | None:
    """Through brackets, a chain of assignments, and a wrapper such as `memoize(…)`."""
    while node and node.type not in FUNCTIONS | CLASSES:
        if node.type == "assignment_expression":
            node = node.child_by_field_name("right")
        elif node.type in ("parenthesized_expression", "as_expression", "satisfies_expression"):
            node = node.named_children[0]
        elif node.type == "call_expression" and "." not in field(node, "function"):
            arguments = node.child_by_field_name("arguments")
            node = arguments.named_children[0] if arguments and arguments.named_children else None
        else:
            return None
    return node
