"""Small changes to an entry and its helpers, each of which good cases would notice; and which of its lines run."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from xpshifu.languages.javascript.tree import Module, field, text_of, walk
from xpshifu.languages.language import Mutant

_SWAPS = {"<": "<=", ">": ">=", "===": "!==", "==": "!=", "&&": "||", "+": "-", "+=": "-=", "++": "--", "&": "|"}
_SWAPS |= {second: first for first, second in _SWAPS.items()} | {"*": "+", "/": "*", "%": "/", "**": "*", "??": "&&"}
_OPPOSITES = {"min": "max", "some": "every", "floor": "ceil", "toLowerCase": "toUpperCase", "startsWith": "endsWith"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()} | {"trim": "trimStart", "push": "unshift"}
_NOT_ENTERED = (
    "throw_statement",
    "comment",
    "type_annotation",
    "type_arguments",
    "string",
    "regex",
    "formal_parameters",
)


def mutants(module: Module, roots: Sequence[Node], most: int) -> list[Mutant]:
    nodes = (node for root in roots for node in walk(root, lambda node: node.type not in _NOT_ENTERED))
    sites = [(node, *change) for node in nodes for change in _changes(node)]
    made = []
    for whole, part, text in sites[:: -(-len(sites) // most) or 1]:
        edit = [(part.start_byte, part.end_byte, text)]
        was, now = (each.partition("\n")[0][:50] for each in (text_of(whole), module.edited(edit, whole)))
        made.append(Mutant(module.edited(edit), part.start_point.row + 1, f"`{now}` for `{was}`"))
    return made


def statements(roots: Sequence[Node]) -> list[Node]:
    """Those that stand in a block, so that another can be put before each."""
    blocks = (
        node
        for root in roots
        for node in walk(root)
        if node.type in ("statement_block", "switch_case", "switch_default")
    )
    return [
        each
        for block in blocks
        for each in block.named_children
        if each.type.endswith(("_statement", "lexical_declaration", "variable_declaration"))
        and not text_of(each).startswith(("'use", '"use', "super("))
    ]


def with_tracing(module: Module, roots: Sequence[Node]) -> str:
    report = ';globalThis[Symbol.for("xpshifu.line")]({});'
    return module.edited(
        [(each.start_byte, each.start_byte, report.format(each.start_point.row + 1)) for each in statements(roots)]
    )


def _changes(node: Node) -> Iterator[tuple[Node, str]]:
    """Each as a part of the node, and the text for it."""
    operator, text = node.child_by_field_name("operator"), text_of(node)
    if node.type == "unary_expression" and operator and operator.type in ("!", "-"):
        yield operator, " "
    elif node.type != "unary_expression" and operator and operator.type in _SWAPS:
        yield (
            operator,
            f" {_SWAPS[operator.type]} "
            if node.type == "binary_expression" and " " not in text
            else _SWAPS[operator.type],
        )
    elif node.type in ("true", "false"):
        yield node, "false" if node.type == "true" else "true"
    elif node.type == "number" and text.isdecimal() and text.isascii() and len(text) < 16:
        yield from ((node, str(int(text) + 1)), (node, str(int(text) - 1) if int(text) else "(-1)"))
    elif node.type == "string" and "\\" not in text and node.parent and node.parent.type != "expression_statement":
        yield node, text[:-2] + text[-1] if text[2:] else '"x"'
    elif (
        node.type == "member_expression"
        and (name := node.child_by_field_name("property"))
        and text_of(name) in _OPPOSITES
    ):
        yield name, _OPPOSITES[text_of(name)]
    elif node.type in ("throw_statement", "continue_statement", "break_statement") or (
        node.type == "expression_statement" and field(node.named_children[0], "function") not in ("", "super")
    ):
        yield node, ";"
