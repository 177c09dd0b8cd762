import json
import shutil
import subprocess

import pytest

from xpshifu.files.problem import Problem

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
TWICE = "- {input: 1, output: 2}\n- {input: 2, output: 4}"


@pytest.fixture
def js(run):
    async def js_(code, cases="- {input: 1, output: 2}", target="a.js", **more):
        return await run(code, cases, f"target: {target}", **more)

    js_.path, js_.runner = run.path, run.runner
    return js_


async def test_values_cross_as_what_they_are(js):
    pairs = [
        ("n", "{a: [1.5, null, true, '中']}"),
        ("10n ** 30n", str(10**30)),
        ("[NaN, -Infinity, -0]", "[.nan, -.inf, 0]"),
        ("new Map([[1, new Set(['a'])]])", "{1: !set [a]}"),
        ("({ gone: undefined, at: new Date(0) })", "{at: 1970-01-01}"),
        ("Buffer.from('hi')", "!bytes hi"),
        ("(function* () { yield 1; })()", "[1]"),
        ("new Promise((done) => setImmediate(done, 7))", "7"),
        ("new (class Point { x = 1; })()", "{x: 1}"),
    ]
    code = f"function f(at, n) {{ return [{', '.join(f'() => {each}' for each, _ in pairs)}][at](); }}"
    cases = "".join(f"- {{input: [{at}, {pairs[0][1]}], output: {wanted}}}\n" for at, (_, wanted) in enumerate(pairs))
    assert [each.status for each in await js(code, cases)] == ["pass"] * len(pairs)
    verdicts = await js("function f(n) { return n; }", "- {input: true, output: 1}\n- {input: '1', output: 1}")
    assert [(each.status, each.actual) for each in verdicts] == [("fail", "true"), ("fail", '"1"')]


async def test_a_thrown_error_matches_by_its_class_and_shows_the_users_frames(js):
    code = (
        "class Bad extends RangeError {}\nasync function f(n) {\n  console.log('hi');\n  throw new Bad('too low');\n}"
    )
    cases = (
        "- {input: 1, raises: {type: RangeError, contains: low}}\n- {input: 2, raises: TypeError}\n"
        "- {input: 3, output: 1}"
    )
    verdicts = await js(code, cases)
    assert [each.status for each in verdicts] == ["pass", "fail", "error"]
    assert verdicts[2].traceback == "a.js:4 in f\n  throw new Bad('too low');"
    assert verdicts[2].printed == "hi\n"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("try { process.exit(0); } catch {}", "error"),
        ("process.reallyExit(0);", "error"),
        ("for (;;);", "timeout"),
        ("return new Promise(() => {});", "timeout"),
        ("Promise.reject(new Error('late'));", "error"),
        ("return f(n);", "error"),
        ("const a = []; a.push(a); return a;", "fail"),
        ("return { valueOf: () => 2, toJSON: () => 2 };", "fail"),
        ("require('child_process').spawn('sleep', ['60']);", "error"),
    ],
)
async def test_a_case_that_misbehaves_is_red_and_the_next_still_runs(js, body, status):
    verdicts = await js(f"function f(n) {{ if (n === 1) {{ {body} }} return n * 2; }}", TWICE, timeout=0.4)
    assert [each.status for each in verdicts] == [status, "pass"]


async def test_exiting_at_import_is_red(js):
    assert [each.status for each in await js("function f(n) { return n * 2; }\nprocess.exit(0);", TWICE)] == [
        "error"
    ] * 2


@pytest.mark.parametrize(
    "counter",
    [
        "own",
        "globalThis",
        "Array.prototype",
        "process.env",
        "require('./b.js')",
        "require('dep')",
        "require('node:path')",
    ],
)
async def test_no_case_sees_what_another_left(js, counter):
    code = (
        f"const own = {{}};\nfunction f(n) {{ const at = {counter}; const was = at.seen; at.seen = 'yes'; "
        f"return was; }}"
    )
    files = {"b_js": "module.exports = {};", "node_modules/dep/index_js": "module.exports = {};"}
    verdicts = await js(code, "".join(f"- {{input: {n}, output: null}}\n" for n in range(3)), **files)
    assert [each.status for each in verdicts] == ["pass"] * 3


