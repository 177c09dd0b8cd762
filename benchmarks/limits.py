"""Go past each limit on size and nesting, and see how cost grows below it: `python benchmarks/limits.py [WORD…]`.

Each row runs in a child process with a cap on memory and time. It needs Linux, and no model.
"""

import asyncio
import json
import os
import resource
import signal
import sys
import tempfile
import time
from hashlib import blake2b
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import xpshifu.models.connection  # noqa: F401  (imported once, so that no row pays for it)
from kit import TWICE, WRONG, Server, chunk, fenced, make_task, task_of
from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.languages import read_task
from xpshifu.languages.language import Unusable
from xpshifu.languages.reply import attempt_from, code_so_far
from xpshifu.models.endpoint import Endpoint
from xpshifu.models.model import Request
from xpshifu.runners.runner import Runner
from xpshifu.session.replay import Player
from xpshifu.task.case_file import parse_cases
from xpshifu.task.case_lines import parse_lines
from xpshifu.task.case_pairs import load_json
from xpshifu.task.compare import differences
from xpshifu.task.folder import TaskFolder

MEMORY, SECONDS = 2**30, 20
MB = 2**20
HEADER = '{"format":"xpshifu-log","version":1}\n'
SCRIPT = task_of(settings="target: maths.js\nentry: double\n")


def cases(source):
    return [case.key for case in parse_cases(source, "cases.yaml")]


def typed(source):
    return parse_lines(source, "f")


def reply(answer):
    code_so_far(answer)
    attempt_from(answer, task_of(), WRONG)


def script_reply(answer):
    attempt_from(answer, SCRIPT, "export function double(n) {}\n")


def sparse(size, start=""):
    Path("file").write_text(start)
    os.truncate("file", size)
    return Path("file")


def bomb(levels, form="[{}]"):
    rows = [f"- &a{n + 1} " + form.format(", ".join([f"*a{n}"] * 9)) for n in range(levels)]
    return "\n".join(["- &a0 {k: v}", *rows])


def keys(number):
    return "{" + ", ".join(f"k{n}: 1" for n in range(number)) + "}"


def swelling_log():
    """Each text is the last one and a letter more, so a small file holds a great deal."""
    lines, base, content = [HEADER], "", "x" * 8 * MB
    digest = blake2b(content.encode(), digest_size=8)
    for number in range(140):
        record = {"hash": digest.hexdigest(), "text": content, "base": base, "head": 8 * MB + number - 1}
        lines.append(json.dumps({"type": "text", **record}) + "\n")
        base, content = record["hash"], "x"
        digest.update(b"x")
    Path("log").write_text("".join(lines))
    if warning := Player(Path("log")).warning:
        raise Problem(warning)


def long_log(rounds):
    events = [
        {"type": "Asked", "tack": "whole", "system": "", "prompt": "", "temperature": 0},
        {"type": "Judged", "reason": "the reply was empty"},
    ]
    Path("log").write_text(HEADER + "".join(json.dumps(each) + "\n" for each in events) * rounds)
    assert len(Player(Path("log")).final.rounds) == rounds


def served(answer):
    async def ask(url):
        async for _ in Endpoint("scripted", url, None, retrying=False).stream(Request("", "hello", 0, 100)):
            pass

    with Server() as server:
        server.answers = [answer]
        asyncio.run(ask(server.url))


def run(body):
    code = f"import itertools, os, time\ndef double(n):\n    {body}\n"
    folder = TaskFolder(make_task(Path("task").resolve(), cases_yaml="- {input: [1], output: 2}\n", maths_py=code))
    runner = Runner(folder.root, confined=True)
    try:
        (verdict,) = asyncio.run(runner.verdicts(folder, read_task(*folder.read()), code)).values()
    finally:
        runner.close()
    raise Problem(f"{verdict.note or verdict.actual}")


