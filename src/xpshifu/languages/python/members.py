"""An attempt's methods in the user's class. Those that the reply leaves out, or that are not its to change, stay."""

import ast
from collections.abc import Callable, Collection

from msgspec.structs import replace

from xpshifu.languages.comments import indent_of
from xpshifu.languages.language import Spliced, digest
from xpshifu.languages.python.entry import refitted
from xpshifu.languages.python.module import SECONDARY, Function, Module, Piece, has_no_body, module_of, reindented
from xpshifu.task.task import Task


def merged(
    task: Task, offer: Module, target: Module, own: Collection[str], imports: Callable[[Piece], list[str]]
) -> Spliced:
    """The entry's whole class. `imports` gives those that must go inside a method."""
    owner, _, method = task.settings.name.partition(".")
    offered, old = offer.definitions(owner)[-1], target.definitions(owner)[0]
    is_users = module_of(task.source or "").binds(owner) and digest(old.text) not in own
    members = {_slot(piece): piece for piece in target.members(owner) if piece.binds}
    given = [piece for piece in offer.members(owner) if piece.binds]
    public = {name for name, _ in members if not name.startswith("_")}
    if not (method or is_users) and public <= {_slot(piece)[0] for piece in given if not _is_unwritten(piece)}:
        examples = [piece.text for piece in offer.members(owner)[:1] if not piece.binds and ">>> " in piece.text]
        text = offered.text.replace(examples[0], "", 1) if examples and given else offered.text
        return Spliced(text, (digest(text),))
    if method:
        used = offer.reached(owner, method)
        is_free = {slot for slot, piece in members.items() if slot[0] == method or digest(piece.text) in own}
        given = [piece for piece in given if piece in used and (_slot(piece) in is_free or _slot(piece) not in members)]
    rows, indent = list(target.rows), member_indent(target, owner)
    wrote, notes, fields, methods = list[str](), list[str](), "", ""
    for piece in given:
        text, was = reindented(piece.text, indent), members.get(_slot(piece))
        if was is None:
            wrote.append(digest(text))
            methods += f"\n{text}" * isinstance(piece.node, Function)
            fields += text * (not isinstance(piece.node, Function))
        elif ast.dump(was.node) == ast.dump(piece.node) or _is_unwritten(piece):
            continue
        elif isinstance(was.node, Function) and isinstance(piece.node, Function):
            new = refitted(task, f"{owner}.{was.node.name}", replace(piece, text=text), was, own, imports(piece))
            wrote += [*new.wrote, *[digest(new.code)] * (digest(was.text) in own)]
            notes += new.notes
            rows[was.start : was.end] = [new.code] + [""] * (was.end - was.start - 1)
        elif digest(was.text) in own or not is_users:
            wrote.append(digest(text))
            rows[was.start : was.end] = [text] + [""] * (was.end - was.start - 1)
        else:
            notes.append(f"left {_slot(was)[0]} as the file has it")
    first_method = next((piece for piece in members.values() if isinstance(piece.node, Function)), None)
    if fields and first_method:
        at = first_method.start
        while target.rows[at - 1].startswith(f"{indent}#"):  # the comments on it
            at -= 1
        rows[at] = f"{fields}\n{rows[at]}"
    text = "".join(rows[old.start : old.end]) + fields * (not first_method) + methods
    return Spliced(text, (*wrote, *[digest(text)] * (not is_users)), tuple(notes))


def member_indent(module: Module, owner: str) -> str:
    return next((indent_of(piece.text) for piece in module.members(owner)), "") or "    "


def _slot(piece: Piece) -> tuple[str, str]:
    """A property and its setter share a name."""
    decorators = map(ast.unparse, getattr(piece.node, "decorator_list", ()))
    return min(piece.binds), next((each for each in decorators if each.endswith(SECONDARY)), "")


def _is_unwritten(piece: Piece) -> bool:
    return isinstance(piece.node, Function) and has_no_body(piece.node)
