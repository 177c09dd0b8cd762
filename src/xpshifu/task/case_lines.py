"""Cases as people type them: `f("80") -> 80`, `f("x") -> raises ValueError`, or doctest lines.

Steps on one object stand between semicolons: `Cart(); add("pen", 2); total() -> 2`.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import reduce

from msgspec.structs import replace

from xpshifu.files.problem import Problem
from xpshifu.files.safe import encodable, shorten
from xpshifu.files.yaml_nodes import MAX_DEPTH, TOO_DEEP
from xpshifu.task.case import Case, Raises
from xpshifu.task.values import Value

MAX_LINE = 1_000_000
_NAMES = {"true": True, "false": False, "null": None, "nan": float("nan"), "inf": float("inf")}
_NAMES |= {"undefined": None, "NaN": float("nan"), "Infinity": float("inf")}
# A quote that is never closed costs one scan: no escaped quote opens a text, and a curly one ends at the next.
_PIECE = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<curly>“[^“”]*”|‘[^‘’]*’)|(?P<comment>\#.*)"""
    r"|(?P<arrow>->|=>|===?|→|－＞)|(?P<next>[;；])|(?P<other>[^\\\"'“‘#=→－;；-]+|\\[\"']|.)"
)
_ERROR_AND_TEXT = r"\s*((raises?|throws?)\s+)?[\w.]+\s*:"  # the rest of the line is its message
_TOO_LONG = f"the line is longer than the limit of {MAX_LINE:,} characters"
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


def doctests(source: str, entry: str) -> Iterator[str]:
    """Each example in the text that is a call of the entry."""
    for example in source.split(">>> ")[1:]:
        if re.match(rf"{re.escape(entry.partition('.')[0])}[.(]", example):
            yield ">>> " + re.split(r'\n\s*\n|"""|\'\'\'|```', example)[0].rstrip()


def parse_value(source: str) -> Value:
    """Raises `ValueError`."""
    return _value(_expression(source))


def _joined(source: str) -> Iterator[tuple[int, str]]:
    """One line for each case; a doctest's prompt and answer become `call -> answer`."""
    rows = [row.strip() for row in source.split("\n")]
    for number, row in enumerate(rows, 1):
        if len(row) > MAX_LINE:
            raise Problem(_TOO_LONG, None, number)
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
    is_case = bool(re.match(r"(assert )?[\w.$]+\(", row)) and any(piece["arrow"] for piece in _PIECE.finditer(row))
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


def _split(line: str) -> tuple[list[list[str]], str]:
    """Each step as the sides of its arrows, and the case's name."""
    steps: list[list[list[str]]] = [[[]]]
    name, in_message = "", False
    for piece in _PIECE.finditer(line.removeprefix("assert ")):
        sides = steps[-1]
        if piece["next"] and len(sides) > 1 and not in_message:
            in_message = bool(re.match(_ERROR_AND_TEXT, "".join(sides[-1])))
        if piece["arrow"]:
            sides.append([])
            in_message = False
        elif piece["next"] and not in_message:
            steps.append([[]])
        elif piece["comment"]:
            name = encodable(piece[0][1:].strip())
        elif piece["curly"]:
            sides[-1].append(repr(piece[0][1:-1]))
        else:
            sides[-1].append(piece["text"] or piece[0].translate(_FULL_WIDTH))
    return [list(map("".join, sides)) for sides in steps], name


def _case(line: str, entry: str) -> Case:
    if len(line) > MAX_LINE:
        raise ValueError(_TOO_LONG)
    steps, name = _split(line)
    steps = [sides for sides in steps if "".join(sides).strip() or sides[1:]]
    if not steps or len(steps[-1]) != 2 or any(len(sides) > 2 or not sides[-1].strip() for sides in steps):
        raise ValueError(f"write a case as {entry}(…) -> result, or {entry}(…) -> raises ValueError")
    calls: list[Case] = []
    for left, *result in steps:
        if calls:
            calls += _chain("f." + left.strip().removeprefix("."), entry)
        else:
            calls = _first(left.strip(), entry, has_steps=len(steps) > 1)
        calls[-1] = _expecting(calls[-1], result[0].strip()) if result else calls[-1]
    if calls[1:] and not calls[0].unchecked:
        raise ValueError("the first step only makes the object, so it takes no arrow")
    return replace(calls[-1], before=tuple(calls[:-1]), name=name, kind="invalid" if calls[-1].raises else "normal")


