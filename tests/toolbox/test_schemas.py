import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from openai.lib._pydantic import _ensure_strict_json_schema

from xpshifu.files.problem import Problem
from xpshifu.toolbox.arguments import checked_call
from xpshifu.toolbox.contents import read_toolbox
from xpshifu.toolbox.tool import checked_name, read_tool

PRELUDE = """\
class Colour(Enum):
    RED = "red"
    BLUE = "blue"

@dataclass
class Point:
    x: float
    tags: list[str]

class Tree(TypedDict):
    children: "list[Tree]"

class Plain:
    pass

Size = Literal["s", "m"]
"""


def tool(parameters, docstring="Finds."):
    return read_tool("find", f'{PRELUDE}\ndef find({parameters}):\n    """{docstring}"""\n')


@pytest.mark.parametrize(
    ("annotation", "right", "wrong"),
    [
        ("str", "a", 1),
        ("int", 2.0, True),
        ("float", 1, "1"),
        ("bool", False, 0),
        ("list[int]", [1], ["1"]),
        ("typing.Sequence[list[str]]", [["a"]], ["a"]),
        ("'Optional[str]'", None, 1),
        ("int | str", "a", None),
        ("Literal['a', 1, None]", 1, "b"),
        ("Size", "m", "l"),
        ("Colour", "red", "RED"),
        ("Point", {"x": 1, "tags": []}, {"x": 1, "tags": [], "y": 2}),
        ("Annotated[datetime.date, 'when']", "2024-01-01", 5),
        ("list[date]", ["2024-01-01"], ["yesterday"]),
        ("datetime | None", "2024-01-01T09:00:00Z", "2024-01-01 at nine"),
        ("time", "00:00", "25:00"),
        ("UUID", "0" * 32, "0"),
    ],
)
def test_a_type_becomes_a_strict_schema_that_checks_calls(annotation, right, wrong):
    tools = {"find": tool(f"value: {annotation}, limit: int = 5")}
    schema = tools["find"].schema()["function"]["parameters"]
    Draft202012Validator.check_schema(schema)
    copy = json.loads(json.dumps(schema))
    assert _ensure_strict_json_schema(copy, path=(), root=copy) == schema
    assert Draft202012Validator(schema).is_valid({"value": right, "limit": None})
    assert checked_call(tools, "find", json.dumps({"value": right, "limit": None}))[1] == {"value": right}
    with pytest.raises(Problem, match="wrong arguments: value"):
        checked_call(tools, "find", json.dumps({"value": wrong}))


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the type statement came with Python 3.12")
def test_a_type_statement_is_read_as_an_alias():
    source = 'type Sizes = list[Literal["s", "m"]]\n\ndef find(value: Sizes):\n    """Finds."""\n'
    assert read_tool("find", source).schema() == tool("value: list[Size]").schema()


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ("a", "a has no type"),
        ("a: dict[str, int]", r"dict\[str, int\] has no schema"),
        ("a: list", "list has no schema"),
        ("a: Plain", "Plain has no schema"),
        ("a: Tree", "holds itself"),
        ("a: 'not a type ('", "has no schema"),
        ("a: Literal[b'x']", "a choice must be"),
        ("*a: str", "by its own name"),
        ("**a: str", "by its own name"),
    ],
)
def test_a_type_with_no_schema_is_named_with_its_line(parameters, said):
    with pytest.raises(Problem, match=said) as raised:
        tool(parameters)
    assert (raised.value.file, raised.value.line) == ("find.py", 18)


def test_aliases_that_multiply_are_refused_quickly():
    aliases = "A0 = int\n" + "".join(f"A{n + 1} = Union[{', '.join([f'A{n}'] * 30)}]\n" for n in range(8))
    with pytest.raises(Problem, match="too large"):
        read_tool("find", f"{aliases}def find(a: A8): ...")


@pytest.mark.parametrize(
    "docstring",
    [
        "Finds.\n\n    Args:\n        who: The\n            sender.\n    ",
        "Finds.\n\n    :param who: The sender.\n    :return: mail\n    ",
        "\n    Finds.\n    :param who：The sender.\n    :return：mail\n    ",
        "Finds.\n\n    Parameters\n    ----------\n    who : str\n        The sender.\n    ",
    ],
)
def test_descriptions_come_from_each_style_of_docstring(docstring):
    function = tool("who: str", docstring).schema(for_responses=True)
    assert (function["description"], function["parameters"]["properties"]["who"]["description"]) == (
        "Finds.",
        "The sender.",
    )


def test_a_written_description_only_fills_a_gap():
    files = {
        "find.py": 'def find(a: str, b: str):\n    """Own.\n\n    :param a: Own a.\n    """\n',
        "descriptions.yaml": "find: {description: Other., parameters: {a: Other a., b: Other b.}}\n",
    }
    found = read_toolbox(files).tools["find"]
    assert [found.description, *(each["description"] for each in found.parameters.values())] == [
        "Own.",
        "Own a.",
        "Other b.",
    ]


def test_one_bad_file_leaves_the_other_tools():
    files = {"good.py": "def good(): ...", "torn.py": "def torn(:", "other.py": "def x(): ...", "requests.yaml": "a: b"}
    toolbox = read_toolbox(files | {"needy.py": "NEEDS = {'netwrok': True}\ndef needy(): ..."})
    assert list(toolbox.tools) == ["good"]
    said = {fault.file: fault.message for fault in toolbox.faults}
    assert "not valid Python" in said["torn.py"]
    assert "name it _other.py" in said["other.py"]
    assert "Did you mean 'network'" in said["needy.py"]
    assert "expected a list" in said["requests.yaml"]


@pytest.mark.parametrize("name", ["../x", "a/b", "", "_x", "class", "查询", "x" * 65, "email", "test_x", "x\n"])
def test_a_name_that_is_no_plain_new_module_is_refused(name):
    with pytest.raises(Problem):
        checked_name(name)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "b", "x", "tags"]), inner),
    max_leaves=8,
)


@given(st.one_of(JSON.map(json.dumps), st.text()))
def test_any_arguments_fit_the_signature_or_get_a_complaint(arguments):
    try:
        _, given_ = checked_call({"find": tool("a: list[int] | Point, b: str = ''")}, "find", arguments)
    except Problem as problem:
        assert problem.message.encode()
    else:
        assert isinstance(given_["a"], list | dict) and isinstance(given_.get("b", ""), str)
