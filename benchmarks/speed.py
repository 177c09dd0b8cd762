"""What a user waits for, each beside its peer or floor, in one run: python benchmarks/speed.py [NAME ...]

The app runs in a real pseudo-terminal, confined, and is timed to the bytes that it paints. No figure here depends on
a model: where one must stream, a loopback server sends made-up tokens at a fixed rate.
"""

import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median, quantiles

from terminal import Terminal

from xpshifu.models.model import Finish, Tokens, ToolCall
from xpshifu.session.loop import Budget, go
from xpshifu.session.session import Session
from xpshifu.steps.tools.caller import Caller
from xpshifu.toolbox.contents import read_toolbox
from xpshifu.toolbox.folder import ToolboxFolder
from xpshifu.user.config import Config

BIN = Path(sys.executable).parent
CODE = 'import re\n\n\ndef slugify(title):\n    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))\n'
TOKENS_A_SECOND = 500


def make_task(folder, cases, code=CODE):
    """The same cases for us and for pytest."""
    pairs = [(f"Title, Number {n:04}!", f"title-number-{n:04}") for n in range(cases)]
    folder.mkdir()
    (folder / "xpshifu.yaml").write_text('target: slugs.py\nentry: "slugify(title)"\n')
    (folder / "spec.md").write_text("Turn a title into a slug.\n")
    (folder / "cases.yaml").write_text("".join(f'- input: ["{title}"]\n  output: {slug}\n' for title, slug in pairs))
    (folder / "slugs.py").write_text(code)
    (folder / "test_slugs.py").write_text(
        f"import pytest\nfrom slugs import slugify\n\n@pytest.mark.parametrize('title, slug', {pairs})\n"
        "def test_slugify(title, slug):\n    assert slugify(title) == slug\n"
    )
    return folder


def app(folder, *more):
    return Terminal([BIN / "xpshifu", folder, "--model", "made-up", "--base-url", Streamer.url, *more])


def timed(*command, **options):
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
    return time.perf_counter() - started


def pytest(folder):
    """At its fastest: no plug-ins, and its bytecode cached."""
    return timed(BIN / "pytest", "-q", cwd=folder, env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})


def side_by_side(times, *measures):
    """The median of each, taken in turns after one turn to warm up."""
    return [
        median(each[1:]) for each in zip(*([measure() for measure in measures] for _ in range(times + 1)), strict=True)
    ]


def p95(times):
    return quantiles(times, n=20)[-1]


def report(what, ours, peer="", theirs=None):
    beside = f"{peer} {theirs * 1000:,.0f} ms | {ours / theirs:.2f}x its time" if theirs else " | "
    print(f"| {what} | {ours * 1000:,.0f} ms | {beside} |", flush=True)


def launch_time(folder, *more):
    with app(folder, *more) as terminal:
        return terminal.until("4 Log", "def slugify", "title-number", "next:")


def launch(root):
    folder = make_task(root / "launch", 20)

    def bare():
        with Terminal([sys.executable, Path(__file__).with_name("bare_app.py")]) as terminal:
            return terminal.until("pane 4")

    ours, theirs = side_by_side(15, lambda: launch_time(folder, "--new-session"), bare)
    report("launch to panes drawn", ours, "a bare Textual app", theirs)


def rerun_beside(folder, cases, times, peer, name):
    with app(folder, "--new-session") as terminal:
        terminal.until("next:")
        terminal.drain(1.5)

        def ours():
            terminal.drain(0.2)
            return terminal.press("r").until(f"✓ green {cases}/")

        mine, theirs = side_by_side(times, ours, peer)
    return mine, name, theirs


def rerun(root):
    for cases, times in ((20, 11), (1000, 5)):  # each adds a line to the log pane, which holds twelve
        folder = make_task(root / f"rerun{cases}", cases)
        beside = rerun_beside(folder, cases, times, lambda folder=folder: pytest(folder), "pytest")
        report(f"re-running {cases:,} cases in the app, key to verdict", *beside)


def command(root):
    for cases, times in ((20, 20), (1000, 5)):
        folder = make_task(root / f"command{cases}", cases)
        ours, theirs = side_by_side(
            times, lambda f=folder: timed(BIN / "xpshifu", "test", f), lambda f=folder: pytest(f)
        )
        report(f"`xpshifu test`, {cases:,} cases, the whole process", ours, "pytest", theirs)


SCRIPT = "function slugify(title) {\n  return title.toLowerCase().match(/[a-z0-9]+/g).join('-');\n}\n"