def _expecting(call: Case, result: str) -> Case:
    if re.match(r"(raises?|throws?)\s|[\w.]*(Error|Exception)\b", result):
        return replace(call, unchecked=False, raises=_raises(re.sub(r"^(raises?|throws?)\s+", "", result)))
    return replace(call, unchecked=False, output=parse_value(result))


def _first(source: str, entry: str, *, has_steps: bool) -> list[Case]:
    """A call of the entry, perhaps as its bare arguments; or the making of an object, and any calls chained to it."""
    named = re.match(r"(?:new\s+|await\s+)?([\w.$]+)\s*\(", source)
    owner, _, method = entry.partition(".")
    if named and named[1] not in (entry, owner, method, "set", "frozenset", "float"):
        raise ValueError(f"this task's function is {entry}, not {named[1]}")
    is_call = named and named[1] in (entry, owner, method)
    calls = _chain(f"f({source[named.end() :]}" if named and is_call else f"f({source})", entry)
    makes = named and named[1] == owner
    if has_steps or calls[1:] if not makes else method and not (has_steps or calls[1:]):
        raise ValueError(f"write steps on one object as {owner}(…); {method or 'method'}(…) -> result")
    return calls


def _chain(source: str, entry: str) -> list[Case]:
    """`f(1).add(2).total` as its calls. An attribute counts as a call with no arguments."""
    node, calls = _expression(source), list[Case]()
    while not isinstance(node, ast.Name):
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        if not isinstance(call.func, ast.Name | ast.Attribute) or any(each.arg is None for each in call.keywords):
            raise ValueError(f"the left side must be one call of {entry}, with plain values")
        kwargs = {str(keyword.arg): _value(keyword.value) for keyword in call.keywords}
        if len(kwargs) < len(call.keywords):
            raise ValueError("an argument is named twice")
        method, node = (call.func.attr, call.func.value) if isinstance(call.func, ast.Attribute) else ("", call.func)
        calls.append(Case(tuple(map(_value, call.args)), kwargs, method=method, unchecked=True))
    return calls[::-1]


def _raises(source: str) -> Raises:
    found = re.fullmatch(r"((?:[^\W\d]\w*\.)*[^\W\d]\w*)\s*(?:\((.*)\)|:\s*(.*))?", source)
    contains = found and (parse_value(found[2]) if found[2] else found[3] or "")
    if not found or not isinstance(contains, str) or not all(map(str.isidentifier, found[1].split("."))):
        raise ValueError('write raises ValueError, or raises ValueError("part of the message")')
    return Raises(found[1], contains)


def _expression(source: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.strip(), mode="eval").body
    except SyntaxError as error:
        if "too many nested" in error.msg:
            raise ValueError(TOO_DEEP) from error
        raise ValueError(f"cannot read {shorten(source, 40)}: {error.msg.partition(';')[0]}") from error
    except (RecursionError, MemoryError) as error:
        raise ValueError(TOO_DEEP) from error


def _value(node: ast.expr, depth: int = 3) -> Value:
    if depth > MAX_DEPTH:
        raise ValueError(TOO_DEEP)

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
                bare = [
                    ast.Constant(key.id) if isinstance(key, ast.Name) and key.id not in _NAMES else key for key in keys
                ]
                return dict(zip(each([key for key in bare if key]), each(items), strict=True))
            case ast.Call(ast.Name("set" | "frozenset"), args, []) if len(args) < 2:
                return reduce(frozenset.union, each(args), frozenset())
            case ast.Call(ast.Name("float"), [ast.Constant(str() as text)], []):
                return float(text)
    except TypeError as error:
        raise ValueError("a list or a dict cannot be a key or a member of a set") from error
    raise ValueError("only plain values can be used here: numbers, text, lists, tuples, sets and dicts")