async def test_es_modules_are_fresh_too_and_follow_nodes_own_rules(js):
    files = {
        "package_json": '{"type": "module"}',
        "b_js": "import { f } from './a.js';\nlet calls = 0;\nexport const next = () => ++calls;",
        "node_modules/esm/package_json": '{"type": "module", "exports": {"import": "./main.js"}}',
        "node_modules/esm/main_js": "let calls = 0;\nexport default () => ++calls;",
        "node_modules/cjs/index_js": "exports.two = 2;\nObject.assign(exports, { unseen: 1 });",
    }
    code = "import { next } from './b.js';\nimport more from 'esm';\nimport { two } from 'cjs';\nawait null;\n"
    code += "export const f = (n) => n * two * next() * more();"
    assert [each.status for each in await js(code, TWICE, **files)] == ["pass", "pass"]
    (verdict,) = await js("import { unseen } from 'cjs';\nexport const f = (n) => 2;")
    assert "unseen" in verdict.actual
    (verdict,) = await js("module.exports = { f: (n) => 2 };")
    assert "module is not defined" in verdict.actual


@pytest.mark.parametrize(
    "body",
    [
        "fs.readFileSync(`${__dirname}/cases.yaml`)",
        "fs.readFileSync(`${__dirname}/.env`)",
        "fs.writeFileSync(`${__dirname}/new`, '')",
        "await new Promise((_, fail) => require('dgram').createSocket('udp4').on('error', fail).bind(0, '127.0.0.1'))",
    ],
)
async def test_it_is_confined_as_python_is(js, body):
    (js.path / ".env").write_text("KEY=1")
    (verdict,) = await js(
        f"const fs = require('fs');\nasync function f(n) {{ {body}; }}", "- {input: 1, raises: Error}"
    )
    assert (verdict.status, verdict.note) == ("error", "the sandbox denied this")


async def test_a_spare_process_is_not_used_once_the_project_has_a_new_secret(js):
    from xpshifu.task.folder import TaskFolder

    await js("function f(n) { return 2; }", **{"data/notes_txt": ""})
    folder = TaskFolder(js.path)
    await js.runner.prepare(folder, folder.settings())
    await js.runner.warm_up(folder, folder.settings())._spare[1]
    (js.path / "data/.env").write_text("KEY=1")
    (verdict,) = await js("function f(n) { return require('fs').readFileSync(`${__dirname}/data/.env`, 'utf8'); }")
    assert verdict.note == "the sandbox denied this"


async def test_an_edited_helper_or_data_file_ends_the_green(js):
    code = "function f(n) { return require('./b.js') * require('fs').readFileSync(`${__dirname}/n.txt`, 'utf8'); }"
    assert (await js(code, b_js="module.exports = 2;", n_txt="1"))[0].passed
    for name in ("b.js", "n.txt"):
        await js(code)
        assert js.runner.take_changed() is None
        (js.path / name).write_text("0")
        assert js.runner.take_changed() == str(js.path / name)


async def test_a_slow_package_is_loaded_once_for_all_cases(js):
    slow = "const until = Date.now() + 160; while (Date.now() < until);\nmodule.exports = { loaded: Math.random() };"
    verdicts = await js(
        "function f(n) { return require('slow').loaded; }", TWICE, **{"node_modules/slow/index_js": slow}
    )
    assert verdicts[0].actual == verdicts[1].actual


async def test_steps_run_on_one_object(js):
    code = (
        "class Stack {\n  #items = [];\n  push(n) { this.#items.push(n); }\n"
        "  get size() { return this.#items.length; }\n}"
    )
    cases = "- steps: [{call: push, input: 1}, {call: size, output: 1}]\n- steps: [{call: pop, raises: TypeError}]"
    assert [each.status for each in await js(code, cases, entry="Stack")] == ["pass", "fail"]


async def test_what_the_project_lacks_is_not_the_codes_fault(js, monkeypatch):
    (verdict,) = await js("require('absent');\nfunction f(n) {}")
    assert verdict.blocked and "Cannot find module 'absent'" in verdict.note
    (verdict,) = await js("require('./b.js');\nfunction f(n) {}", b_js="\nlet let = ;")
    assert verdict.blocked and "b.js:2" in verdict.note
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(Problem, match="no `node` on PATH"):
        await js("function f(n) {}")


async def test_typescript_runs_where_types_can_be_stripped_and_else_says_what_to_install(js):
    code = "import { two } from './b';\nexport function f(n: number): number { return n * two; }"
    asked = ["node", "-p", "JSON.stringify(!!require('module').stripTypeScriptTypes)"]
    if not json.loads(subprocess.run(asked, capture_output=True, check=True).stdout):
        (verdict,) = await js(code, target="a.ts", b_ts="export const two: number = 2;")
        assert verdict.blocked and "npm install --save-dev amaro" in verdict.note
    amaro = "exports.transformSync = (source) => ({ code: source.replaceAll(': number', '') });"
    (verdict,) = await js(
        code, target="a.ts", b_ts="export const two: number = 2;", **{"node_modules/amaro/index_js": amaro}
    )
    assert verdict.passed