def node(root):
    """The peer's tests share one import of the module, and ours load it afresh for each case."""
    kinds = {
        "CommonJS": ("cjs", SCRIPT + "module.exports = { slugify };\n", "const {} = require('{}');\n"),
        "ES module": ("mjs", "export " + SCRIPT, "import {} from '{}';\n"),
    }
    for kind, (ending, code, loading) in kinds.items():
        folder = make_task(root / ending, 20)
        (folder / "xpshifu.yaml").write_text(f"target: slugs.{ending}\nentry: slugify\n")
        (folder / f"slugs.{ending}").write_text(code)
        imports = {"test": "node:test", "assert": "node:assert", "{ slugify }": f"./slugs.{ending}"}
        tests = (f"test('{n}', () => assert.equal(slugify('Title, {n}!'), 'title-{n}'));\n" for n in range(20))
        (folder / f"slugs.test.{ending}").write_text(
            "".join([*(loading.format(*each) for each in imports.items()), *tests])
        )

        def theirs(folder=folder):
            return timed("node", "--test", cwd=folder)

        report(f"re-running 20 Node cases ({kind}) in the app", *rerun_beside(folder, 20, 11, theirs, "node --test"))
        ours, peer = side_by_side(11, lambda f=folder: timed(BIN / "xpshifu", "test", f), theirs)
        report(f"`xpshifu test`, 20 Node cases ({kind}), the whole process", ours, "node --test", peer)


def repository(root):
    project = root / "repository"
    for number in range(10_000):
        (path := project / f"part{number // 500}/module{number // 10}/file{number}.py").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(f"NUMBER = {number}\n")
    subprocess.run(["git", "init", "-q", project], check=True)
    inside, alone = make_task(project / "task", 20), make_task(root / "alone", 20)
    ours, theirs = side_by_side(15, *(lambda f=each: launch_time(f, "--new-session") for each in (inside, alone)))
    report("launch in a repository of 10,000 files", ours, "on its own", theirs)
    report("re-running 20 cases there", *rerun_beside(inside, 20, 11, lambda: pytest(inside), "pytest"))
    (inside / "xpshifu.yaml").write_text(
        "target: slugs.py\nentry: slugify\ncheck: pytest -q -p no:asyncio -p no:hypothesispytest task\n"
    )
    report("the same with pytest as the `check`", *rerun_beside(inside, 21, 5, lambda: pytest(inside), "pytest"))


def dependency(root):
    folder = make_task(root / "dependency", 20, "import slow\n" + CODE)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    (next(folder.glob(".venv/lib/*/site-packages")) / "slow.py").write_text("import time\ntime.sleep(1)\n")
    (folder / "node_modules/slow").mkdir(parents=True)
    (folder / "node_modules/slow/index.js").write_text(
        "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);"
    )
    (folder / "slugs.js").write_text("require('slow');\n" + SCRIPT)
    for name, target in (("Python", "slugs.py"), ("Node", "slugs.js")):
        (folder / "xpshifu.yaml").write_text(f"target: {target}\nentry: slugify\n")
        with app(folder, "--new-session") as terminal:
            terminal.until("next:")
            for which in ("first run", "next, 1.5 s later"):
                terminal.drain(1.5)
                report(
                    f"20 {name} cases with a package that takes 1 s to import: the {which}",
                    terminal.press("r").until("✓ green 20/"),
                )


def tools(root):
    async def overhead(folder):
        caller, toolbox = (
            Caller(ToolboxFolder(folder), Config(), None, confined=True),
            read_toolbox(*ToolboxFolder(folder).read()),
        )
        times = []
        for _ in range(101):
            started = time.perf_counter()
            result = await caller.call(toolbox, ToolCall("find0", '{"sender": "a", "limit": null}'))
            times.append(time.perf_counter() - started - float(result.text))
        caller.close()
        return times[1:]

    for size in (1, 200):
        (folder := root / f"tools{size}").mkdir()
        for number in range(size):
            (folder / f"find{number}.py").write_text(TOOL.format(number))
        report(
            f"what a call adds to a tool's own time, among {size}, 95th percentile", p95(asyncio.run(overhead(folder)))
        )
    many, one = side_by_side(
        11, *(lambda n=n: timed(BIN / "xpshifu", "tools", "schema", root / f"tools{n}") for n in (200, 1))
    )
    report("`xpshifu tools schema`, 200 tools", many, "one tool", one)


TOOL = '''import time


def find{0}(sender: str, limit: int = 10, folders: list[str] | None = None) -> float:
    """Find the messages of kind {0}.

    Args:
        sender: Who wrote them.
        limit: The most to give.
        folders: Where to look.
    """
    started = time.perf_counter()
    sorted(range(10_000), key=str)
    return time.perf_counter() - started
'''


