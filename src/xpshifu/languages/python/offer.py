"""Finding the entry, whole and with a real body, among the blocks of a reply."""

import ast
import re
import textwrap
from collections.abc import Sequence

from xpshifu.languages.comments import indent_of
from xpshifu.languages.language import Block, Unusable, has_placeholder, no_entry
from xpshifu.languages.python import signature
from xpshifu.languages.python.module import Function, Module, has_no_body, module_of, parse, reindented
from xpshifu.task.task import Task

_CODE_START = re.compile(r"(def|async def|class) |@|\s|[)\]}]")
_MAX_PROSE_LINES = 200
MAX_NESTING = 200  # levels of the syntax tree, which later steps walk by recursion


def offer_in(blocks: Sequence[Block], task: Task, current: Module) -> Module:
    """The block that defines the entry, behind whatever the other blocks define."""
    name = task.settings.name
    short = re.escape(name.rpartition(".")[2])
    is_class = signature.is_class(task)
    pattern = rf"(class {short}\b|(async )?def \w+\(self\b)" if is_class else rf"(async )?def {short}\s*[(\[]"
    defines = re.compile(rf"^[^\S\n]*{pattern}|^{short}\s*=\s*lambda", re.MULTILINE)
    chosen = [block for block in blocks if defines.search(block.code)] or ([] if is_class else _bodies(blocks, task))
    if not chosen:
        raise no_entry(blocks, name)
    originals = {id(block) for block in chosen}
    if is_class or "." in name:
        chosen = [_in_its_class(block, name) for block in chosen]
    # A model may quote the old code or the bare signature beside its answer.
    old = next((piece.node for piece in current.definitions(name)), None)
    fresh = [block for block in chosen if not _is_quote(block, name, old)]
    block = (fresh or chosen)[-1]
    module = _checked(block, name)
    others = []
    for other in blocks:
        try:
            pieces = (
                () if other is block or (id(other) in originals and name[0].isupper()) else _read(other.code).pieces
            )
        except SyntaxError:
            continue
        others += [piece.text for piece in pieces if piece.binds and not any(map(module.binds, piece.binds))]
    return module_of("".join([*others, *module.rows]))


def _checked(block: Block, name: str) -> Module:
    try:
        module = _read(block.code)
    except SyntaxError as error:
        if not block.closed:
            raise Unusable("the reply was cut off in the middle of the code") from error
        where = f", on its line {error.lineno}" if error.lineno else ""
        raise Unusable(f"the code is not valid Python: {error.msg}{where}") from error
    if _is_too_deep(module):
        raise Unusable(f"the code is nested deeper than the limit of {MAX_NESTING} levels")
    if found := [piece.node for piece in module.definitions(name) if isinstance(piece.node, ast.ClassDef)]:
        methods = [piece for piece in module.members(name) if isinstance(piece.node, Function)]
        if not block.closed and module.pieces[-1].node is found[-1]:
            raise Unusable("the reply was cut off in the middle of the code")
        if has_no_body(found[-1]) or any(has_placeholder(piece.text) for piece in methods):
            raise Unusable("the reply leaves out part of the class")
        return module
    function = module.function(name)
    if function is None:
        if "." in name or name[0].isupper() or not module.binds(name):
            raise Unusable(f"the reply has no top-level function named {name}")
        return module
    start = module.definitions(name)[-1].start
    end = next((piece.start for piece in module.pieces if piece.start > start), len(module.rows))
    if not block.closed and end == len(module.rows) and not _cannot_go_on(function.body):
        raise Unusable("the reply was cut off in the middle of the code")
    inside = module.definitions(name)[-1].text if "." in name else "".join(filter(indent_of, module.rows[start:end]))
    if has_placeholder(inside) or any(map(_is_ellipsis, function.body)):
        raise Unusable("the reply leaves out part of the code, with a placeholder in its place")
    if has_no_body(function):
        raise Unusable("the reply's function has no body")
    return module


def _is_too_deep(module: Module) -> bool:
    level: list[ast.AST] = [piece.node for piece in module.pieces]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return bool(level)


def _read(code: str) -> Module:
    """The code, without any lines of prose or console output that stand at the margin around it."""
    rows = (textwrap.dedent(code) if code.lstrip("\n")[:1].isspace() else code).split("\n")
    for _ in range(_MAX_PROSE_LINES):
        try:
            return module_of("\n".join(rows).rstrip() + "\n")
        except SyntaxError as error:
            at = min(error.lineno or 1, len(rows)) - 1
            after = next((row for row in rows[at + 1 :] if row.strip()), "")
            if not rows[at] or _CODE_START.match(rows[at]) or after[:1].isspace():
                raise
            rows[at] = ""
    raise SyntaxError("it is mostly prose")


def _bodies(blocks: Sequence[Block], task: Task) -> list[Block]:
    """Asked to complete a function, a model may send only its body."""
    wrapped = []
    for block in blocks:
        body = textwrap.dedent(block.code)
        try:
            statements = [node for node in parse(body).body if not isinstance(node, Function | ast.ClassDef)]
        except SyntaxError:
            continue
        if any(isinstance(node, ast.Return) for each in statements for node in ast.walk(each)):
            wrapped.append(Block(f"{signature.header(task)}\n{textwrap.indent(body, '    ')}", block.closed))
    return wrapped


def _in_its_class(block: Block, name: str) -> Block:
    """Asked for a method, or to mend a class, a model may send methods with no class around them."""
    owner, _, method = name.partition(".")
    try:
        module = _read(block.code)
    except SyntaxError:
        return block
    methods = [
        piece
        for piece in module.pieces
        if isinstance(piece.node, Function)
        and (piece.node.name == method or signature.parameters(piece.node)[:1] in (["self"], ["cls"]))
    ]
    if module.members(owner) or not methods:
        return block
    others = "".join(piece.text for piece in module.pieces if piece not in methods)
    inside = "\n".join(reindented(piece.text, "    ") for piece in methods)
    return Block(f"{others}class {owner}:\n{inside}", block.closed)


def _is_quote(block: Block, name: str, old: ast.stmt | None) -> bool:
    try:
        nodes = [piece.node for piece in _read(block.code).definitions(name)]
    except SyntaxError:
        return False
    return any(
        isinstance(node, Function | ast.ClassDef) and (has_no_body(node) or (old and ast.dump(old) == ast.dump(node)))
        for node in nodes[-1:]
    )


def _is_ellipsis(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and node.value.value is ...


def _cannot_go_on(body: list[ast.stmt]) -> bool:
    match body[-1] if body else None:
        case ast.Return(value):
            return value is not None
        case ast.Raise():
            return True
        case ast.If(_, then, otherwise):
            return _cannot_go_on(then) and _cannot_go_on(otherwise)
        case ast.Try(tried, handlers, otherwise):
            return _cannot_go_on(otherwise or tried) and all(_cannot_go_on(each.body) for each in handlers)
        case ast.With(_, inner):
            return _cannot_go_on(inner)
    return False
