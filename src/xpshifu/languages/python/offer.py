"""Finding the entry, whole and with a real body, among the blocks of a reply."""

import ast
import re
import textwrap
from collections.abc import Sequence

from xpshifu.files.safe import one_line, shorten
from xpshifu.languages.language import Block, Unusable
from xpshifu.languages.python import signature
from xpshifu.languages.python.module import Function, Module, has_no_body, module_of, parse
from xpshifu.task.task import Task

_CODE_START = re.compile(r"(def|async def|class) |@|\s|[)\]}]")
# A comment that says nothing but that code is missing.
_PLACEHOLDER = re.compile(
    r"^[ \t]+#[ .…(\[]*(the |your )?"
    r"((rest|remainder|everything else)"
    r"( of (the |your )?(existing |original )?(code|function|logic|implementation|body))?"
    r"|(existing|previous|original|remaining|other) (code|logic|implementation)|same as before|unchanged"
    r"|其[余餘他](代码|代碼|部分)?(保持)?不[变變])"
    r"( (is|remains|stays|goes))?( (unchanged|the same|same|as before|here))?[ .…)\]。]*$",
    re.MULTILINE | re.IGNORECASE,
)
_MAX_PROSE_LINES = 200


def offer_in(blocks: Sequence[Block], task: Task, current: Module) -> Module:
    """The block that defines the entry, behind whatever the other blocks define."""
    name = task.settings.name
    defines = re.compile(rf"^\s*(async )?def {re.escape(name)}\s*[(\[]|^{re.escape(name)}\s*=\s*lambda", re.MULTILINE)
    chosen = [block for block in blocks if defines.search(block.code)] or _bodies(blocks, task)
    if not chosen:
        said = shorten(one_line(" ".join(block.code.strip() for block in blocks).strip()), 80)
        if not blocks[-1].closed and not blocks[-1].code.strip():
            raise Unusable("the reply was cut off before any code")
        raise Unusable(f"the reply has no function named {name}: {said}")
    # A model may quote the old code or the bare signature beside its answer.
    old = current.function(name)
    fresh = [block for block in chosen if not _is_quote(block, name, old)]
    block = (fresh or chosen)[-1]
    module = _checked(block, name)
    others = []
    for other in blocks:
        try:
            pieces = () if other is block else _read(other.code).pieces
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
        raise Unusable(f"the code is not valid Python: {error.msg}, on its line {error.lineno}") from error
    function = module.function(name)
    if function is None:
        if not module.binds(name):
            raise Unusable(f"the reply has no top-level function named {name}")
        return module
    start = module.definitions(name)[-1].start
    end = next((piece.start for piece in module.pieces if piece.start > start), len(module.rows))
    if not block.closed and end == len(module.rows) and not _cannot_go_on(function.body):
        raise Unusable("the reply was cut off in the middle of the code")
    comments = (found[0] for found in _PLACEHOLDER.finditer("".join(module.rows[start:end])))
    if any(len(each.split()) > 2 or "..." in each or not each.isascii() for each in comments) or any(
        map(_is_ellipsis, function.body)
    ):
        raise Unusable("the reply leaves out part of the code, with a placeholder in its place")
    if has_no_body(function):
        raise Unusable("the reply's function has no body")
    return module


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


def _is_quote(block: Block, name: str, old: Function | None) -> bool:
    try:
        function = _read(block.code).function(name)
    except SyntaxError:
        return False
    return function is not None and (has_no_body(function) or (old is not None and ast.dump(old) == ast.dump(function)))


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
