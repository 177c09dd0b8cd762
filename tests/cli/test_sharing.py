"""Tasks around existing code, and cases out to and in from plain files."""

import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from kit import RIGHT, SQUARE, make_task, rounds
from xpshifu.cli import main
from xpshifu.languages import read_task
from xpshifu.task.folder import TaskFolder


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text("")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def statuses(capsys, *words):
    capsys.readouterr()
    main(["test", *words, "--json"])
    return [case["status"] == "pass" for case in json.loads(capsys.readouterr().out)["tasks"][0]["cases"]]


def test_a_task_is_made_around_a_method_and_found_by_it(project, capsys):
    (project / "src").mkdir()
    (project / "src/price.py").write_text(
        'class Cart:\n    def total(self, n: int):\n        """Twice n."""\n        return 2 * n\n'
    )
    assert main(["test", "src/price.py:Cart.total"]) == 2
    assert "xpshifu new specs/Cart.total --from src/price.py:Cart.total" in capsys.readouterr().err
    assert main(["new", "specs/total", "--from", "src/price.py:Cart.total"]) == 0
    assert (project / "specs/total/spec.md").read_text() == "`Cart.total(self, n: int)`\n\nTwice n.\n"
    (project / "specs/total/cases.yaml").write_text("- {input: 2, output: 4}")
    assert statuses(capsys, "src/price.py:Cart.total") == [True]


def test_every_task_is_in_the_junit_report(project):
    make_task(project / "good", maths_py=RIGHT)
    make_task(project / "bad", maths_py=SQUARE.replace("n * n", "print('\\x1b<b>') or n * n"))
    make_task(project / "empty", cases_yaml="")
    make_task(project / "broken", cases_yaml="- oops")
    assert main(["test", "--junit", "out.xml"]) == 2
    root = ElementTree.parse("out.xml").getroot()
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("8", "3", "1")
    assert main(["test", "--junit", "good/spec.md"]) == 2
    assert (project / "good/spec.md").read_text().startswith("Double")


# Each expression, and what is expected of it. Whether that passes is not stated: the two runners must only agree.
BOTH = [
    ("1", ["output: 1", "output: 1.0", "output: true", "output: '1'", "raises: Error"]),
    ("[0.1 * 3 * 10]", ["output: [3.0]", "output: [3]", "output: [3.0], hidden: true", "raises: Bad, hidden: true"]),
    ("0.1 + 0.2", ["output: 0.3", "output: 0.31", "output: 0.31, tolerance: 0.01"]),
    (
        "[1, [2, 3]]",
        ["output: [[2, 3], 1]", "output: [[2, 3], 1], unordered: true", "output: [[3, 2], 1], unordered: true"],
    ),
    ("({'a': 1})", ["output: {a: 1}", "output: {a: 1, b: null}", "output: [a]"]),
    ("count()", ["output: 1", "output: 2", "output: 1, tolerance: 0"]),
    (
        "fail()",
        ["raises: Bad", "raises: {type: Bad, contains: low}", "raises: {type: Bad, contains: high}", "output: null"],
    ),
    ("leave()", ["output: null", "raises: SystemExit"]),
]
PYTHON = [
    *BOTH,
    ("(1, 2)", ["output: [1, 2]", "output: !tuple [1, 2]", "output: !set [1, 2]"]),
    ("iter([float('nan'), b'a', {1}])", ["output: [.nan, !bytes a, !set [1]]", "output: [0, !bytes a, !set [1]]"]),
    ("{True: Decimal('1.50')}", ["output: {true: 1.5}", "output: {1: 1.5}", "output: {true: '1.5'}"]),
    ("fail()", ["raises: ValueError", "raises: KeyError"]),
]
NODE = [
    *BOTH,
    ("Promise.resolve([NaN, undefined, 2n ** 70n])", [f"output: [.nan, null, {2**70 + n}]" for n in (0, 1)]),
    ("new Map([[1, new Set([new Date(0)])]])", ["output: {1: !set [1970-01-01]}", "output: {'1': !set [1970-01-01]}"]),
    ("fail()", ["raises: RangeError", "raises: TypeError"]),
]
PYTHON_CODE = """\
import sys
from decimal import Decimal
calls = []
class Bad(ValueError): pass
def count(): return calls.append(1) or len(calls)
def fail(): raise Bad("too low")
def leave(): sys.exit(0)
def f(at): return [CHOICES][at]()
"""
NODE_CODE = """\
let calls = 0;
class Bad extends RangeError {}
const count = () => ++calls;
const fail = () => { throw new Bad("too low"); };
const leave = () => { try { process.exit(0); } catch {} };
EXPORT = (at) => [CHOICES][at]();
"""


