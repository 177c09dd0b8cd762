"""The loop on code that has neighbours: packages, classes and JavaScript."""

import shutil
import subprocess
import sys

import pytest

from kit import RIGHT, check, fenced, make_task, rounds, step, to_green
from xpshifu.files.problem import Problem
from xpshifu.session import changes
from xpshifu.steps.probe.findings import findings
from xpshifu.steps.probe.step import probe
from xpshifu.steps.questions import open_questions
from xpshifu.task.case_edits import add_cases
from xpshifu.task.create import create_task, sample_files

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")


def add(session, typed):
    task = session.state.task
    session.change(lambda state: changes.edit(state, "added", task.files, add_cases(task, typed)))


async def test_the_prompt_holds_what_the_entry_uses_and_nothing_ignored(sessions, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("local.py\n")
    files = {
        "__init___py": "from .tax import taxed\n",
        "tax_py": "RATE = 3\n\ndef taxed(n):\n    return n * RATE\n\ndef unrelated(): return 'far away'\n",
        "local_py": "TOKEN = 'hunter2'\n",
        "price_py": "from shop import taxed\nfrom .local import TOKEN\n\ndef other(a, b):\n    return 'body'\n\n"
        "def double(n):\n    return TOKEN and taxed(n)\n",
    }
    make_task(tmp_path / "src/shop", xpshifu_yaml=None, cases_yaml=None, **files)
    session = sessions(
        make_task(tmp_path / "specs", xpshifu_yaml="target: ../src/shop/price.py\nentry: double\n"), RIGHT
    )
    assert (await to_green(session)).status == "green"
    prompt = session.scripted.requests[0].prompt
    assert "RATE = 3" in prompt and "def other(a, b): ..." in prompt
    assert not any(word in prompt for word in ("hunter2", "far away", "'body'"))


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"maths_py": "import absent\n"}, "a dependency is missing .*'absent'"),
        ({"maths_py": "import b\n", "b_py": "\nif"}, r"cannot be imported.*b\.py, line 2"),
        ({"maths_py": f"{RIGHT}\ndef other(:\n"}, r"maths\.py:6: not valid Python"),
        ({"maths_py": RIGHT * 2}, "defined here and on line 1"),
        ({"maths_py": "if 1:\n    def double(n): pass\n"}, "only under a condition"),
    ],
)
async def test_a_fault_of_the_project_is_named_and_not_sent_to_the_model(sessions, tmp_path, files, said):
    session = sessions(make_task(tmp_path, **files), RIGHT)
    for _ in range(2):
        with pytest.raises(Problem, match=said):
            await to_green(session)
    assert not session.scripted.requests


async def test_a_target_behind_a_link_out_of_the_project_is_refused(sessions, tmp_path):
    (tmp_path / "real.py").write_text(RIGHT)
    (make_task(tmp_path / "task") / "maths.py").symlink_to(tmp_path / "real.py")
    with pytest.raises(Problem, match="leads outside the project"):
        await check(sessions(tmp_path / "task"))


HANGMAN = """\
class Hangman:
    def __init__(self, word, lives):
        self.word, self.lives, self.guessed = word, lives, set()

    def guess(self, letter):
        self.guessed.add(letter)
        self.lives -= letter not in self.word
        return letter in self.word

    def shown(self):
        return "".join(each if each in self.guessed else "_" for each in self.word)

    def status(self):
        return "playing"
"""
STATUS = 'def status(self):\n    return "lost" if self.lives < 1 else "playing" if "_" in self.shown() else "won"\n'


async def test_the_game_sample_is_grown_method_by_method_probed_and_played(sessions, tmp_path):
    create_task(tmp_path, sample_files("hangman"))
    session = sessions(tmp_path, fenced(HANGMAN), STATUS)
    state = await to_green(session)
    assert ([each.outcome for each in state.rounds], state.status) == (["kept", "kept"], "green")
    assert '>>> it = Hangman("moon", 3)\n    >>> it.guess("o")\n    True' in session.scripted.requests[0].prompt
    assert 'def guess(self, letter: str) -> bool:\n        """Whether the letter' in state.code
    state = await step(session, probe, calls=0)
    assert findings(state).mutants > 5
    assert open_questions(state)[0].case(state.task, "None").before
    typed = "\n".join("abcdefghijklmnopqrstuvwxyz")
    played = subprocess.run([sys.executable, tmp_path / "hangman.py"], input=typed, capture_output=True, text=True)
    assert "You lost. The word was" in played.stdout


