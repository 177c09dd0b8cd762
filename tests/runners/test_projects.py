"""Python code as it is found in real projects."""

import subprocess
import sys

import pytest

from xpshifu.files.problem import Problem

TWICE = "- {input: 1, output: 2}\n- {input: 2, output: 4}"


@pytest.fixture
def packages(run):
    """The folder of installed packages, of an environment in the project."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", run.path / ".venv"], check=True)
    return next((run.path / ".venv").glob("lib/*/site-packages"))


async def test_the_projects_environment_runs_the_cases_and_a_package_is_imported_once(run, packages):
    for name in ("early", "late"):
        (packages / f"{name}.py").write_text("import os\nby = os.getpid()\n")
    code = "import early\ndef f(n):\n    import late\n    return [early.by, late.by]"
    verdicts = [*await run(code, TWICE), *await run(f"{code}\n", TWICE)]
    assert len({each.actual for each in verdicts}) == 1
    (verdict,) = await run("import yaml\ndef f(n): return 2")  # which only xpshifu's own environment has
    assert verdict.blocked and f"missing for {run.path}/.venv/bin/python: No module named 'yaml'" in verdict.note


async def test_an_active_environment_comes_before_the_projects(run, packages, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "other"], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "other"))
    code = "import sys\ndef f(n): return sys.prefix"
    assert (await run(code))[0].actual == f'"{tmp_path}/other"'
    assert (await run(code, settings="target: a.py\npython: .venv"))[0].actual == f'"{run.path}/.venv"'


async def test_a_missing_or_outside_interpreter_is_named(run, packages):
    with pytest.raises(Problem, match="leads outside the project"):
        await run("", settings="target: a.py\npython: ../elsewhere")
    with pytest.raises(Problem, match=r"python2\.1, which is not on PATH"):
        await run("", settings="target: a.py\npython: python2.1")
    (run.path / ".venv/bin/python").unlink()
    with pytest.raises(Problem, match="there is no Python at"):
        await run("")


async def test_an_environment_in_the_project_cannot_widen_what_is_read(run, packages, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/key").write_text("secret")
    (run.path / ".venv/Resources").symlink_to(tmp_path / "private")
    (verdict,) = await run(f"def f(n): return open('{tmp_path}/private/key').read()")
    assert verdict.note == "the sandbox denied this"


@pytest.mark.parametrize("marker", [{"src/shop/__init___py": ""}, {}])
async def test_a_src_layout_with_relative_and_circular_imports(run, marker):
    files = {"src/shop/tax_py": "from shop import price\nRATE = 2\n", **marker}
    code = "from . import tax\ndef f(n): return n * tax.RATE"
    assert (await run(code, settings="target: src/shop/price.py", **files))[0].passed


async def test_a_circle_that_only_works_from_the_other_end(run):
    code = "from b import RATE\ndef f(n): return n * RATE"
    assert (await run(code, b_py="RATE = 2\nfrom a import f\n"))[0].passed


OBJECTS = """
import dataclasses, datetime, decimal, enum, pathlib, pydantic, typing
class Size(enum.Enum):
    SMALL = 1
@dataclasses.dataclass(frozen=True)
class Item:
    size: Size
    price: decimal.Decimal
class Order(pydantic.BaseModel):
    day: datetime.date
class Point(typing.NamedTuple):
    x: int
"""


async def test_objects_compare_with_plain_values(run):
    rows = [
        ("Item(Size.SMALL, decimal.Decimal('1.50'))", "{size: SMALL, price: '1.50'}", "{size: SMALL, price: '1.5'}"),
        ("Item(Size.SMALL, decimal.Decimal('1.50'))", "{size: 1, price: 1.5}", "{size: true, price: 1.5}"),
        ("{Size.SMALL: Point(1)}", "{1: {x: 1}}", "{2: [1]}"),
        ("Order(day='2024-02-29')", "{day: 2024-02-29}", "{day: 2024-03-01}"),
        ("datetime.datetime(2024, 1, 2, 3, 4)", "2024-01-02 03:04:00", "2024-01-02"),
        ("{Item(Size.SMALL, 1)}", "[{size: SMALL, price: 1}]", "[]"),
    ]
    code = f"{OBJECTS}\ndef f(at): return [{', '.join(row[0] for row in rows)}][at]"
    cases = "".join(f"- {{input: {at}, output: {each}}}\n" for at, row in enumerate(rows) for each in row[1:])
    assert [each.status for each in await run(code, cases)] == ["pass", "fail"] * len(rows)


async def test_numpy_arrays_go_in_and_out_as_lists(run):
    code = "import numpy\ndef f(a: numpy.ndarray): return {'all': a * 2, 'sum': a.sum(), 'any': (a > 9).any()}"
    cases = "- {input: [[[1, 2]]], output: {all: [[2, 4]], sum: 3, any: false}}"
    assert (await run(code, cases))[0].passed


async def test_plain_inputs_become_what_the_annotations_ask_for(run):
    code = f"""from __future__ import annotations{OBJECTS}
import functools
@functools.lru_cache
def rate(): return 2
def f(items: list[Item], order: Order | None):
    return [sum(each.price for each in items) * rate(), items[0].size.name, order and order.day.year]
"""
    cases = (
        "- {input: [[{size: SMALL, price: 0.1}, {size: 1, price: '0.2'}], {day: 2024-02-29}], output: "
        "['0.6', SMALL, 2024]}"
    )
    assert (await run(code, cases))[0].passed


CART = """
class Cart:
    def __init__(self, *prices): self.prices = list(prices)
    def add(self, price):
        if price < 0: raise ValueError("negative")
        self.prices.append(price)
    async def total(self, times=1): return sum(self.prices) * times
    @staticmethod
    def rate(n): return n * 2
"""


async def test_steps_run_on_one_object_and_the_first_wrong_one_is_named(run):
    cases = """
- input: [1]
  steps:
    - {call: add, input: 2}
    - {call: add, input: -1, raises: ValueError}
    - {call: prices, output: [1, 2]}
    - {call: total, output: 3}
- steps: [{call: total, output: 9}, {call: total, output: 0}]
- steps: [{call: add, input: -1}, {call: total, output: 0}]
"""
    assert [(each.status, each.actual) for each in await run(CART, cases, entry="Cart")] == [
        ("pass", "3"),
        ("fail", "step 1, total(), gives 0, not 9"),
        ("error", 'step 1, add(-1), raises ValueError("negative")'),
    ]


@pytest.mark.parametrize(("entry", "result"), [("Cart.total", 0), ("Cart.rate", 4)])
async def test_a_plain_case_calls_a_method_on_a_new_object(run, entry, result):
    assert (await run(CART, f"- {{input: 2, output: {result}}}", entry=entry, a_py=CART))[0].passed
