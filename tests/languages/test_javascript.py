import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpshifu.languages import language_of, read_task
from xpshifu.languages.language import Unusable
from xpshifu.languages.reply import attempt_from

BODY = "{\n  return n * 2;\n}"
RIGHT = f"function double(n) {BODY}\n"


def task_with(source, entry="double", target="a.js", cases="- {input: 1, output: 2}", **files):
    files = {"xpshifu.yaml": f"target: {target}\nentry: '{entry}'\n", "cases.yaml": cases, **files}
    return read_task(files | ({} if source is None else {target: source}))


def spliced(reply, source, own=(), **options):
    task = task_with(source, **options)
    task.require_sound()
    reply = reply if "```" in reply or reply.startswith("Here") else f"```js\n{reply}\n```"
    return attempt_from(reply, task, language_of(task).with_stub(task), own)


@pytest.mark.parametrize(
    "form",
    [
        "function double(n) BODY",
        "export default async function double(n = 0) BODY",
        "export const double = (n) => BODY;",
        "var double = module.exports = function (n) BODY;",
        "const double = memoize(function (n) BODY);",
        "module.exports = function double(n) BODY;",
        "exports.double = n => BODY",
        "module.exports = { other() {}, double(n) BODY };",
    ],
)
def test_only_the_body_changes_however_the_entry_is_defined(form):
    source = f"#!/usr/bin/env node\n'use strict';\n/** 加倍 */\n{form}\n// the end\n"
    assert spliced(RIGHT, source.replace("BODY", "{\n  return 0;\n}")).code == source.replace("BODY", BODY)


@pytest.mark.parametrize(
    "reply",
    [
        "const double = (x) => x * 2;",
        "export default function (value) {\n  return value * 2;\n}",
        "return n * 2;".replace("return", "  return"),
        f"Here it is:\n\n{RIGHT}\nThat doubles it.",
        f"```js\nfunction double(n) {{\n  return 0;\n}}\n```\nbecomes\n```javascript\n{RIGHT}```\n```js\n"
        f"double(2);\n```",
        f"{RIGHT}\nconst result = double(2);\nconsole.log(result);\nmodule.exports = double;",
    ],
)
def test_the_entry_is_found_in_any_reply(reply):
    assert spliced(reply, "function double(n) {\n  return 0;\n}\n").code == RIGHT


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("```js\nfunction double(n) {\n  return n *", "cut off"),
        ("function double(n) {\n  return n * ;\n}", "not valid JavaScript"),
        ("function double(n) {\n  // ... rest of the code\n  return n;\n}", "placeholder"),
        ("function double(n) {\n}", "no body"),
        ("function double(a, b) { return a; }", "changes the signature"),
        ("async function double(n) { return n; }", "changes the signature"),
        ("function triple(n) { return n; }", "no function named double"),
    ],
)
def test_an_unusable_reply_says_why(reply, cause):
    with pytest.raises(Unusable, match=cause):
        spliced(reply, "function double(n) {\n  return 0;\n}\n")


def test_helpers_and_imports_come_in_the_files_own_style_and_go_when_unused():
    source = (
        "// Maths.\n\nimport x from 'x';\n\nconst TWO = 2;\n\n/** Doubles. */\nexport function double(n) {\n"
        "  return 0;\n}\n"
    )
    reply = "const { sum, other } = require('maths');\nconst TWO = 3;\nconst unused = 1;\nconst pair = (n) => [n, n];\n"
    first = spliced(reply + "function double(n) {\n  return sum(pair(n)) * TWO + path.sep;\n}", source)
    assert first.code.startswith(
        '// Maths.\n\nimport x from \'x\';\nimport { sum } from "maths";\nimport path from "node:path";\n\n'
        "const TWO = 2;\n\nconst pair = (n) => [n, n];\n\n/** Doubles. */\n"
    )
    assert "left TWO as the file has it" in first.notes
    assert spliced(RIGHT, first.code, first.wrote).code == source.replace("return 0", "return n * 2")


def test_the_users_comments_and_types_stay():
    source = (
        "export function double(n: number): number {\n  // whole numbers\n  const m = n; // a copy\n  return m;\n}\n"
    )
    reply = "function double(x) {\n  const m = x;\n  return m * 2;\n}"
    assert spliced(reply, source, target="a.ts").code == source.replace("return m", "return m * 2")


CART = "export class Cart {\n  #prices = [];\n\n  /** The sum. */\n  total() {\n    return 0;\n  }\n\n  label() {}\n}\n"
STEPS = "- steps: [{call: total, output: 0}]"


@pytest.mark.parametrize(
    "reply", ["total() {\n  return 1;\n}", "class Cart {\n  total() {\n    return 1;\n  }\n  label() { return 2; }\n}"]
)
def test_only_the_body_of_a_method_changes(reply):
    assert spliced(reply, CART, entry="Cart.total", cases=STEPS).code == CART.replace("return 0", "return 1")


