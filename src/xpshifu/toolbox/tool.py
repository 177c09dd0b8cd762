"""One tool, read from its file's text: its schema, and what it needs."""

import ast
import keyword
import re
import sys
from collections.abc import Iterator, Mapping
from functools import lru_cache

import docstring_parser
import msgspec
from msgspec import Struct

from xpshifu.files.problem import Problem, unknown
from xpshifu.files.safe import encodable, shorten
from xpshifu.languages.python.module import Function, parse
from xpshifu.toolbox.folder import MAX_TOOLS
from xpshifu.toolbox.schema import NULL, Annotations, Schema, an_object, any_of, described
from xpshifu.user.needs import NOTHING, Needs

_NEEDS = 'NEEDS = {"network": True, "read": ["token.json"], "write": ["sent"], "env": ["MAIL_USER"]}'


class Tool(Struct, frozen=True):
    name: str
    source: str
    description: str
    parameters: dict[str, Schema]
    # Of the parameters that may be left out, as source.
    defaults: dict[str, str]
    needs: Needs

    @property
    def file(self) -> str:
        return f"{self.name}.py"

    @property
    def undescribed(self) -> list[str]:
        """Its parameters that have no description."""
        return [name for name, schema in self.parameters.items() if "description" not in schema]

    def with_descriptions(self, own: str, of_parameters: Mapping[str, str]) -> "Tool":
        """Those that it has already stay."""
        filled = {name: described(self.parameters[name], of_parameters.get(name, "")) for name in self.undescribed}
        return msgspec.structs.replace(self, description=self.description or own, parameters=self.parameters | filled)

    def arguments_schema(self) -> Schema:
        """Strict mode has no optional parameters, so null stands for leaving one out."""

        def nullable(schema: Schema, default: str) -> Schema:
            words = f"{schema.get('description', '')} (null for the default, {shorten(default, 60)})".strip()
            kinds = {key: value for key, value in schema.items() if key != "description"}
            return schema if NULL in schema.get("anyOf", ()) else described(any_of(kinds, NULL), words)

        optional = {name: nullable(self.parameters[name], default) for name, default in self.defaults.items()}
        return an_object(self.parameters | optional)

    def schema(self, *, for_responses: bool = False) -> Schema:
        function = described({"name": self.name}, self.description)
        function |= {"parameters": self.arguments_schema(), "strict": True}
        return {"type": "function", **(function if for_responses else {"function": function})}


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII) or keyword.iskeyword(name):
        rule = "up to 64 ASCII letters, digits and underscores, with a letter first"
        raise Problem(f"{shorten(name, 70)!r} cannot name a tool. Use {rule}")
    if name.startswith("test_") or name == "conftest":
        raise Problem(f"a file named {name}.py is taken for tests. Choose another name")
    if name in sys.stdlib_module_names:
        raise Problem(f"{name}.py would hide Python's own module {name}. Choose another name")
    return name


@lru_cache(maxsize=MAX_TOOLS)
def read_tool(name: str, source: str) -> Tool:
    """Raises a `Problem`, with the line, if the file is no tool."""
    file, line = f"{name}.py", None
    try:
        body = parse(source).body
        checked_name(name)
        functions = [node for node in body if isinstance(node, Function) and node.name == name]
        if not functions:
            raise Problem(f"there is no function {name} here. If the file is a helper, name it _{file}")
        function, annotations = functions[-1], Annotations(body)
        line = function.lineno
        parameters, defaults = {}, dict[str, str]()
        for argument, default in _parameters(function):
            line = argument.lineno
            parameters[argument.arg] = _schema_of(argument, default, annotations)
            defaults |= {argument.arg: ast.unparse(default)} if default else {}
        needs = NOTHING
        for node in body:
            match node:
                case ast.Assign([ast.Name("NEEDS")], value) | ast.AnnAssign(ast.Name("NEEDS"), _, ast.expr() as value):
                    line = node.lineno
                    needs = _needs(value)
    except SyntaxError as error:
        raise Problem(f"not valid Python: {error.msg}", file, error.lineno) from error
    except RecursionError:
        raise Problem("this is nested too deeply", file, line) from None
    except Problem as problem:
        raise Problem(problem.message, file, line) from problem
    return Tool(name, source, "", parameters, defaults, needs).with_descriptions(*_documented(function))


def _parameters(function: Function) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    given = function.args
    for each in filter(None, (*given.posonlyargs, given.vararg, given.kwarg)):
        raise Problem(f"a model gives each argument by its own name, so {each.arg} has no schema")
    yield from zip(given.args, [*[None] * (len(given.args) - len(given.defaults)), *given.defaults], strict=True)
    yield from zip(given.kwonlyargs, given.kw_defaults, strict=True)


def _schema_of(argument: ast.arg, default: ast.expr | None, annotations: Annotations) -> Schema:
    annotation = argument.annotation
    if annotation is None and isinstance(default, ast.Constant) and default.value is not None:
        annotation = ast.Name(type(default.value).__name__)
    if annotation is None:
        raise Problem(f"{argument.arg} has no type, and so no schema. Give it one, as in {argument.arg}: str")
    try:
        return annotations.schema(annotation)
    except Problem as problem:
        raise Problem(f"the type of {argument.arg}: {problem.message}") from problem


def _documented(function: Function) -> tuple[str, dict[str, str]]:
    """From a docstring in the style of Google, Sphinx or NumPy, whose colons may be Chinese ones."""
    source = encodable(ast.get_docstring(function) or "")
    if "\n" not in source:
        return source.strip(), {}
    try:
        parsed = docstring_parser.parse(re.sub(r"(?m)^(\s*:?\w[\w ()\[\]]*)：", r"\1: ", source))
    except (docstring_parser.ParseError, ValueError, IndexError):
        return source.strip(), {}
    described = {each.arg_name: " ".join((each.description or "").split()) for each in parsed.params}
    return (parsed.description or "").strip(), described


def _needs(node: ast.expr) -> Needs:
    try:
        written = dict(ast.literal_eval(node))
        for key in written.keys() - set(Needs.__struct_fields__):
            raise Problem(unknown("need", key, Needs.__struct_fields__))
        listed = {key: [value] if isinstance(value, str) else value for key, value in written.items()}
        needs = msgspec.convert(listed, Needs)
        if all(each and each.isprintable() for each in (*needs.read, *needs.write, *needs.env)):
            return needs
    except (ValueError, TypeError, msgspec.ValidationError):
        pass
    raise Problem(f"write NEEDS out in plain values, as in {_NEEDS}")
