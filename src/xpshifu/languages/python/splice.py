"""Putting an attempt into the target. Only the entry and what it newly needs change."""

import ast
import re
from collections.abc import Collection
from itertools import pairwise

from xpshifu.languages.language import Spliced, Unusable
from xpshifu.languages.python import signature
from xpshifu.languages.python.imports import is_builtin, narrowed, standard_import
from xpshifu.languages.python.module import Function, Module, Piece, digest, module_of, parse
from xpshifu.task.task import Task


def with_stub(source: str, name: str, header: str) -> str:
    module, stub = module_of(source), f"{header}\n    ...\n"
    missing = _undefined(module_of(stub).pieces, _names(module.pieces) | {name})
    imports = [line for each in sorted(missing) if (line := standard_import(each, stub))]
    return _assembled(module, name, imports, stub, removed=[])


def splice(task: Task, target: Module, offer: Module, own: Collection[str]) -> Spliced:
    name = task.settings.name
    leftovers = _leftovers(target, name, own)
    staying = [piece for piece in target.pieces if piece not in leftovers]
    taken_names = _names(staying) - {name}
    offered = (offer.definitions(name) or [piece for piece in offer.pieces if name in piece.binds])[-1]
    entry, wrote = _entry(task, offered, next(iter(target.definitions(name)), None), own)

    # The offer comes last, so what it defines replaces what the model wrote before.
    inherited = [piece for piece in leftovers if not any(map(offer.binds, piece.binds | piece.fills))]
    beside = [piece.text for piece in (*inherited, *offer.pieces) if name not in piece.binds]
    pool = module_of("".join([*beside, entry]))
    needed = pool.closure({name}, without=taken_names)
    used = {each for piece in needed for each in piece.uses}
    helpers = [piece for piece in needed if not piece.is_import and name not in piece.binds]
    for piece in helpers:
        if clash := sorted(piece.binds & taken_names):
            raise Unusable(f"the reply would change {clash[0]}, which the rest of the file owns")

    missing = _undefined(needed, taken_names | _names(needed))
    present = {piece.text for piece in staying}
    imports = [line for piece in needed if piece.is_import for line in narrowed(piece, used - taken_names)]
    imports += [piece.text for piece in pool.pieces if _is_extra_import(piece, used, missing)]
    mended = {each: line for each in sorted(missing) if (line := standard_import(each, "".join(pool.rows)))}
    imports = [line for line in dict.fromkeys([*imports, *mended.values()]) if line not in present]

    before = [piece.text for piece in helpers if name not in piece.uses or isinstance(piece.node, Function)]
    after = [piece.text for piece in helpers if piece.text not in before]
    code = _assembled(target, name, imports, "\n\n".join([*before, entry, *after]), leftovers)
    try:
        module_of(code)
    except SyntaxError as error:
        raise Unusable(f"the code does not fit into the file: {error.msg}") from error
    notes = [f"added `{line.strip()}`" for line in mended.values()]
    notes += [f"left {each} as the file has it" for each in _rewritten(offer, staying, name)]
    wrote += [digest(text) for text in (*imports, *before, *after)]
    return Spliced(code, tuple(wrote), tuple(notes), incomplete=bool(missing - mended.keys()))


def _names(pieces: Collection[Piece]) -> set[str]:
    return {name for piece in pieces for name in piece.binds}


def _undefined(pieces: Collection[Piece], defined: set[str]) -> set[str]:
    return {name for piece in pieces for name in piece.uses if name not in defined and not is_builtin(name)}


def _is_extra_import(piece: Piece, used: set[str], missing: set[str]) -> bool:
    """`import os.path` beside the file's `import os`, or a star import that may hold a missing name."""
    if isinstance(piece.node, ast.Import):
        return bool(piece.binds <= used and all("." in each.name and not each.asname for each in piece.node.names))
    return bool(piece.is_import and "*" in piece.binds and missing)


def _leftovers(target: Module, name: str, own: Collection[str]) -> list[Piece]:
    """What the model wrote for earlier attempts, and nothing else in the file has come to use."""
    mine = [piece for piece in target.pieces if digest(piece.text) in own and name not in piece.binds] if own else []
    if not mine:
        return []
    others = [piece for piece in target.pieces if piece not in mine and name not in piece.binds]
    shared = target.closure({each for piece in others for each in piece.uses} - {name}, without={name})
    return [piece for piece in mine if piece not in shared]


def _rewritten(offer: Module, staying: list[Piece], name: str) -> list[str]:
    offered = {each: piece for piece in offer.pieces if not piece.is_import for each in piece.binds if each != name}
    return [
        each
        for piece in staying
        for each in sorted(piece.binds & offered.keys())
        if ast.dump(offered[each].node) != ast.dump(piece.node)
    ]