class Streamer(BaseHTTPRequestHandler):
    url = ""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        lines = (["\n    ", f"part{n}", " =", " title", ".", "count", '("', str(n), '")'] for n in range(440))
        started = time.perf_counter()
        for number, token in enumerate(
            ["```python\ndef slugify(title):", *(token for line in lines for token in line)]
        ):
            time.sleep(max(started + number / TOKENS_A_SECOND - time.perf_counter(), 0))
            try:
                self.wfile.write(f"data: {json.dumps({'choices': [{'delta': {'content': token}}]})}\n\n".encode())
            except OSError:
                return

    def log_message(self, *_):
        pass


def key_times(terminal, presses):
    times = []
    for key, painted in presses:
        terminal.drain(random.uniform(0.02, 0.06))
        times.append(terminal.press(key).until(painted))
    return times


def streaming(root):
    with app(make_task(root / "streaming", 200, "")) as terminal:
        terminal.until("next:")
        terminal.drain(1.5)
        terminal.press("g").until("arriving")
        times = key_times(terminal, (("j", f"Number {n:04}") for n in range(1, 101)))
        terminal.until("part[0-9]")  # it is still streaming
        report(f"key to paint while a reply streams at {TOKENS_A_SECOND} tokens/s, 95th percentile", p95(times))
        print(f"| the app's peak memory meanwhile | {terminal.peak_megabytes():.0f} MB | | |")


def large(root):
    filler = "".join(f"\n\ndef other_{n:04}(x):\n    y = x + {n}\n    return y * {n}\n" for n in range(1000))
    folder = make_task(root / "large", 5000, CODE + filler)
    with app(folder) as terminal:
        report("launch with 5,000 cases and a 5,000-line target", terminal.until("4 Log", "def slugify", "next:"))
        terminal.drain(1.5)
        terminal.press("r").until("green 5000/")
        times = key_times(terminal, (("j", f"Number {n:04}") for n in range(1, 101)))
        report("key to paint with 5,000 cases, 95th percentile", p95(times))
        terminal.press("3").drain(0.2)
        report("paging through a 5,000-line target, 95th percentile", p95(key_times(terminal, [("}", "other_")] * 100)))


class MadeUp:
    name = "made-up"
    calls = 0

    async def prepare(self, progress):
        pass

    async def stream(self, request):
        self.calls += 1
        yield Tokens(
            f"```python\ndef slugify(title):\n    return 'attempt {self.calls}' if '0001' in title else ''\n```"
        )
        yield Finish("stop", 100, 20)

    async def aclose(self):
        pass


async def long_session(folder, rounds):
    session = Session(folder, Config(), MadeUp, log=None)
    await go(session, Budget(rounds, 10**9, 3600), "green")
    await session.close()
    return session.journal.path


def history(root):
    empty, long = (make_task(root / name, 20, "") for name in ("empty", "long"))
    log = asyncio.run(long_session(long, 1000))
    size = log.stat().st_size

    def parse():
        started = time.perf_counter()
        for line in log.read_bytes().splitlines():
            json.loads(line)
        return time.perf_counter() - started

    ours, floor, parsing = side_by_side(7, lambda: launch_time(long), lambda: launch_time(empty), parse)
    report(
        f"opening a 1,000-round log of {size / 1e6:.1f} MB",
        ours,
        "an empty one, plus parsing the JSON,",
        floor + parsing,
    )
    with app(long) as terminal:
        terminal.until("next:")
        terminal.drain(1.5)
        times = key_times(terminal, (("[", f"round {n}\\b") for n in range(999, 899, -1)))
        report("a step back in it, 95th percentile", p95(times))
    with Terminal([BIN / "xpshifu", "replay", log]) as terminal:
        terminal.until("REPLAY")
        terminal.press("s").until("Seek")
        terminal.press("1000\r").drain(1.5)
        times = key_times(terminal, (("[", f"round {n} of") for n in range(999, 899, -1)))
        report("a step back in its replay, 95th percentile", p95(times))


def main():
    benchmarks = {
        each.__name__: each
        for each in (launch, rerun, command, node, repository, dependency, tools, streaming, large, history)
    }
    server = ThreadingHTTPServer(("127.0.0.1", 0), Streamer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    Streamer.url = f"http://127.0.0.1:{server.server_port}/v1"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as installed, and so that pytest caches its own too
    print("| what | xpshifu | beside | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as root:
        os.environ["XPSHIFU_HOME"] = f"{root}/home"
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](Path(root))


if __name__ == "__main__":
    main()
