"""Putting an attempt into the target. Only the entry and what it newly needs change."""

import ast
import re
import sys
from collections.abc import Collection

from xpshifu.languages.language import Spliced, Unusable, digest
from xpshifu.languages.python.entry import refitted
from xpshifu.languages.python.imports import is_builtin, narrowed, standard_import
from xpshifu.languages.python.members import member_indent, merged
from xpshifu.languages.python.module import Function, Module, Piece, module_of, reindented
from xpshifu.task.task import Task

_LAZY_ANNOTATIONS = "from __future__ import annotations\n"


def with_stub(source: str, entry: str, stub: str) -> str:
    module, (name, _, method) = module_of(source), entry.partition(".")
    missing = _undefined(module_of(stub).pieces, _names(module.pieces) | {name})
    imports = [line for each in sorted(missing) if (line := standard_import(each, stub))]
    if method:
        stub = f"{module.definitions(name)[0].text}\n{reindented(stub, member_indent(module, name))}"
    return _assembled(module, name, imports, stub, removed=[])


def splice(task: Task, target: Module, offer: Module, own: Collection[str]) -> Spliced:
    name = task.settings.name.partition(".")[0]
    leftovers = _leftovers(task, target, offer, own)
    staying = [piece for piece in target.pieces if piece not in leftovers]
    # A built-in that the rest of the file uses is taken too, since a helper or an import would hide it.
    built_in = _built_ins_used(task, target, staying)
    taken_names = (_names(staying) | built_in) - {name}
    offered = (offer.definitions(name) or [piece for piece in offer.pieces if name in piece.binds])[-1]
    present = {piece.text for piece in staying}
    old = next(iter(target.definitions(name)), None)
    if target.members(name):
        entry = merged(task, offer, target, own, lambda piece: _clashing_imports(offer, staying, piece.uses, built_in))
    else:
        entry = refitted(task, name, offered, old, own, _clashing_imports(offer, staying, offered.uses, built_in))

    # The offer comes last, so what it defines replaces what the model wrote before.
    inherited = [piece for piece in leftovers if piece.binds and not _replaces(offer, piece)]
    beside = [
        piece for piece in (*inherited, *offer.pieces) if name not in piece.binds and not _is_example(piece, name)
    ]
    pool = module_of("".join([*(piece.text for piece in beside), entry.code]))
    set_up = {
        piece.text for piece in offer.pieces if piece.start < offered.start and _sets_up(piece, taken_names)
    } - present
    roots = {name, *(each for piece in pool.pieces if piece.text in set_up for each in piece.uses)}
    needed = pool.closure(roots - taken_names, without=taken_names, entry=name)
    needed = [piece for piece in pool.pieces if piece in needed or piece.text in set_up]
    used = {each for piece in needed for each in piece.uses}
    helpers = [piece for piece in needed if not piece.is_import and name not in piece.binds]
    for piece in (*helpers, *(each for each in offer.pieces if not each.is_import and each.binds & built_in & used)):
        if clash := sorted(piece.binds & taken_names):
            raise Unusable(f"the reply would change {clash[0]}, which the rest of the file owns")

    missing = _undefined(needed, taken_names | _names(needed) | (old.uses if old and "*" in taken_names else set()))
    imports = [line for piece in needed if piece.is_import for line in narrowed(piece, used - taken_names)]
    imports += [piece.text for piece in pool.pieces if _is_extra_import(piece, used, missing)]
    mended = {each: line for each in sorted(missing) if (line := standard_import(each, "".join(pool.rows)))}
    imports = [line for line in dict.fromkeys([*imports, *mended.values()]) if line not in present]

    before = [piece.text for piece in helpers if name not in piece.uses or isinstance(piece.node, Function)]
    after = [piece.text for piece in helpers if piece.text not in before]
    code = _assembled(target, name, imports, "\n\n".join([*before, entry.code, *after]), leftovers)
    try:
        if helpers and _LAZY_ANNOTATIONS in offer.rows and _LAZY_ANNOTATIONS not in present:
            code = _with_lazy_annotations(module_of(code))
        module_of(code)
    except SyntaxError as error:
        raise Unusable(f"the code does not fit into the file: {error.msg}") from error
    notes = [*entry.notes, *(f"added `{line.strip()}`" for line in mended.values())]
    notes += [f"left {each} as the file has it" for each in _rewritten(offer, staying, name)]
    wrote = (*entry.wrote, *(digest(text) for text in (*imports, *before, *after)))
    return Spliced(code, wrote, tuple(notes), incomplete=bool(missing - mended.keys()))