def _entry(task: Task, offered: Piece, old: Piece | None, own: Collection[str]) -> tuple[str, list[str]]:
    """The offered body under the user's own decorators, signature and docstring, and digests of what is the model's."""
    if not isinstance(offered.node, Function):
        return offered.text, []
    decorators, header, docstring, body = _parts(offered)
    if ">>> " in docstring:  # the prompt's examples, copied back
        docstring = ""
    wanted = signature.known(task)
    given = signature.parameters(offered.node)
    if wanted and len(given) < len(signature.parameters(wanted)) and not offered.node.args.vararg:
        raise Unusable(f"the reply drops a parameter of {signature.header_of(wanted).removeprefix('def ')[:-1]}")
    users: list[str] = []
    if old and isinstance(old.node, Function):
        old_decorators, old_header, old_docstring, _ = _parts(old)
        users = [each for each in (*old_decorators, old_docstring) if each and digest(each) not in own]
        decorators = [each for each in old_decorators if each in users] or decorators
        if old_docstring in users:
            indent = re.match(r"[ \t]*", next(row for row in body.split("\n") if row.strip(" \t")[:1] not in "#"))
            docstring = (indent[0] if indent else "") + old_docstring.lstrip()
        if wanted and _same_interface(wanted, offered.node):
            same = signature.header_of(old.node) == signature.header_of(wanted)
            header = old_header if same else signature.header_of(wanted) + "\n"
    wrote = [digest(each) for each in (*decorators, docstring) if each and each.strip() not in map(str.strip, users)]
    return "".join([*decorators, header, docstring, body]), wrote


def _same_interface(wanted: Function, offered: Function) -> bool:
    def defaults(function: Function) -> list[str]:
        return [ast.dump(each) for each in (*function.args.defaults, *function.args.kw_defaults) if each]

    adds_nothing = not defaults(offered) or defaults(offered) == defaults(wanted)
    says_more = not wanted.returns and offered.returns
    same_names = signature.parameters(wanted) == signature.parameters(offered)
    return type(wanted) is type(offered) and same_names and adds_nothing and not says_more


def _parts(piece: Piece) -> tuple[list[str], str, str, str]:
    """A function's text as its decorators, header, docstring and the rest."""
    function = parse(piece.text).body[0]
    assert isinstance(function, Function)
    rows = module_of(piece.text).rows
    first, second = function.body[0], next(iter(function.body[1:]), None)
    if rows[first.lineno - 1].encode()[: first.col_offset].strip() or (second and second.lineno == first.end_lineno):
        spread = ast.unparse(function) + "\n"  # `def f(): return 1`, all on a line
        return _parts(Piece(function, 0, 0, spread))
    starts = [each.lineno - 1 for each in function.decorator_list] + [function.lineno - 1]
    decorators = ["".join(rows[start:end]) for start, end in pairwise(starts)]
    body_start = min([first.lineno, *(each.lineno for each in getattr(first, "decorator_list", ()))]) - 1
    header_end = body_start
    while rows[header_end - 1].strip()[:1] in ("", "#"):
        header_end -= 1
    header = "".join(rows[starts[-1] : header_end])
    if ast.get_docstring(function) is None:
        return decorators, header, "", "".join(rows[header_end:])
    return decorators, header, "".join(rows[body_start : first.end_lineno]), "".join(rows[first.end_lineno :])


def _assembled(target: Module, name: str, imports: list[str], entry: str, removed: list[Piece]) -> str:
    rows: list[str] = [*target.rows, ""]
    for piece in removed:
        end = piece.end
        last_import = piece.is_import and all(each in removed for each in target.pieces if each.is_import)
        while (last_import or not piece.is_import) and end < len(rows) - 1 and not rows[end].strip():
            end += 1
        rows[piece.start : end] = [""] * (end - piece.start)
    assigned = [piece for piece in target.pieces if isinstance(piece.node, ast.Assign) and piece.binds == {name}]
    if old := next(reversed(target.definitions(name) or assigned), None):
        rows[old.start : old.end] = [entry] + [""] * (old.end - old.start - 1)
        place = old.start
    else:
        place = next((piece.start for piece in target.pieces if piece.text.startswith("if __name__")), len(rows) - 1)
        above = "".join(rows[:place])
        gap = "\n" * max(3 - (len(above) - len(above.rstrip("\n"))), 0) if above.strip() else ""
        rows[place] = gap + entry + ("\n\n" if rows[place] else "") + rows[place]
    if imports:
        at, after_import = _import_row(target, removed, place)
        below = "".join(rows[at:])
        lead = "\n" if not after_import and at and rows[at - 1].strip() else ""
        rows[at] = lead + "".join(imports) + ("" if after_import or below[:1] == "\n" else "\n\n") + rows[at]
    return "".join(rows)


def _import_row(target: Module, removed: list[Piece], limit: int) -> tuple[int, bool]:
    """Where new imports go, and whether that is below others."""
    row = 0
    while row < min(limit, len(target.rows)) and target.rows[row].startswith("#"):
        row += 1
    follows = target.rows[row].strip() if row < len(target.rows) else ""
    if follows.startswith(("def ", "class ", "async ", "@")):  # then the comment is about that
        row = sum(bool(re.match(r"#!|#.*coding[:=]", each)) for each in target.rows[: min(row, 2)])
    after_import = False
    for index, piece in enumerate(target.pieces):
        is_docstring = not index and isinstance(piece.node, ast.Expr) and isinstance(piece.node.value, ast.Constant)
        if not (piece.is_import or is_docstring):
            break
        if piece not in removed:
            row, after_import = piece.end, piece.is_import
    return row, after_import
