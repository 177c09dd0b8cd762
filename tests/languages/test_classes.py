import pytest

from kit import fenced, task_of
from xpshifu.languages import language_of
from xpshifu.languages.language import Unusable
from xpshifu.languages.reply import attempt_from

CART = '''\
from functools import cache


class Cart(Base):  # ours
    """A cart."""

    RATE = 2

    def __init__(self, prices):
        self.prices = prices

    @cache
    def total(
        self,
        discount: int = 0,  # in cents
    ) -> int:
        """The sum."""
        # never below zero
        return 0

    def label(self):
        return """a
cart"""
'''
STEPS = "- {input: [[1]], steps: [{call: add, input: 2}, {call: total, output: 3}]}"


def spliced(reply, entry="Cart.total", source=CART, own=(), into=None):
    task = task_of(STEPS, f"target: a.py\nentry: {entry}\n", **({"a_py": source} if source else {}))
    task.require_sound()
    return attempt_from(fenced(reply), task, into or language_of(task).with_stub(task), own)


@pytest.mark.parametrize(
    "reply",
    [
        "def total(self, off=0):\n    return sum(self.prices) - off\n",
        "    def total(self, discount=0):\n        return sum(self.prices) - discount\n",
        "class Cart:\n  RATE = 3\n  def __init__(self): pass\n  def total(self, discount=0):\n"
        "    return sum(self.prices) - discount\n  def label(self): return ''\n  def extra(self): pass\n",
    ],
)
def test_only_the_body_of_a_method_changes(reply):
    code = spliced(reply).code
    assert code.replace("        return sum(self.prices) - discount", "      return sum(self.prices) - discount") in (
        CART.replace("        return 0", "      return sum(self.prices) - discount"),
        CART.replace('        """The sum."""\n        # never below zero\n        return 0',
                     '      """The sum."""\n      # never below zero\n      return sum(self.prices) - discount'),
    )  # fmt: skip


def test_a_method_brings_the_helpers_and_imports_that_it_needs():
    reply = (
        "def total(self, discount=0):\n    return self._net()\n\ndef _net(self):\n    return math.fsum(self.prices)\n"
    )
    code = spliced(reply).code
    assert code.startswith("from functools import cache\nimport math\n")
    assert code.endswith('cart"""\n\n    def _net(self):\n        return math.fsum(self.prices)\n')


def test_methods_that_a_reply_to_a_class_leaves_out_stay():
    reply = (
        "class Cart:\n    # the rest is unchanged\n    def label(self): ...\n    def add(self, n):\n"
        "        self.prices += [n]\n"
    )
    assert spliced(reply, "Cart").code == CART + "\n    def add(self, n):\n        self.prices += [n]\n"


def test_a_new_class_starts_as_a_stub_of_its_steps_and_is_replaced_whole():
    task = task_of(STEPS, "target: a.py\nentry: Cart\n")
    stub = language_of(task).with_stub(task)
    assert [row.strip() for row in stub.split("\n") if "def" in row] == [
        "def __init__(self, value):",
        "def add(self, value):",
        "def total(self):",
    ]
    reply = (
        "@dataclass\nclass Cart:\n    prices: list\n    def add(self, n):\n        return n\n"
        "    def total(self):\n        return 3\n"
    )
    assert spliced(reply, "Cart", "").code == f"from dataclasses import dataclass\n\n\n{reply}"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("class Cart:\n    def total(self): ...\n", "leaves out"),
        ("class Basket:\n    pass\n", "has no Cart"),
    ],
)
def test_a_reply_with_no_class_to_try_says_so(reply, cause):
    with pytest.raises(Unusable, match=cause):
        spliced(reply, "Cart")


def test_a_methods_prompt_has_only_the_parts_of_the_class_that_it_uses():
    task = task_of(STEPS, "target: a.py\nentry: Cart.total\n", a_py=CART)
    excerpt = language_of(task).excerpt(CART, "Cart.total")
    assert "self.prices = prices" in excerpt and "class Cart(Base)" in excerpt and "label" not in excerpt
    assert all(language_of(task).parses(each.code) for each in language_of(task).mutants(CART, "Cart.total", 9))


def test_a_new_field_does_not_part_a_method_from_its_comment():
    source = "class Cart:\n    # In cents.\n    def total(self):\n        return 0\n"
    code = spliced("class Cart:\n    RATE = 2\n    def total(self):\n        return self.RATE\n", source=source).code
    assert code == source.replace("    #", "    RATE = 2\n\n    #").replace("return 0", "return self.RATE")


@pytest.mark.parametrize("other", ["\n    def cube(self):\n        return pow(2, 3)\n", "\n\nCUBE = pow(2, 3)\n"])
def test_an_attempt_cannot_hide_a_built_in_from_the_rest_of_the_file(other):
    source = f"class Cart:\n    def total(self):\n        return 0\n{other}"
    reply = "class Cart:\n    def total(self):\n        return pow(3, 2)\n"
    code = spliced(f"from math import pow\n{reply}", source=source).code
    assert code == source.replace("return 0", "from math import pow\n        return pow(3, 2)")
    with pytest.raises(Unusable, match="would change pow"):
        spliced(f"def pow(a, b):\n    return 9\n{reply}", source=source)