def _replaces(offer: Module, piece: Piece) -> bool:
    return any(map(offer.binds, piece.binds | piece.fills))


def _is_example(piece: Piece, name: str) -> bool:
    calls = (node.func for node in ast.walk(piece.node) if isinstance(node, ast.Call))
    called = any(isinstance(each, ast.Name) and each.id == name for each in calls)
    return called and not isinstance(piece.node, Function | ast.ClassDef)


def _sets_up(piece: Piece, taken: set[str]) -> bool:
    """A statement such as `sys.setrecursionlimit(…)`, which defines nothing and is not a demonstration."""
    acts = isinstance(piece.node, ast.Assign) or (
        isinstance(piece.node, ast.Expr) and isinstance(piece.node.value, ast.Call)
    )
    shows = not piece.uses.isdisjoint(("print", "input", "unittest", "doctest", "pytest", "main"))
    return acts and not piece.binds and not shows and piece.uses.isdisjoint(taken - sys.stdlib_module_names)


def _built_ins_used(task: Task, target: Module, staying: list[Piece]) -> set[str]:
    """By anything but the entry."""
    owner, _, method = task.settings.name.partition(".")
    others = [piece for piece in staying if owner not in piece.binds]
    others += [piece for piece in target.members(owner) if method and method not in piece.binds]
    return {name for piece in others for name in piece.uses if is_builtin(name)} - _names(staying)


def _clashing_imports(offer: Module, staying: list[Piece], used: Collection[str], built_in: set[str]) -> list[str]:
    """`from datetime import datetime`, where the file has `import datetime`. These go inside the entry."""
    theirs = {name: set(narrowed(piece, {name})) for piece in staying if piece.is_import for name in piece.binds}
    theirs |= {name: set() for name in built_in}
    return [
        line
        for piece in offer.pieces
        if piece.is_import
        for name in sorted(piece.binds & theirs.keys())
        for line in narrowed(piece, {name})
        if name in used and line not in theirs[name] and line.split()[0] != min(theirs[name], default="").split(" ")[0]
    ]


def _with_lazy_annotations(module: Module) -> str:
    first = next(piece for piece in module.pieces if not isinstance(piece.node, ast.Expr))
    gap = "\n" if first.is_import else "\n\n"
    return "".join([*module.rows[: first.start], _LAZY_ANNOTATIONS, gap, *module.rows[first.start :]])


def _names(pieces: Collection[Piece]) -> set[str]:
    return {name for piece in pieces for name in piece.binds}


def _undefined(pieces: Collection[Piece], defined: set[str]) -> set[str]:
    return {name for piece in pieces for name in piece.uses if name not in defined and not is_builtin(name)}


def _is_extra_import(piece: Piece, used: set[str], missing: set[str]) -> bool:
    """`import os.path` beside the file's `import os`, or a star import that may hold a missing name."""
    if isinstance(piece.node, ast.Import):
        return bool(piece.binds <= used and all("." in each.name and not each.asname for each in piece.node.names))
    return bool(piece.is_import and "*" in piece.binds and missing)


def _leftovers(task: Task, target: Module, offer: Module, own: Collection[str]) -> list[Piece]:
    """What the model wrote for earlier attempts, and may now replace or drop."""
    name = task.settings.name.partition(".")[0]

    def is_leftover(piece: Piece) -> bool:
        alone = "".join(target.rows[piece.start : piece.end]).strip() == piece.text.strip()
        # Another file may have come to import a public name, so that is never just dropped.
        public = (
            not piece.is_import and any(each[0] != "_" for each in piece.binds) and piece.text in (task.source or "")
        )
        return (
            digest(piece.text) in own and alone and name not in piece.binds and (not public or _replaces(offer, piece))
        )

    mine = list(filter(is_leftover, target.pieces)) if own else []
    if not mine:
        return []
    others = [piece for piece in target.pieces if piece not in mine and name not in piece.binds]
    wanted = {each for piece in others if digest(piece.text) not in own for each in piece.uses}
    wanted |= {each for piece in others for each in piece.uses if not offer.binds(each)}
    shared = target.closure(wanted - {name}, without={name})
    return [piece for piece in mine if piece not in shared]


def _rewritten(offer: Module, staying: list[Piece], name: str) -> list[str]:
    offered = {each: piece for piece in offer.pieces if not piece.is_import for each in piece.binds if each != name}
    return [
        each
        for piece in staying
        for each in sorted(piece.binds & offered.keys())
        if ast.dump(offered[each].node) != ast.dump(piece.node)
    ]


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
