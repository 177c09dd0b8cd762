from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import TWICE, WRONG, fenced, task_of
from xpshifu.languages import language_of
from xpshifu.languages.language import Unusable
from xpshifu.languages.reply import attempt_from


def code_from(reply, target=None, own=()):
    task = task_of(**({} if target is None else {"maths_py": target}))
    return attempt_from(reply, task, language_of(task).with_stub(task), own).code


SHAPES = {
    "prose around": f"Sure! Here's the code:\n\n{fenced(TWICE)}\n\nIt's done.",
    "several blocks": f"```sh\npip install x\n```\n{fenced(TWICE)}\nUse it:\n```python\nprint(double(2))\n```",
    "a corrected block": f"{fenced(WRONG)}\nThat is wrong. Better:\n{fenced(TWICE)}",
    "the stub quoted after": f"{fenced(TWICE)}\nIt replaces:\n```python\ndef double(n):\n    ...\n```",
    "no fence": TWICE,
    "no fence, with prose": f"Here's one (it's short):\n\n{TWICE}\nThat doubles it, doesn't it?",
    "py": f"```py\n{TWICE}```",
    "Python3": f"```Python3\n{TWICE}```",
    "no language": f"```\n{TWICE}```",
    "tildes": f"~~~python\n{TWICE}~~~",
    "in a list": "1. The code:\n\n   ```python\n   def double(n):\n       return n * 2\n   ```",
    "windows line ends": fenced(TWICE).replace("\n", "\r\n"),
    "fence on the last line": f"```python\n{TWICE.rstrip()}```",
    "no closing fence": f"```python\n{TWICE}",
    "only the body": "```python\n    return n * 2\n```",
    "on one line": "```python\ndef double(n): return n * 2\n```",
    "thinking": f"<think>\n{fenced(WRONG)}\n</think>\n{fenced(TWICE)}",
    "a lone end of thinking": f"Perhaps\n{fenced(WRONG)}\nNo.</think>{fenced(TWICE)}",
    "examples and tests": fenced(
        f"import unittest\n{TWICE}\nn = 4\nprint(double(n))\nassert double(1) == 2\ndef test_it():\n    double(1)\n"
        "if __name__ == '__main__':\n    unittest.main()\n"
    ),
    "console lines": fenced(f"{TWICE}\n>>> double(2)\n4\n"),
    "the prompt's docstring": fenced(
        'def double(n):\n    """Double.\n\n    >>> double(2)\n    4\n    """\n    return n * 2\n'
    ),
}


@pytest.mark.parametrize("reply", SHAPES.values(), ids=SHAPES)
def test_the_block_that_defines_the_entry_is_found(reply):
    assert code_from(reply) == TWICE


@pytest.mark.parametrize("inside", ['"""\n```python\nx\n```\n"""', '"<think>" + "</think>"', '"""\n```\n"""'])
def test_markup_inside_a_string_is_code(inside):
    code = f"def double(n: int) -> int:\n    note = {inside}\n    return n * 2\n"
    assert code_from(f"{fenced(code)}\nDone.\n```\ndouble(1)\n```") == code


FAILURES = {
    "nothing": ("  \n", "empty"),
    "a refusal": ("I can't help with that.", "no function named double: I can't help"),
    "another function": (fenced("def triple(n):\n    return 3 * n\n"), "no function named double"),
    "code only in the reasoning": (f"<think>{fenced(TWICE)}</think>Sorry.", "no function named double"),
    "reasoning that never ends": (f"<think>{fenced(TWICE)}", "ended inside its reasoning"),
    "cut in an expression": ("```python\ndef double(n):\n    return (n *", "cut off"),
    "cut between statements": ("```python\ndef double(n):\n    if n == 2:\n        return 4\n", "cut off"),
    "a placeholder": (fenced("def double(n):\n    n += 0\n    # ... rest of the code unchanged\n"), "placeholder"),
    "an ellipsis": (fenced("def double(n):\n    ...\n    return n\n"), "placeholder"),
    "no body": (fenced('def double(n):\n    """Double."""\n    pass\n'), "no body"),
    "a syntax error": (fenced("def double(n):\n    return n +* 2\n"), "not valid Python"),
    "a parameter added": (fenced("def double(n, by):\n    return n * by\n"), "changes the signature"),
    "a parameter dropped": (fenced("def double():\n    return 4\n"), "drops a parameter"),
}


@pytest.mark.parametrize(("reply", "cause"), FAILURES.values(), ids=FAILURES)
def test_a_reply_without_usable_code_fails_with_its_cause(reply, cause):
    with pytest.raises(Unusable, match=cause):
        code_from(reply)


def test_imports_helpers_and_decorators_come_along_and_nothing_else():
    helper = "```python\nTABLE = {}\nfor i in range(9):\n    TABLE[i] = 2 * i\n```"
    main = "import os, math\nfrom functools import cache\n\ndef unused(): ...\n\n"
    main += "@cache\ndef double(n):\n    return math.floor(TABLE[n])\n"
    assert code_from(f"{helper}\nthen\n{fenced(main)}") == (
        "import math\nfrom functools import cache\n\n\nTABLE = {}\n\n\nfor i in range(9):\n    TABLE[i] = 2 * i\n\n\n"
        "@cache\ndef double(n: int) -> int:\n    return math.floor(TABLE[n])\n"
    )