def cases_of(rows):
    return "".join(f"- {{input: {at}, {each}}}\n" for at, (_, wanted) in enumerate(rows) for each in wanted)


def pytest_statuses(path):
    words = [sys.executable, "-m", "pytest", "-v", "-p", "no:asyncio", "-p", "no:hypothesispytest", path]
    return [
        each == "PASSED"
        for each in re.findall(r"::\S+ (PASSED|FAILED)", subprocess.run(words, capture_output=True, text=True).stdout)
    ]


def test_an_exported_pytest_file_gives_the_same_verdicts(project, capsys):
    code = PYTHON_CODE.replace("CHOICES", ", ".join(f"lambda: {each}" for each, _ in PYTHON))
    make_task(
        project / "task",
        xpshifu_yaml="target: a.py\nentry: f\nallow_lookup: true\n",
        cases_yaml=cases_of(PYTHON),
        a_py=code,
    )
    assert main(["export", "task", "-o", "tests/test_f.py"]) == 0
    assert "xpshifu" not in (project / "tests/test_f.py").read_text().partition("\n")[2]
    ours = statuses(capsys, "task")
    assert pytest_statuses("tests/test_f.py") == ours and 10 < sum(ours) < len(ours) - 10
    assert main(["export", "task", "-o", "tests/test_f.py"]) == 0
    assert main(["export", "task", "-o", "task/a.py"]) == 2


def test_steps_are_exported_too(project):
    code = "class Tally:\n    def __init__(self, n): self.n = n\n    def add(self, n): self.n += n\n"
    cases = "".join(f"- {{input: 1, steps: [{{call: add, input: 2}}, {{call: n, output: {n}}}]}}\n" for n in (3, 4))
    make_task(project, xpshifu_yaml="target: a.py\nentry: Tally\n", cases_yaml=cases, a_py=code)
    assert main(["export", "-o", "test_tally.py"]) == 0
    assert pytest_statuses("test_tally.py") == [True, False]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize(
    ("target", "export", "file"), [("a.js", "exports.f", "f.test.js"), ("a.mjs", "export const f", "t/f.mjs")]
)
def test_an_exported_node_file_gives_the_same_verdicts(project, capsys, target, export, file):
    (project / target).write_text(
        NODE_CODE.replace("EXPORT", export).replace("CHOICES", ", ".join(f"() => {each}" for each, _ in NODE))
    )
    make_task(project, xpshifu_yaml=f"target: {target}\nentry: f\nallow_lookup: true\n", cases_yaml=cases_of(NODE))
    assert main(["export", "-o", file]) == 0
    printed = subprocess.run(["node", "--test", "--test-reporter=tap", file], capture_output=True, text=True).stdout
    ours = statuses(capsys)
    assert [not each for each in re.findall(r"(?m)^(not )?ok \d", printed)] == ours and 10 < sum(ours) < len(ours) - 10


