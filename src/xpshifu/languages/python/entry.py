"""An attempt's body, under the user's own decorators, signature and docstring, and with their comments."""

import ast
import copy
import io
import textwrap
import tokenize
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from xpshifu.files.text import lines
from xpshifu.languages.comments import indent_of, loss_note, with_comments
from xpshifu.languages.language import Spliced, Unusable, digest
from xpshifu.languages.python import signature
from xpshifu.languages.python.module import Function, Piece, function_in, module_of, parse, reindented
from xpshifu.task.task import Task


class _Parts(NamedTuple):
    decorators: list[str]
    header: str
    docstring: str  # with any comments above it
    body: str


def refitted(
    task: Task, name: str, offered: Piece, old: Piece | None, own: Collection[str], imports: Sequence[str]
) -> Spliced:
    """`imports` go at the top of the body."""
    if not isinstance(offered.node, Function):
        return Spliced(offered.text)
    before = _parts(old.text) if old else _Parts([], "", "", "")
    users = [each for each in (*before.decorators, before.header, before.docstring) if each and digest(each) not in own]
    written = module_of(task.source or "").function(name) if before.header in users else None
    wanted = (signature.declared(task) if name == task.settings.name else None) or written
    text, keeps_header = _conformed(offered.text, offered.node, wanted) if wanted else (offered.text, False)
    decorators, header, docstring, body = _parts(text)
    indent = next((row[: -len(row.lstrip())] for row in lines(body) if row.strip()[:1] not in ("", "#")), "    ")
    if wanted and keeps_header:
        is_there = (
            old and isinstance(old.node, Function) and signature.header_of(old.node) == signature.header_of(wanted)
        )
        header = before.header if is_there else f"{indent_of(offered.text)}{signature.header_of(wanted)}\n"
    if before.docstring in users:
        docstring = before.docstring
        if (theirs := docstring[: -len(docstring.lstrip())].strip("\n")) != indent:
            docstring = textwrap.indent(textwrap.dedent(docstring), indent) if theirs else docstring
    elif ">>> " in docstring:  # the prompt's examples, copied back
        docstring = ""
    decorators = [each for each in before.decorators if each in users] or decorators
    body, lost = (body, 0) if digest(before.body) in own else _with_comments(body, before.body, docstring)
    body = "".join(indent + line for line in imports) + body
    models = [each for each in (*decorators, docstring) if each.strip() not in map(str.strip, users)]
    models += [header] * (not wanted) + [body] * (not _comments(before.body) or digest(before.body) in own)
    notes = loss_note(lost)
    return Spliced(
        "".join([*decorators, header, docstring, body]), tuple(digest(each) for each in models if each), notes
    )


def _conformed(text: str, offered: Function, wanted: Function) -> tuple[str, bool]:
    """The offer with the wanted names for its parameters, and whether the wanted header fits it."""
    given, needed = signature.parameters(offered), signature.parameters(wanted)
    stated = signature.header_of(wanted).partition("def ")[2][:-1]
    if len(given) < len(needed):
        raise Unusable(f"the reply drops a parameter of {stated}")
    changed = Unusable(f"the reply changes the signature from {stated}")
    if isinstance(offered, ast.AsyncFunctionDef) and not isinstance(wanted, ast.AsyncFunctionDef):
        raise changed
    if len(given) > len(needed):  # such as a `depth=0` for recursion, which no caller notices
        extra = len(given) - len(needed)
        defaults = [[ast.dump(each) for each in function.args.defaults] for function in (wanted, offered)]
        if given[: len(needed)] != needed or defaults[1][:-extra] != defaults[0] or len(defaults[1]) < extra:
            raise changed
        return text, False
    names = (
        {} if set(given) == set(needed) else {old: new for old, new in zip(given, needed, strict=True) if old != new}
    )
    if not names:
        return text, True
    renamed = copy.deepcopy(offered)
    for node in ast.walk(renamed):
        field = "id" if isinstance(node, ast.Name) else "arg" if isinstance(node, ast.arg) else ""
        if getattr(node, field, None) in set(names.values()) - names.keys():
            raise changed
        if getattr(node, field, None) in names:
            setattr(node, field, names[getattr(node, field)])
    return reindented(ast.unparse(renamed) + "\n", indent_of(text)), True


def _parts(text: str) -> _Parts:
    function, rows = function_in(text), ["", *(row.decode() for row in text.encode().splitlines(keepends=True))]
    first, second = function.body[0], next(iter(function.body[1:]), None)
    if rows[first.lineno - 1].encode()[: first.col_offset].strip() or (second and second.lineno == first.end_lineno):
        return _parts(reindented(ast.unparse(function) + "\n", indent_of(text)))  # `def f(): return 1`, all on a line
    starts = [each.lineno - 1 for each in function.decorator_list] + [function.lineno - 1]
    decorators = ["".join(rows[start:end]) for start, end in pairwise(starts)]
    header_end = min([first.lineno, *(each.lineno for each in getattr(first, "decorator_list", ()))]) - 1
    while rows[header_end - 1].strip()[:1] in ("", "#"):
        header_end -= 1
    body = header_end if ast.get_docstring(function) is None else first.end_lineno
    return _Parts(
        decorators, "".join(rows[starts[-1] : header_end]), "".join(rows[header_end:body]), "".join(rows[body:])
    )


def _comments(body: str) -> dict[int, str]:
    """By row, from 0."""
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(body).readline))
    except (tokenize.TokenError, SyntaxError):
        return {}
    return {token.start[0] - 1: token.string for token in tokens if token.type == tokenize.COMMENT}


def _with_comments(body: str, old: str, elsewhere: str) -> tuple[str, int]:
    commented, lost = with_comments(body, old, comments := _comments(old), elsewhere)
    try:  # a line that looked the same may have been inside a string
        same = ast.dump(parse("if 1:\n" + commented)) == ast.dump(parse("if 1:\n" + body))
    except SyntaxError:
        same = False
    return (commented, lost) if same else (body, len(comments))