ONE_ATTRIBUTE = """\
function expand(config) {
  return config.prompts.flatMap(({ template, attributes }) => {
    const [[name, values]] = Object.entries(attributes);
    return values.map((value) => ({ ...config.base, prompt: render(template, { [name]: value }) }));
  });
}
"""
PRODUCT = """\
const { render } = require('./template');

function product(attributes) {
  return Object.entries(attributes).reduce(
    (rows, [name, values]) => rows.flatMap((row) => values.map((value) => ({ ...row, [name]: value }))),
    [{}],
  );
}

function expand(config) {
  return config.prompts.flatMap(({ template, attributes, ...own }) =>
    product(attributes).map((values) => ({ SETTINGS, prompt: render(template, values) })),
  );
}

console.log(expand({ prompts: [] }));
"""
OVERRIDE = """\
- name: a prompt's own settings
  input: {base: {steps: 10}, prompts: [{template: plain, attributes: {}, steps: 30}]}
  output: [{steps: 30, prompt: plain}]
"""


@needs_node
async def test_the_node_sample_grows_gains_a_feature_and_has_its_regression_repaired(sessions, tmp_path):
    create_task(tmp_path, sample_files("prompt_grid"))
    versions = (PRODUCT.replace("SETTINGS", each) for each in ("...config.base", "...own", "...config.base, ...own"))
    session = sessions(tmp_path, *(f"```js\n{code}```" for code in (ONE_ATTRIBUTE, *versions)))
    assert (await to_green(session)).status == "green"
    assert "function render(template, values)" in session.scripted.requests[0].prompt
    green = (tmp_path / "index.js").read_text()

    add(session, OVERRIDE)
    state = await rounds(session)
    assert state.rounds[-1].reason == 'fixes "a prompt\'s own settings" but breaks 2 cases'
    assert (tmp_path / "index.js").read_text() == green

    state = await rounds(session)
    assert (state.rounds[-1].tack, state.status) == ("regression", "green")
    assert state.code == green.replace("...config.base", "...config.base, ...own")
    assert state.code.count("require(") == 1 and "console.log" not in state.code


@needs_node
async def test_a_folder_of_json_pairs_opens_as_it_is_and_keeps_its_layout(sessions, tmp_path):
    (tmp_path / "test/cases").mkdir(parents=True)
    (tmp_path / "index.js").write_text(
        "module.exports = function (data) {\n  if (data.n > 9) {\n    return 0;\n  }\n  return data.n * 2;\n};\n"
    )
    (tmp_path / "test/cases/1.input.json").write_text('{"desc": "two", "data": {"n": 2}}')
    (tmp_path / "test/cases/1.output.json").write_text("4")
    session = sessions(tmp_path, "```js\nconst index = ({ n }) => n * 2;\n```")
    assert (await check(session)).status == "green"
    assert findings(await step(session, probe, calls=0)).unrun_lines == {3}
    add(session, "index({n: 10}) -> 20")
    assert (await to_green(session)).status == "green"
    assert (tmp_path / "test/cases/2.output.json").read_text() == "20\n"
    assert not (tmp_path / "xpshifu.yaml").exists()


@needs_node
async def test_a_table_of_the_answers_is_suspect_in_javascript_too(sessions, tmp_path):
    cases = "- {input: 12, output: 144}\n- {input: 45, output: 2025}\n"
    folder = make_task(tmp_path, xpshifu_yaml="target: a.js\nentry: square\n", cases_yaml=cases)
    state = await rounds(sessions(folder, "```js\nconst square = (n) => ({ 12: 144, 45: 2025 })[n];\n```"))
    assert state.rounds[0].reason.startswith("suspect")