@pytest.mark.parametrize(
    ("name", "source", "left_out"),
    [
        (
            "a.json",
            '[{"input": [5], "expected": 10},\n {"input": -2, "raises": "ValueError"}, {"args": [2], "output": 4}]',
            0,
        ),
        ("a.jsonl", '\ufeff{"data": 5, "output": 10}\r\n\r\n{"input": [-2], "raises": "ValueError"}\r\n', 0),
        (
            "a.md",
            "```\n>>> double(5)\n10\n>>> double(-2)\nTraceback (most recent call last):\nValueError\n"
            ">>> double(x)\n1\n```",
            1,
        ),
        (
            "test_a.py",
            "def test():\n    assert 10 == maths.double(5)\n    assert double(n) == 2\n    assert other(1) == 1\n"
            "    with pytest.raises(ValueError):\n        double(-2)\n    assert double(7) > 1\n",
            2,
        ),
        (
            "TEST_A.PY",
            "self.assertEqual(double(5), 10)\nself.assertRaises(ValueError, double, -2)\nassert 'a'.double(1) == 3\n"
            "with self.assertRaisesRegex(ValueError, 'a|b'):\n    n = double(-2)\n"
            "with pytest.raises(KeyError):\n    double(1)\n    double(3)\n"
            "'>>> double(9)  # doctest: +SKIP\\n1'\n",
            2,
        ),
        (
            "a.test.js",
            "test('it', () => {\n  assert.strictEqual(double(5), 10);\n  expect(double(1)).not.toBe(3);\n"
            "  assert.throws(() => double(-2), ValueError);\n  assert.not.equal(double(1), 3);\n});",
            2,
        ),
    ],
)
def test_cases_are_imported_and_what_is_not_data_is_listed(project, capsys, name, source, left_out):
    make_task(project, **({"xpshifu_yaml": "target: a.js\nentry: double\n"} if name.endswith(".js") else {}))
    before = (project / "cases.yaml").read_text()
    (project / name).write_bytes(source.encode())
    assert main(["import", name, "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["left_out"]) == left_out
    added = read_task(*TaskFolder(project).read()).cases[3:]
    assert [(case.arguments(), case.expectation()) for case in added] == [("5", "10"), ("-2", "raises ValueError")]
    assert (project / "cases.yaml").read_text().startswith(before)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ('{"input": 1, "output": 2}\n{"input": 1,', "a.json:2: not valid JSON"),
        ('[\n{"input": [1, 2], "output": 2}]', "a.json:2: double takes 1 argument"),
        ("[1]", "a.json:1: a case needs keys"),
        ("[]", "found no case"),
        ("[" * 100_000, "a.json:1:"),
        ('{"output": 1, "input": ' + "[" * 600 + "]" * 600 + "}", "a.json:1: nested deeper"),
        ('\n{"input": 1, "output": 1, "output": 2}', "a.json:2: the key 'output' is given twice"),
        ('[{"input": 1, "output": 2},\n', "never closed"),
        (r'{"input": "\ud800", "output": 2}', "half of a surrogate pair"),
    ],
)
def test_a_bad_file_adds_nothing(project, capsys, source, said):
    before = (make_task(project) / "cases.yaml").read_text()
    (project / "a.json").write_text(source)
    assert main(["import", "a.json"]) == 2
    assert said in capsys.readouterr().err
    assert (project / "cases.yaml").read_text() == before


def test_a_doctest_is_read_as_python_reads_its_docstring(project):
    make_task(project, maths_py='def double(n):\n    """\n    >>> double("\\\\n")\n    "\\\\n\\\\n"\n    """\n')
    assert main(["import", "maths.py"]) == 0
    assert read_task(*TaskFolder(project).read()).cases[-1].args == ("\n",)


def test_an_export_that_was_edited_is_left_alone(project, capsys):
    make_task(project)
    assert main(["export", "-o", "test_it.py"]) == 0
    edited = (project / "test_it.py").read_text() + "\ndef test_mine(): ...\n"
    (project / "test_it.py").write_text(edited)
    assert main(["export", "-o", "test_it.py"]) == 2
    assert "was edited" in capsys.readouterr().err
    assert (project / "test_it.py").read_text() == edited


@pytest.mark.parametrize(
    ("target", "code", "file", "check"),
    [
        ("a.py", "def f(n): return -n", "test_f.py", "pytest -p no:asyncio -p no:hypothesispytest"),
        ("a.js", "exports.f = (n) => -n;", "f.test.js", "node --test --test-reporter=tap"),
    ],
)
async def test_a_check_that_runs_an_export_tells_the_model_nothing_of_a_hidden_case(
    project, sessions, target, code, file, check
):
    if not shutil.which(check.split()[0]):
        pytest.skip("needs the runner")
    settings, cases = f"target: {target}\nentry: f\ncheck: {check}\n", "- {input: 70707, output: 80808, hidden: true}"
    (make_task(project, xpshifu_yaml=settings, cases_yaml=cases) / target).write_text(code)
    assert main(["export", "-o", file]) == 0
    await rounds(session := sessions(project, "No."))
    prompt = session.scripted.requests[0].prompt
    assert "a hidden case fails" in prompt
    assert "70707" not in prompt and "80808" not in prompt


def test_a_folder_is_no_target(project):
    (project / "src").mkdir()
    assert main(["new", "task", "--target", "src", "--check", "make test"]) == 2
    assert not (project / "task").exists()
