"""Python."""

import ast
import textwrap
from collections.abc import Collection, Sequence

from xpshifu.files.problem import Problem
from xpshifu.languages.language import Block, Literals, Mutant, Spliced, Unusable
from xpshifu.languages.python import signature
from xpshifu.languages.python.module import Function, has_no_body, module_of, parse, without_docstring
from xpshifu.task.task import Task


class Python:
    name = "Python"
    fence = "python"

    def verify(self, task: Task) -> None:
        settings = task.settings
        signature.declared(task)
        try:
            module = module_of(task.source or "")
        except SyntaxError as error:
            raise Problem(f"not valid Python: {error.msg}. Mend it first", settings.target, error.lineno) from error
        if len(found := module.definitions(settings.name)) > 1:
            message = f"{settings.name} is defined here and on line {found[0].start + 1}. Remove one"
            raise Problem(message, settings.target, found[1].start + 1)
        signature.check_cases(task, module)

    def signature(self, task: Task) -> str:
        return signature.header(task).removeprefix("def ").removesuffix(":")

    def with_stub(self, task: Task) -> str:
        source = task.source or ""
        if module_of(source).binds(task.settings.name):
            return source
        from xpshifu.languages.python.splice import with_stub

        return with_stub(source, task.settings.name, signature.header(task))

    def is_stub(self, code: str, entry: str) -> bool:
        function = module_of(code).function(entry)
        return function is not None and has_no_body(function)

    def excerpt(self, code: str, entry: str) -> str:
        module = module_of(code)
        pieces = module.closure({entry})
        imports = "".join(piece.text for piece in pieces if piece.is_import)
        return "\n".join(filter(None, [imports, *(piece.text for piece in pieces if not piece.is_import)]))

    def entry_text(self, code: str, entry: str) -> str:
        return "".join(piece.text for piece in module_of(code).definitions(entry))

    def description(self, code: str, entry: str) -> str:
        function = module_of(code).function(entry)
        return (function and ast.get_docstring(function)) or ""

    def entry_line(self, code: str, entry: str) -> int:
        return next((piece.start + 1 for piece in module_of(code).definitions(entry)), 1)

    def opening(self, task: Task, description: str) -> str:
        docstring = textwrap.indent(description.replace('"""', "'''").strip(), "    ").lstrip()
        return f'{signature.header(task)}\n    """{docstring}\n    """'

    def outline(self, source: str) -> str:
        try:
            return "".join(_outline(parse(source).body, ""))
        except SyntaxError:
            return ""

    def shape(self, code: str, entry: str) -> tuple[str, ...]:
        module = module_of(code)
        return tuple(word for piece in module.closure({entry}) if not piece.is_import for word in _shape(piece.node))

    def literals(self, code: str, entry: str) -> Literals:
        from xpshifu.languages.python.literals import literals

        return literals(code, entry)

    def mutants(self, code: str, entry: str, most: int) -> list[Mutant]:
        from xpshifu.languages.python.mutate import mutants

        return mutants(code, entry, most)

    def statement_lines(self, code: str, entry: str) -> list[range]:
        from xpshifu.languages.python.mutate import statement_lines

        return statement_lines(code, entry)

    def parses(self, code: str) -> bool:
        try:
            parse(textwrap.dedent(code))
        except SyntaxError:
            return False
        return True

    def splice(self, task: Task, into: str, blocks: Sequence[Block], own: Collection[str]) -> Spliced:
        from xpshifu.languages.python.offer import offer_in
        from xpshifu.languages.python.splice import splice

        try:
            return splice(task, module_of(into), offer_in(blocks, task, module_of(into)), own)
        except RecursionError:
            raise Unusable("the code is nested too deeply") from None


def _outline(body: list[ast.stmt], indent: str) -> list[str]:
    rows = []
    for node in body:
        if isinstance(node, Function):
            summary = (ast.get_docstring(node) or "").partition("\n")[0]
            rows.append(f"{indent}{signature.header_of(node)} ...{summary and '  # ' + summary}\n")
        elif isinstance(node, ast.ClassDef):
            rows += [f"{indent}class {node.name}:\n", *_outline(node.body, indent + "    ")]
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            rows.append(f"{indent}{textwrap.shorten(ast.unparse(node), 100, placeholder=' ...')}\n")
    return rows


def _shape(root: ast.AST) -> list[str]:
    local = {node.id for node in ast.walk(root) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    words: list[str] = []
    stack = [root]
    while stack:
        match node := stack.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                stack += reversed(without_docstring(node))
            case ast.Name(name):
                words.append("local" if name in local else name)
            case ast.Constant(value):
                words.append(repr(value)[:40])
            case ast.Raise(ast.Call(error)):  # its message changes nothing
                stack.append(error)
            case _:
                words.append(node.attr if isinstance(node, ast.Attribute) else type(node).__name__)
                stack += reversed(
                    [each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr_context)]
                )
    return words
