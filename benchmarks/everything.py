"""Every command and key, on a usual task and on one ten times its size: python benchmarks/everything.py [keys|commands]

A usual task has 20 cases, 10 rounds and a 100-line target, and a usual toolbox 5 tools. A loopback server answers at
once in the model's place, so what is timed is the rest of the wait. A key is timed to the last byte that it paints.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from statistics import median

from speed import BIN, CODE, TOOL, long_session, make_task
from terminal import Terminal

RUNS = 5
NUMBERS = count(3)
CALL = {"index": 0, "id": "a", "function": {"name": "find0", "arguments": '{"sender": "a"}'}}
KINDS = ("normal", "boundary", "invalid")
PLAN = [{"name": kind, "kind": kind, "input": f"slugify('{kind}')", "expected": "'a'", "reason": "-"} for kind in KINDS]
ESC, ENTER, SAVE = "\x1b", "\r", "\x13"
# What is timed, the keys before it, its key, and the keys that put things back.
TASK_KEYS = [
    *((f"`{key}` {what}", "", key, ESC) for key, what in zip("aceSfpPdtoWOmT?:/IXM", (
        "add", "clone", "edit", "settings", "hint", "prompt", "templates", "draft", "tree", "sessions", "report",
        "tasks", "model", "theme", "help", "palette", "search", "import", "export", "team"), strict=True)),
    *((f"`{key}` {what}", "", key, back) for key, what, back in (
        ("j", "move", "k"), ("3", "focus", "2"), ("+", "zoom", "+"), ("v", "diff", "v"), ("y", "copy", "j"),
        ("r", "run", ""), ("[", "view a round", ESC), ("x", "delete, and rerun", "z"))),
    ("`z` undo, and rerun", "x", "z", ""),
    ("saving a new case, and rerun", ["a", 'slugify("A b") -> "a-b"'], ENTER, "z"),
    ("`space` a round", ["f", "Try", ENTER], " ", "z"),
    ("going back two rounds", "[[", ENTER, "z"),
    ("`b` probe", " ", "b", "z"),
    ("refactor", [" ", "R"], ENTER, "z"),
]  # fmt: skip
REPLAY_KEYS = [("replay: `]` next round", "", "]", ""), ("replay: `,` step back", "", ",", "")]
TOOL_KEYS = [
    ("toolbox: `j` move", "", "j", "k"),
    ("toolbox: `v` schema", "", "v", "v"),
    ("toolbox: a message with one call", ["c", "Find a"], ENTER, ""),
]


class Instant(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "messages" not in request:
            self.send_error(404)
            return
        code = CODE.replace("    return", f"    title = title + ' ' * {next(NUMBERS)}\n    return")  # never run before
        delta = {"content": json.dumps({"cases": PLAN}) if "response_format" in request else f"```python\n{code}```"}
        if "tools" in request:
            delta = {"content": "Found."} if request["messages"][-1]["role"] == "tool" else {"tool_calls": [CALL]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_):
        pass


def lay_out(root, scale):
    """`task` is red after some rounds, and `green` is not."""
    root.mkdir()
    (root / "pyproject.toml").touch()
    filler = "".join(f"def other_{n}(x):\n    y = x + {n}\n    return y\n\n\n" for n in range(20 * scale))
    asyncio.run(long_session(make_task(root / "task", 20 * scale, filler), 10 * scale))
    make_task(root / "green", 20 * scale, CODE + filler)
    (root / "more.jsonl").write_text("".join(f'{{"input": ["x{n}"], "output": "x{n}"}}\n' for n in range(20 * scale)))
    (root / "tools").mkdir()
    (root / "tools/toolbox.md").touch()
    (root / "tools/requests.yaml").write_text("- {ask: Find a, call: find0}\n" * 5 * scale)
    for number in range(5 * scale):
        (root / f"tools/find{number}.py").write_text(TOOL.format(number))
    return root


def copies(root):
    return shutil.copytree(root, root.with_name(f"copy{next(NUMBERS)}"))


def command_time(root, words):
    folder = copies(root)
    started = time.perf_counter()
    done = subprocess.run(
        words if words[0] == sys.executable else [BIN / "xpshifu", *words], cwd=folder, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - started


def commands(roots):
    lines = [
        *("--help", "new a --sample slugify", "new green/a --from green/slugs.py:slugify", "test green", "run task"),
        *("run green --probe", "draft green/slugs.py:slugify", "export green -o a.py", "import more.jsonl green"),
        *("replay task", "replay task --report a.html", "bench task -s direct", "doctor", "tools list tools"),
        *('tools call tools find0 {"sender":"a"}', "tools chat tools Find", "tools check tools --max-tokens 999999"),
    ]
    floors = {
        "floor: Python alone": "pass",
        "floor with a model: importing the SDK": "import openai; openai.OpenAI(api_key='a')",
    }
    every = {name: [sys.executable, "-c", code] for name, code in floors.items()} | {
        f"`{each}`": each.split() for each in lines
    }
    for name, words in every.items():
        row(name, [median(command_time(root, words) for _ in range(RUNS)) for root in roots])


def key_times(root, words, keys):
    times = {}
    with Terminal([BIN / "xpshifu", *words, copies(root) / ("tools" if keys is TOOL_KEYS else "task")]) as terminal:
        terminal.until("help")
        terminal.drain(1.5)
        terminal.press({id(TASK_KEYS): "r", id(REPLAY_KEYS): " "}.get(id(keys), "")).settled()
        for name, before, key, after in keys:
            runs = []
            for _ in range(3):
                for each in before:
                    terminal.press(each).settled()
                runs.append(terminal.press(key).settled(2 if "probe" in name or "refactor" in name else 0.25))
                for each in after:
                    terminal.press(each).settled()
            times[name] = median(runs)
    return times


def keys(roots):
    for words, listed in (([], TASK_KEYS), (["replay"], REPLAY_KEYS), ([], TOOL_KEYS)):
        small, large = (key_times(root, words, listed) for root in roots)
        for name in small:
            row(name, [small[name], large[name]])


def row(name, seconds):
    print(f"| {name} | {' | '.join(f'{each * 1000:,.0f}' for each in seconds)} |", flush=True)


def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Instant)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ |= {"OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1", "MODEL_NAME": "made-up"}
    print("| ms | usual | ten times |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XPSHIFU_HOME"] = f"{scratch}/home"
        roots = [lay_out(Path(scratch, str(scale)), scale) for scale in (1, 10)]
        for name in sys.argv[1:] or ("commands", "keys"):
            {"commands": commands, "keys": keys}[name](roots)


main()
