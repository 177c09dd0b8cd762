"""The constant data in an entry and its helpers, and the assertions on an entry that are only such data."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tree_sitter import Node

from xpshifu.languages.javascript.tree import Module, field, pieces_in, text_of, walk
from xpshifu.languages.language import Literals
from xpshifu.task.values import Value, show

_WORDS = {"true": True, "false": False, "null": None, "undefined": None, "NaN": float("nan"), "Infinity": float("inf")}
_EQUALITIES = re.compile(r"(^|\.)(equal|strictEqual|deepEqual|deepStrictEqual|is)$")
_MATCHERS = ("toBe", "toEqual", "toStrictEqual")
_MAX_DEPTH = 100


def literals(roots: Sequence[Node]) -> Literals:
    values: list[Value] = []
    tables: list[list[Value]] = []
    for root in roots:
        tested: list[Value] = []
        for node in walk(root, lambda node: node.type != "throw_statement"):
            found, operator = _constant(node), field(node.parent, "operator") if node.parent else ""
            if operator in ("===", "==", "!==", "!=") or (node.parent and node.parent.type == "switch_case"):
                tested += found
            elif operator and operator != "=" and node.type == "number":
                continue  # a threshold or an operand, which no look-up is keyed on
            values += found
            items = [piece.node for piece in pieces_in(node)] if node.type in ("array", "object") else []
            if node.type == "object":
                keys = [_number(key) for each in items for key in _key(each)]
                values += keys
                tables += [keys, [each for pair in items for each in _constant(pair.child_by_field_name("value"))]]
            elif node.type == "array":
                tables.append(rows := [each for item in items for each in _constant(item)])
                if all(isinstance(row, list) for row in rows):
                    tables += map(list, zip(*rows, strict=False))
        tables.append(tested)  # a chain of `if (x === …)` is a table too
    return Literals(values, tables)


def examples(module: Module, entry: str) -> Iterator[str]:
    """Each assertion on the entry as a one-line case, or else as it stands."""

    def call_of(node: Node | None) -> str | None:
        while node and node.type in ("await_expression", "arrow_function", "statement_block", "expression_statement"):
            inner = (
                [piece.node for piece in pieces_in(node)]
                if node.type == "statement_block"
                else node.named_children[-1:]
            )
            node = inner[0] if len(inner) == 1 else None
        if not (node and node.type == "call_expression" and f".{field(node, 'function')}".endswith(f".{entry}")):
            return None
        given = [_constant(each) for each in _arguments(node)]
        return f"{entry}({', '.join(show(each[0]) for each in given)})" if all(given) else None

    for node in (each for each in walk(module.root) if each.type == "call_expression"):
        function, given = field(node, "function"), _arguments(node)
        if function.startswith("expect(") and (subject := next(filter(_is_expect, walk(node)), None)):
            is_plain = function.removeprefix(text_of(subject)).lstrip(".") in (*_MATCHERS, "toThrow")
            given, throws = [*_arguments(subject), *given] * is_plain, function.endswith("toThrow")
        elif re.match(r"(assert|t)\b", function) or _EQUALITIES.search(function):
            throws = function.endswith((".throws", ".rejects"))
            given *= bool(throws or _EQUALITIES.search(function)) and ".not." not in function
        else:
            continue
        call, expected = call_of(given[0]) if given else None, given[1] if given[1:] else None
        if call and throws and (expected is None or expected.type == "identifier"):
            yield f"{call} -> raises {text_of(expected) or 'Error'}"
        elif call and not throws and (value := _constant(expected)):
            yield f"{call} -> {show(value[0])}"
        elif f"{entry}(" in text_of(node) and "=> {\n" not in text_of(node):
            yield " ".join(text_of(node).split())


def _is_expect(node: Node) -> bool:
    return node.type == "call_expression" and field(node, "function") == "expect"


def _arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return [piece.node for piece in pieces_in(arguments)] if arguments else []


def _key(pair: Node) -> list[str]:
    key = pair.child_by_field_name("key")
    return [text_of(key)] if key and key.type in ("property_identifier", "number") else _constant(key)


def _number(key: str) -> Value:
    return int(key) if re.fullmatch(r"-?[0-9]{1,18}", key) else key


def _constant(node: Node | None, depth: int = 0) -> list[Value]:
    """The node's value, if it is written out as plain data."""
    if node is None or depth > _MAX_DEPTH:
        return []
    if node.type in ("true", "false", "null", "undefined", "identifier"):
        return [_WORDS[text_of(node)]] if text_of(node) in _WORDS else []
    if node.type in ("array", "object"):
        items = [piece.node for piece in pieces_in(node)]
        if node.type == "array":
            values = [each for item in items for each in _constant(item, depth + 1)]
            return [values] * (len(values) == len(items))
        pairs = [
            (key, each)
            for item in items
            for key in _key(item)
            for each in _constant(item.child_by_field_name("value"), depth + 1)
        ]
        return [dict(pairs)] * (len(pairs) == len(items))
    if node.type in ("string", "template_string"):
        parts = [
            text_of(each) if each.type == "string_fragment" else _escaped(text_of(each)) for each in node.named_children
        ]
        with suppress(UnicodeError):  # the halves of a surrogate pair are escaped one by one
            return (
                []
                if None in parts
                else ["".join(filter(None, parts)).encode("utf-16", "surrogatepass").decode("utf-16")]
            )
    if node.type == "number" or (node.type == "unary_expression" and field(node, "operator") == "-"):
        with suppress(ValueError, SyntaxError, RecursionError):
            return [ast.literal_eval(text_of(node).removesuffix("n").replace("Infinity", "1e999"))]
    return []


def _escaped(text: str) -> str | None:
    if code := re.fullmatch(r"\\[ux]\{?([0-9a-fA-F]{1,5})\}?", text):
        return chr(int(code[1], 16))
    simple = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
    return simple.get(text[1:], text[1:]) if text.startswith("\\") else None