def test_a_class_gains_members_and_loses_none():
    code = spliced(
        "class Cart {\n  size = 0;\n  add(n) {\n    this.size += n;\n  }\n}", CART, entry="Cart", cases=STEPS
    ).code
    assert code == CART[:-2] + "\n  size = 0;\n\n  add(n) {\n    this.size += n;\n  }\n}\n"


@pytest.mark.parametrize(
    ("options", "stub"),
    [
        ({}, "function double(value) {\n}\n\nmodule.exports = { double };\n"),
        ({"package.json": '{"type": "module"}'}, "export function double(value) {\n}\n"),
        ({"target": "a.ts", "entry": "async double(n: number)"}, "export async function double(n: number) {\n}\n"),
        (
            {"target": "a.mjs", "entry": "Cart", "cases": STEPS},
            "export class Cart {\n  constructor() {\n  }\n\n  total() {\n  }\n}\n",
        ),
    ],
)
def test_a_new_file_is_of_the_projects_kind(options, stub):
    task = task_with(None, **options)
    assert language_of(task).with_stub(task) == stub
    assert language_of(task).is_stub(stub, task.settings.name)


@pytest.mark.parametrize(
    ("source", "cases", "said"),
    [
        (f"{RIGHT}\nlet x = ;", "", "a.js:5: not valid JavaScript"),
        (RIGHT * 2, "", "a.js:4: double is defined here and on line 1"),
        ("const double = 2;", "", "not a function or class at the top level"),
        (RIGHT, "- {kwargs: {n: 1}, output: 2}", "no arguments by name"),
        (RIGHT, "- {input: [1, 2], output: 2}", "takes 1 argument, input has 2"),
    ],
)
def test_a_mistake_is_named(source, cases, said):
    assert said in str(task_with(source, cases=cases).faults[0].problem())


def test_every_mutant_parses_and_differs():
    code = "const half = (n) => Math.floor(n / 2);\nfunction double(n) {\n  if (n<0 || !n) throw new Error('x');\n"
    code += "  for (let i = 0; i < 3; i++) { out.push('ab', true, -n); break; }\n  return half(n)-1;\n}\n"
    language = language_of(task_with(code))
    mutants = language.mutants(code, "double", 60)
    assert len({each.code for each in mutants} - {code}) == len(mutants) > 20
    assert all(language.parses(each.code) for each in mutants)


@given(
    st.lists(
        st.sampled_from([*"(){};,=\n`'", "function ", "double", "n", "=>", "class ", "const ", "return ", "中", "```"])
    )
)
def test_any_reply_gives_code_that_parses_or_a_cause(pieces):
    try:
        code = spliced("".join(pieces), RIGHT).code
    except Unusable:
        return
    assert not task_with(code).faults


@pytest.mark.parametrize(
    ("theirs", "offered", "result"),
    [
        ("n: number, by = 2, /* é */", "n, by, depth = 0", "n: number, by = 2, depth = 0, /* é */"),
        ("n /* whole */", "n = 1", "n /* whole */"),
        ("n", "n, depth = 0", "n, depth = 0"),
        ("{ n }: Options", "options", None),
    ],
)
def test_the_users_defaults_types_and_comments_stay_among_the_parameters(theirs, offered, result):
    source, reply = f"function double({theirs}) {{\n  return 0;\n}}\n", f"function double({offered}) {BODY}"
    if result:
        assert spliced(reply, source, target="a.ts").code == f"function double({result}) {BODY}\n"
    else:
        with pytest.raises(Unusable, match="changes the signature"):
            spliced(reply, source, target="a.ts")


def test_a_comment_by_the_brace_and_one_of_several_lines_stay_as_they_were():
    source = "function double(n) { // pure\n  /*\n   * Why.\n   */\n  return 0;\n}\n"
    assert spliced(RIGHT, source).code == source.replace("return 0", "return n * 2")


def test_a_static_method_is_not_taken_for_another_of_its_name():
    source = "class Cart {\n  static total() { return 0; }\n  total() { return 1; }\n}\n"
    reply = "class Cart {\n  static total() { return 2; }\n}"
    assert spliced(reply, source, entry="Cart", cases=STEPS).code == source.replace("return 0", "return 2")
    with pytest.raises(Unusable, match="whether total is static"):
        spliced(reply, CART, entry="Cart.total", cases=STEPS)


def test_a_helper_cannot_hide_a_global_from_the_rest_of_the_file():
    reply = "const parseInt = (n) => n * 2;\nfunction double(n) { return parseInt(n); }"
    with pytest.raises(Unusable, match="would change parseInt"):
        spliced(reply, f"{RIGHT}const read = (text) => parseInt(text);\n")