def test_a_missing_standard_import_is_added():
    code = code_from(fenced("def double(n):\n    return sum(Counter(re.findall('.', 'aa')).values()) * n\n"))
    assert code.startswith("from collections import Counter\nimport re\n\n\ndef double")


FILE = '''\
#!/usr/bin/env python
"""Sums."""

import os  # needed


def neighbour(x):  # mine
    return x


# About double.
@staticmethod
def double(n: int) -> int:  # noqa
    """My words."""
    return 0


LAST = 1;  ALSO = 2
'''


def test_only_the_entry_and_what_it_newly_needs_change():
    reply = 'import math\ndef neighbour(x):\n    return -x\ndef double(n):\n    """Theirs."""\n'
    reply += "    return neighbour(math.e)\n"
    expected = FILE.replace("# needed\n", "# needed\nimport math\n").replace("return 0", "return neighbour(math.e)")
    assert code_from(fenced(reply), FILE) == expected


def test_a_new_entry_goes_above_the_script_part():
    assert code_from(fenced(TWICE), "x = 1\nif __name__ == '__main__':\n    double(x)\n") == (
        f"x = 1\n\n\n{TWICE}\n\nif __name__ == '__main__':\n    double(x)\n"
    )


def test_the_model_may_replace_and_drop_its_own_helpers_until_someone_else_uses_them():
    task = task_of()
    first = "import math\ndef _step(n):\n    return math.e\ndef double(n):\n    return _step(n)\n"
    written = attempt_from(fenced(first), task, language_of(task).with_stub(task))
    mended = code_from(fenced(first.replace("math.e", "n * 2")), written.code, written.wrote)
    assert mended == "def _step(n):\n    return n * 2\n\n\ndef double(n: int) -> int:\n    return _step(n)\n"
    assert code_from(fenced(TWICE), written.code, written.wrote) == TWICE
    assert "math.e" in code_from(fenced(TWICE), written.code + "E = _step(0)\n", written.wrote)
    assert "LIMIT" in code_from(
        fenced(TWICE), written.code.replace("import math", "import math; LIMIT = 5"), written.wrote
    )


def test_a_public_helper_stays_since_another_file_may_import_it():
    task = task_of()
    first = "def step(n):\n    return n\ndef double(n):\n    return step(n)\n"
    written = attempt_from(fenced(first), task, language_of(task).with_stub(task))
    assert code_from(fenced(TWICE), written.code, written.wrote) == "def step(n):\n    return n\n\n\n" + TWICE


def test_the_users_signature_and_comments_outlast_a_reply_that_has_others():
    mine = "def double(n: int, *, strict=True):  # noqa\n    # Above.\n    '''Doc.'''\n"
    mine += "    # Why.\n    k = 2  # two\n    return n  # gone\n"
    task = task_of(settings="target: maths.py\nentry: double", maths_py=mine)
    spliced = attempt_from(fenced("def double(x, strict=False) -> int:\n    k = 2\n    return x * k\n"), task, mine)
    assert spliced.code == mine.replace("n  # gone", "n * k")
    assert "drops 1 comment" in spliced.notes[0]


@pytest.mark.parametrize(
    ("reply", "target"),
    [
        ("def double(n):\n    # Double it and leave the rest unchanged\n    return 2 * n\n", None),
        ("from datetime import datetime\ndef double(n):\n    return datetime(2, 1, 1).year * n\n", "import datetime\n"),
        (
            "from __future__ import annotations\nclass A:\n    b: A\ndef double(n):\n    return A() and 2 * n\n",
            "import os\n",
        ),
        ("T = {}\ndef fill():\n    T[0] = 2\nfill()\ndef double(n):\n    return T[0] * n\n", None),
        ("def double(n):\n    return sum([n, n])\nsum = double(2)\n", None),
        ("def double(n, times=2):\n    return n * times\n", None),
    ],
)
def test_a_right_reply_is_still_right_in_the_file(reply, target):
    names = {}
    exec(code_from(fenced(reply), target), names)
    assert names["double"](3) == 6


PIECES = [
    "```",
    "~~~",
    "python",
    "\n",
    "\n    ",
    "def double(n):",
    "return n",
    "<think>",
    "</think>",
    '"""',
    "@x",
    "import re",
    "x = 1",
    ";",
    "(",
    "\\",
    "\r",
    "\f",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_reply_gives_valid_code_with_the_neighbours_intact_or_a_cause(reply):
    try:
        code = code_from(reply, FILE)
    except Unusable as unusable:
        assert str(unusable)
    else:
        assert language_of(task_of()).parses(code)
        assert "def neighbour(x):  # mine\n    return x\n" in code


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return n" + "+n" * 300, "limit of 200 levels"),
        ("return n" + "+n" * 2_000, "nested"),
        ("n += 1\n    " * 30_000, "limit of 250,000 characters"),
    ],
    ids=["deep", "deeper", "long"],
)
def test_a_reply_past_a_limit_is_a_failed_attempt(body, cause):
    with pytest.raises(Unusable, match=cause):
        code_from(fenced(f"def double(n):\n    {body}\n"), WRONG)


def test_code_whose_lines_cannot_be_moved_is_no_crash():
    with suppress(Unusable):
        assert "n * 2" in code_from(fenced("@a\ndef double(n: int) -> int:\n    \\\nreturn n * 2\n"), WRONG)


def test_code_too_deep_to_mutate_has_no_mutants():
    code = "def double(n):\n    return n" + " + 1" * 700 + "\n"
    assert language_of(task_of()).mutants(code, "double", 1) == []
