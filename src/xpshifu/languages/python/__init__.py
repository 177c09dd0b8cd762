"""Python."""

import ast
import sys
import textwrap
from collections.abc import Collection, Iterator, Sequence

from xpshifu.files.problem import Problem
from xpshifu.languages.language import Block, Literals, Mutant, Read, Spliced, digest
from xpshifu.languages.python import signature
from xpshifu.languages.python.module import Function, has_no_body, module_of, parse, without_docstring
from xpshifu.task.task import Task


class Python:
    name = "Python"
    fence = "python"

    def __init__(self, target: str) -> None:
        pass

    def verify(self, task: Task) -> None:
        settings = task.settings
        name, (owner, _, method) = settings.name, settings.name.partition(".")
        try:
            module = module_of(task.source or "")
        except SyntaxError as error:
            version = "{}.{}".format(*sys.version_info)
            raise Problem(
                f"not valid Python {version}: {error.msg}. Mend it first", settings.target, error.lineno
            ) from error
        signature.declared(task)
        for each in dict.fromkeys((owner, name)):
            if len(found := module.definitions(each)) > 1:
                message = f"{each} is defined here and on line {found[0].start + 1}. Remove one"
                raise Problem(message, settings.target, found[1].start + 1)
        for piece in module.pieces if not module.definitions(owner) else ():
            if owner in piece.binds and isinstance(piece.node, ast.If | ast.Try | ast.With):
                message = f"{owner} is defined only under a condition, and an entry must stand at the top level"
                raise Problem(message, settings.target, piece.start + 1)
        if method and not module.members(owner):
            raise task.mistake(
                "entry", f"{settings.target} has no class {owner}. To have it written, use `entry: {owner}`"
            )
        if any(piece.start == module.definitions(owner)[0].node.lineno - 1 for piece in module.members(owner)):
            raise Problem(
                f"put the body of {owner} on a line of its own",
                settings.target,
                self.entry_line(task.source or "", owner),
            )
        signature.check_cases(task, module)

    def kind(self, task: Task) -> str:
        return "class" if signature.is_class(task) else "method" if "." in task.settings.name else "function"

    def signature(self, task: Task) -> str:
        if signature.is_class(task):
            return task.settings.name
        owner, dot, _ = task.settings.name.rpartition(".")
        return signature.header(task).replace("def ", f"def {owner}{dot}", 1).removeprefix("def ").removesuffix(":")

    def with_stub(self, task: Task) -> str:
        source, name = task.source or "", task.settings.name
        module = module_of(source)
        if module.definitions(name) or ("." not in name and any(name in each.binds for each in module.pieces)):
            return source
        from xpshifu.languages.python.splice import with_stub

        return with_stub(source, name, signature.stub(task))

    def is_stub(self, code: str, entry: str) -> bool:
        nodes = (piece.node for piece in module_of(code).definitions(entry))
        return any(isinstance(node, Function | ast.ClassDef) and has_no_body(node) for node in nodes)

    def excerpt(self, code: str, entry: str) -> str:
        module, owner = module_of(code), entry.rpartition(".")[0]
        pieces, members = module.working(entry), module.members(owner)
        imports = "".join(piece.text for piece in pieces if piece.is_import)
        texts = [piece.text for piece in pieces if not piece.is_import and piece not in members]
        if members:
            heading = "".join(module.rows[module.definitions(owner)[-1].start : members[0].start])
            inside = ("\n" * isinstance(each.node, Function) + each.text for each in pieces if each in members)
            texts.append(heading + "".join(inside).lstrip("\n"))
        return "\n".join(filter(None, [imports, *texts]))

    def entry_text(self, code: str, entry: str) -> str:
        return "".join(piece.text for piece in module_of(code).definitions(entry))

    def description(self, code: str, entry: str) -> str:
        nodes = (piece.node for piece in module_of(code).definitions(entry))
        return next((ast.get_docstring(node) or "" for node in nodes if isinstance(node, Function | ast.ClassDef)), "")

    def undocumented(self, code: str, entry: str) -> str:
        module = module_of(code)
        function = module.function(entry)
        if function is None or ast.get_docstring(function) is None or not function.body[1:]:
            return code
        docstring, following = function.body[:2]
        is_alone = module.rows[docstring.lineno - 1].lstrip()[0] in "\"'r" and following.lineno != docstring.end_lineno
        return (
            "".join([*module.rows[: docstring.lineno - 1], *module.rows[docstring.end_lineno :]]) if is_alone else code
        )

    def entry_line(self, code: str, entry: str) -> int:
        return next((piece.start + 1 for piece in module_of(code).definitions(entry)), 1)

    def opening(self, task: Task, description: str) -> str:
        code, name = self.with_stub(task), task.settings.name
        docstring = textwrap.indent(description.replace('"""', "'''").strip(), "    ").lstrip()
        docstring = f'    """{docstring}\n    """'
        if signature.is_class(task):
            members = [piece for piece in module_of(code).members(name) if piece.binds]
            written = (
                "".join(each.text for each in members)
                if self.is_stub(code, name)
                else "".join(_outline([each.node for each in members], "    "))
            )
            return f"class {name}:\n{docstring}\n{written.rstrip()}"
        opening = f"{signature.header(task)}\n{docstring}"
        if "." not in name:
            return opening
        around = self.excerpt(code, name).replace(self.entry_text(code, name), "").rstrip()
        return f"{around}\n\n{textwrap.indent(opening, '    ')}"

    def outline(self, source: str) -> str:
        try:
            return "".join(_outline(parse(source).body, ""))
        except SyntaxError:
            return ""

    def beside(self, code: str, entry: str, own: Collection[str]) -> str:
        pieces = [piece for piece in module_of(code).pieces if digest(piece.text) not in own]
        return "".join(_outline([piece.node for piece in pieces if entry.partition(".")[0] not in piece.binds], ""))

    def related(self, code: str, entry: str, target: str, read: Read) -> dict[str, str]:
        from xpshifu.languages.python.related import related

        return related(code, entry, target, read)

    def shape(self, code: str, entry: str) -> tuple[str, ...]:
        module = module_of(code)
        return tuple(word for piece in module.working(entry) if not piece.is_import for word in _shape(piece.node))

    def literals(self, code: str, entry: str) -> Literals:
        from xpshifu.languages.python.literals import literals

        return literals(code, entry)

    def mutants(self, code: str, entry: str, most: int) -> list[Mutant]:
        from xpshifu.languages.python.mutate import mutants

        return mutants(code, entry, most)

    def statement_lines(self, code: str, entry: str) -> list[range]:
        from xpshifu.languages.python.mutate import statement_lines

        return statement_lines(code, entry)

    def runnable(self, code: str, entry: str, *, traced: bool) -> str:
        return code  # the worker traces it as it is

    def examples(self, source: str, entry: str) -> Iterator[str]:
        from xpshifu.languages.python.examples import examples

        return examples(source, entry)

    def parses(self, code: str) -> bool:
        try:
            parse(textwrap.dedent(code))
        except SyntaxError:
            return False
        return True

    def splice(self, task: Task, into: str, blocks: Sequence[Block], own: Collection[str]) -> Spliced:
        from xpshifu.languages.python.offer import offer_in
        from xpshifu.languages.python.splice import splice

        return splice(task, module_of(into), offer_in(blocks, task, module_of(into)), own)


def _outline(body: list[ast.stmt], indent: str) -> list[str]:
    rows = []
    for node in body:
        if isinstance(node, Function):
            summary = (ast.get_docstring(node) or "").partition("\n")[0]
            rows.append(f"{indent}{signature.header_of(node)} ...{summary and '  # ' + summary}\n")
        elif isinstance(node, ast.ClassDef):
            bases = f"({', '.join(map(ast.unparse, node.bases))})" * bool(node.bases)
            rows += [
                f"{indent}class {node.name}{bases}:\n",
                *(_outline(node.body, indent + "    ") or [f"{indent}    ...\n"]),
            ]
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
