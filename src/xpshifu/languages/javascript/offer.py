"""Finding the entry, whole and with a real body, among the blocks of a reply."""

import re
from collections.abc import Sequence

from xpshifu.languages.javascript.definitions import Definition, named
from xpshifu.languages.javascript.tree import Module, module_of, text_of
from xpshifu.languages.language import Block, Unusable, has_placeholder, no_entry

_CODE = re.compile(
    r"^(?:/\*\*|(?:export|import|function|async|const|let|var|class|module\.exports|type|interface)\b).*^[})\]]+;?$",
    re.MULTILINE | re.DOTALL,
)
_METHOD = re.compile(
    r"\s*(/\*.*?\*/\s*)?((static|async|get|public|private)\s+)*[\w$#]+\s*\([^)]*\)\s*(:[^{]+)?\{", re.DOTALL
)


def offer_in(
    blocks: Sequence[Block], old: Definition, entry: str, typed: bool, language: str
) -> tuple[Module, Definition]:
    """The block that defines the entry, behind whatever the other blocks define, and the entry in it."""
    short = entry.rpartition(".")[2]
    read = [(block, _read(block.code, old, entry, typed)) for block in blocks]
    chosen = [(block, module, found[-1]) for block, module in read if (found := _found(module, entry))]
    flawed = [
        (block, module)
        for block, module in read
        if module.error_line() and re.search(rf"\b{re.escape(short)}\b", block.code)
    ]
    if (
        flawed
        and (not chosen or flawed[-1][0] is not blocks[0])
        and all(module.error_line() or _is_quote(each, old) for _, module, each in chosen)
    ):
        block, module = flawed[-1]
        if not block.closed:
            raise Unusable("the reply was cut off in the middle of the code")
        if chosen or block is not blocks[0]:
            raise Unusable(f"the code is not valid {language}, on its line {module.error_line()}")
    chosen = [each for each in chosen if not each[1].error_line()]
    if not chosen:
        raise no_entry(blocks, entry)
    # A model may quote the old code or the bare signature beside its answer.
    _, module, definition = ([each for each in chosen if not _is_quote(each[2], old)] or chosen)[-1]
    if definition.is_unwritten:
        raise Unusable(f"the reply's {'class' if definition.is_class else 'function'} has no body")
    if has_placeholder(text_of(definition.node)):
        raise Unusable("the reply leaves out part of the code, with a placeholder in its place")
    others = [
        f"{piece.text}\n"
        for _, other in read
        if other is not module and not other.error_line()
        for piece in other.pieces
        if piece.binds and not any(map(module.binds, piece.binds))
    ]
    whole = module_of("".join(others) + module.data.decode(), typed)
    return whole, _found(whole, entry)[-1]


def _found(module: Module, entry: str) -> list[Definition]:
    owner, _, method = entry.partition(".")
    return named(module, entry, owner) or (named(module, method) if method else [])


def _is_quote(offered: Definition, old: Definition) -> bool:
    return offered.is_unwritten or text_of(offered.body).split() == text_of(old.body).split()


def _read(code: str, old: Definition, entry: str, typed: bool) -> Module:
    """Without prose around it. Bare methods get their class, and a bare body its function."""
    module = module_of(code, typed)
    tries = [found[0]] if module.error_line() and (found := _CODE.search(code)) else []
    if (old.is_class or old.member) and _METHOD.match(code):
        tries.append(f"class {entry.partition('.')[0]} {{\n{code}\n}}")
    elif not old.is_class and any(piece.node.type == "return_statement" for piece in module.pieces):
        tries.append(f"function {entry.rpartition('.')[2]}{old.listed} {{\n{code.rstrip()}\n}}")
    modules = (module_of(each, typed) for each in tries)
    return next((each for each in modules if not each.error_line() and _found(each, entry)), module)