# What is tried, and words that its refusal must hold.
PAST = {
    "a file of 10 GB": (lambda: text.read(sparse(10_240 * MB)), "limit"),
    "YAML 1,000,000 deep": (lambda: cases("[" * 10**6), "limit"),
    "YAML of 8,000,000 values": (lambda: cases("[" + "1," * 8 * 10**6 + "]"), "limit"),
    "YAML alias bomb, 9^30": (lambda: cases(bomb(30)), "limit"),
    "YAML merge bomb, 9^30": (lambda: cases(bomb(30, "{{<<: [{}]}}")), "limit"),
    "YAML, 20,000 merges of 20,000 keys": (lambda: cases(f"- &a {keys(20_000)}\n" + "- <<: *a\n" * 20_000), "limit"),
    "YAML, 10,000 aliases of 1 MB": (lambda: cases(f"- &a {'x' * MB}\n" + "- *a\n" * 10_000), "limit"),
    "YAML number of 1,000,000 digits": (lambda: cases("- " + "9" * 10**6), "limit"),
    "JSON 1,000,000 deep": (lambda: load_json("[" * 10**6, "1.input.json"), "limit"),
    "JSON of 8,000,000 values": (lambda: load_json("[" + "1," * 8 * 10**6 + "1]", "1.input.json"), "limit"),
    "JSON number of 1,000,000 digits": (lambda: load_json("9" * 10**6, "1.input.json"), "limit"),
    "typed line of 10 MB": (lambda: typed(">>> f(" + "“" * 10 * MB), "limit"),
    "typed line 100,000 deep": (lambda: typed(f"f({'[' * 10**5}{']' * 10**5}) -> 1"), "limit"),
    "typed number of 500,000 digits": (lambda: typed("f(1) -> " + "9" * 500_000), "limit"),
    "reply of 10 MB": (lambda: attempt_from(fenced(TWICE * 250_000), task_of(), WRONG), "limit"),
    "reply 10,000 brackets deep": (lambda: reply(fenced(f"def double(n):\n    return {'[' * 10_000}\n")), "nested"),
    "reply with a sum of 2,000": (lambda: reply(fenced(f"def double(n):\n    return n{'+n' * 2_000}\n")), "nested"),
    "reply with a sum of 50,000": (lambda: reply(fenced(f"def double(n):\n    return n{'+n' * 50_000}\n")), "nested"),
    "streamed line of 64 MB": (lambda: served([chunk("x" * 64 * MB)]), "limit"),
    "unstreamed answer of 64 MB": (lambda: served((200, chunk("x" * 64 * MB), {})), "limit"),
    "log of 10 GB": (lambda: Player(sparse(10_240 * MB, HEADER)), "limit"),
    "log of 8 MB with 1.1 GB of texts": (swelling_log, "limit"),
    "result that never ends": (lambda: run("return itertools.count()"), "limit"),
    "result of 100 MB": (lambda: run("return 'x' * 100 * 2**20"), "limit"),
    "result 1,000 deep": (lambda: run("for _ in range(1000): n = [n]\n    return n"), "deeper than"),
    "code that takes 8 GB": (lambda: run("return bytearray(8 * 2**30)"), "limit"),
    "code that starts 40 processes": (lambda: run("all(os.fork() for _ in range(40)); time.sleep(9)"), "more than"),
    "code that never returns": (lambda: run("time.sleep(60)"), "no result in"),
}
# What is tried, at this size and at ten times it.
BELOW = {
    "YAML cases": (2_000, lambda n: cases("".join(f"- input: [{i}]\n  output: {i}\n" for i in range(n)))),
    "YAML keys": (5_000, lambda n: cases(f"- input: {keys(n)}\n  output: 1")),
    "typed cases": (1_000, lambda n: typed("f(1) -> 2\n" * n)),
    "typed texts in a line": (15_000, lambda n: typed("f([" + '"abc",' * n + "]) -> 1")),
    "typed quotes left open": (20_000, lambda n: typed("f(" + "“" * n + '\\"' * n + ") -> 1")),
    "reply, lines of code": (1_000, lambda n: reply(fenced("def double(n):\n" + "    n += 1\n" * n))),
    "reply, functions": (400, lambda n: reply(fenced("".join(f"def g{i}(): pass\n" for i in range(n)) + TWICE))),
    "reply, blocks": (200, lambda n: reply("".join(fenced(f"x{i} = 1\n") + "\n" for i in range(n)) + fenced(TWICE))),
    "reply, blank lines": (15_000, lambda n: reply("Here:" + "\n" * n + "nothing")),
    "reply, backticks": (15_000, lambda n: reply("`" * n)),
    "reply, JavaScript blank lines": (15_000, lambda n: script_reply("Here:" + "\n" * n + "nothing")),
    "reply, JavaScript brackets": (1_000, lambda n: script_reply(f"const double = (n) => {'[' * n}{']' * n};")),
    "unordered items": (5_000, lambda n: list(differences([*range(n)], [*range(n)][::-1], unordered=True))),
    "rounds in a log": (500, long_log),
}


def capped(work, memory=MEMORY):
    """What the work said, its seconds of CPU in our process, and that process's peak in MB."""
    ours, theirs = os.pipe()
    with tempfile.TemporaryDirectory() as scratch:
        if not (child := os.fork()):
            os.chdir(scratch)
            os.environ["XPSHIFU_HOME"] = scratch
            resource.setrlimit(resource.RLIMIT_AS, (memory, resource.getrlimit(resource.RLIMIT_AS)[1]))
            signal.alarm(SECONDS)
            started = time.process_time()
            try:
                work()
                said = "accepted"
            except (Problem, Unusable) as refusal:
                said = str(refusal)
            except BaseException as error:
                said = f"CRASHED: {type(error).__name__}"
            os.write(theirs, json.dumps([said[:300], time.process_time() - started]).encode())
            os._exit(0)
        os.close(theirs)
        usage = os.wait4(child, 0)[2]
    with open(ours) as pipe:
        said, seconds = json.loads(pipe.read() or f'["CRASHED: out of time, or killed", {SECONDS}]')
    return said, seconds, usage.ru_maxrss >> 10


def chosen(rows):
    return [(name, row) for name, row in rows.items() if any(word in name for word in sys.argv[1:] or [""])]


def main():
    reply(fenced(TWICE))  # the parsers are imported on first use
    script_reply("const double = (n) => n;")
    faults = 0
    print("| past a limit | CPU, s | peak, MB | says |\n|---|---|---|---|", flush=True)
    for name, (work, words) in chosen(PAST):
        said, seconds, peak = capped(work, 2 * MEMORY if work is swelling_log else MEMORY)
        faults += (unclear := words not in said)
        print(f"| {name} | {seconds:.2f} | {peak} | {'FAULT: ' * unclear}{said} |", flush=True)
    print("\n| below the limits | size | CPU, ms | at ten times the size | ratio |\n|---|---|---|---|---|", flush=True)
    for name, (size, work) in chosen(BELOW):
        (_, small, _), (said, large, _) = (capped(lambda n=n, work=work: work(n)) for n in (size, 10 * size))
        faults += (bad := said.startswith("CRASHED") or large > 30 * small)
        fault = f" FAULT: {said}" * bad
        print(f"| {name} | {size:,} | {small * 1e3:.0f} | {large * 1e3:.0f} | {large / small:.0f}{fault} |", flush=True)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
