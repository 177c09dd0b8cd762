"""Cases as people type them: `f("80") -> 80`, `f("x") -> raises ValueError`, or doctest lines."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import reduce

from xpshifu.files.problem import Problem
from xpshifu.files.safe import shorten
from xpshifu.files.yaml_nodes import MAX_DEPTH
from xpshifu.task.case import Case, Raises
from xpshifu.task.values import Value

MAX_LINE = 1_000_000
_NAMES = {"true": True, "false": False, "null": None, "nan": float("nan"), "inf": float("inf")}
_PIECE = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<curly>“[^”]*”|‘[^’]*’)|(?P<comment>\#.*)"""
    r"|(?P<arrow>->|=>|==|→|－＞)|(?P<other>[^\"'“‘#=→－-]+|.)"
)
_FULL_WIDTH = str.maketrans("（），：［］【】｛｝＝－\u3000\xa0", "(),:[][]{}=-  ")


def parse_lines(source: str, entry: str) -> tuple[Case, ...]:
    """Every case in the text. A `# comment` after a case is its name."""
    cases = []
    for number, line in _joined(source):
        try:
            cases.append(_case(line, entry))
        except ValueError as error:
            raise Problem(str(error), None, number) from error
    return tuple(cases)


def parse_value(source: str) -> Value:
    """Raises `ValueError`."""
    return _value(_expression(source))


def _joined(source: str) -> Iterator[tuple[int, str]]:
    """One line for each case; a doctest's prompt and answer become `call -> answer`."""
    rows = [row.strip() for row in source.split("\n")]
    index = 0
    while index < len(rows):
        row, number = rows[index], index + 1
        index += 1
        if row.startswith(">>>"):
            row = row[3:]
            while index < len(rows) and rows[index].startswith("... "):
                row += rows[index][3:]
                index += 1
            answer = []
            while index < len(rows) and not _ends_answer(rows[index]):
                answer.append(rows[index])
                index += 1
            yield number, _doctest(row, answer)
        elif row and row != '"""' and not row.startswith(("#", "```")):
            yield number, row


def _ends_answer(row: str) -> bool:
    is_case = bool(re.match(r"(assert )?[\w.]+\(", row)) and any(piece["arrow"] for piece in _PIECE.finditer(row))
    return row in ("", '"""') or row.startswith(">>>") or is_case


def _doctest(call: str, answer: list[str]) -> str:
    kept = [piece for piece in _PIECE.finditer(call) if not piece["comment"]]
    call = "".join(piece[0] for piece in kept)
    if answer and answer[0].startswith("Traceback"):
        name, _, message = answer[-1].partition(":")
        wanted = message.split("...")[0].strip()
        return f"{call} -> raises {name}({wanted!r})"
    if any(piece["arrow"] for piece in kept) and answer in ([], ["True"]):
        return call
    return f"{call} -> {' '.join(answer) or 'None'}"


def _case(line: str, entry: str) -> Case:
    if len(line) > MAX_LINE:
        raise ValueError(f"the line is longer than the limit of {MAX_LINE:,} characters")
    sides, name = [""], ""
    for piece in _PIECE.finditer(line.removeprefix("assert ")):
        if piece["arrow"]:
            sides.append("")
        elif piece["comment"]:
            name = piece[0][1:].strip()
        elif piece["curly"]:
            sides[-1] += repr(piece[0][1:-1])
        else:
            sides[-1] += piece["text"] or piece[0].translate(_FULL_WIDTH)
    if len(sides) != 2 or not sides[1].strip():
        raise ValueError(f"write a case as {entry}(…) -> result, or {entry}(…) -> raises ValueError")
    args, kwargs = _arguments(sides[0].strip(), entry)
    result = sides[1].strip()
    if re.match(r"(raises?|throws?)\s|[\w.]*(Error|Exception)\b", result):
        raises = _raises(re.sub(r"^(raises?|throws?)\s+", "", result))
        return Case(args, kwargs, raises=raises, name=name, kind="invalid")
    return Case(args, kwargs, parse_value(result), name=name)


def _arguments(source: str, entry: str) -> tuple[tuple[Value, ...], dict[str, Value]]:
    named = re.match(r"([\w.]+)\s*\(", source)
    if named and named[1] not in (entry, "set", "frozenset", "float"):
        raise ValueError(f"this task's function is {entry}, not {named[1]}")
    call = _expression(source if named and named[1] == entry else f"f({source})")
    if not isinstance(call, ast.Call) or isinstance(call.func, ast.Call) or any(k.arg is None for k in call.keywords):
        raise ValueError(f"the left side must be one call of {entry}, with plain values")
    kwargs = {str(keyword.arg): _value(keyword.value) for keyword in call.keywords}
    if len(kwargs) < len(call.keywords):
        raise ValueError("an argument is named twice")
    return tuple(map(_value, call.args)), kwargs


def _raises(source: str) -> Raises:
    found = re.fullmatch(r"((?:[^\W\d]\w*\.)*[^\W\d]\w*)\s*(?:\((.*)\)|:\s*(.*))?", source)
    contains = found and (parse_value(found[2]) if found[2] else found[3] or "")
    if not found or not isinstance(contains, str):
        raise ValueError('write raises ValueError, or raises ValueError("part of the message")')
    return Raises(found[1], contains)


def _expression(source: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.strip(), mode="eval").body
    except SyntaxError as error:
        raise ValueError(f"cannot read {shorten(source, 40)}: {error.msg.partition(';')[0]}") from error
    except (RecursionError, MemoryError) as error:
        raise ValueError(f"nested deeper than the limit of {MAX_DEPTH} levels") from error


def _value(node: ast.expr, depth: int = 3) -> Value:
    if depth > MAX_DEPTH:
        raise ValueError(f"nested deeper than the limit of {MAX_DEPTH} levels")

    def each(nodes: list[ast.expr]) -> list[Value]:
        return [_value(item, depth + 1) for item in nodes]

    try:
        match node:
            case ast.Constant(str() as text) if re.search("[\ud800-\udfff]", text):
                raise ValueError("a file cannot hold half of a surrogate pair. Write the whole character")
            case ast.Constant(value) if isinstance(value, str | bytes | int | float | None):
                return value
            case ast.Name(name) if name in _NAMES:
                return _NAMES[name]
            case ast.Name(name):
                raise ValueError(f'{name} is not a value. If it is text, write "{name}"')
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                number = _value(operand, depth + 1)
                if type(number) in (int, float):
                    return -number if isinstance(sign, ast.USub) else number
            case ast.List(items):
                return each(items)
            case ast.Tuple(items):
                return tuple(each(items))
            case ast.Set(items):
                return frozenset(each(items))
            case ast.Dict(keys, items) if all(keys):
                return dict(zip(each([key for key in keys if key]), each(items), strict=True))
            case ast.Call(ast.Name("set" | "frozenset"), args, []) if len(args) < 2:
                return reduce(frozenset.union, each(args), frozenset())
            case ast.Call(ast.Name("float"), [ast.Constant(str() as text)], []):
                return float(text)
    except TypeError as error:
        raise ValueError("a list or a dict cannot be a key or a member of a set") from error
    raise ValueError("only plain values can be used here: numbers, text, lists, tuples, sets and dicts")
