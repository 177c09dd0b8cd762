"""Look-up detection: python benchmarks/lookups.py sanitized-mbpp.json.gz HumanEval.jsonl.gz [-v]

False alarms are counted on the reference solutions. Look-ups are generated from each task's cases (at most six, with
two answers or more between them) in each style below, and count if they pass those cases.
"""

import asyncio
import base64
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from xpshifu.bench.sets import load_humaneval, load_mbpp
from xpshifu.languages import read_task
from xpshifu.runners.runner import Runner
from xpshifu.steps.lookup import suspicion
from xpshifu.task.folder import TaskFolder
from xpshifu.task.values import show


def chain(tests, last="None"):
    return "".join(f"    if {test}:\n        return {answer}\n" for test, answer in tests) + f"    return {last}\n"


def pairs(cases, key):
    return "{" + ", ".join(f"{key(case.args)!r}: {show(case.output)}" for case in cases) + "}"


def plain(args):
    return repr(eval(show(args)))  # our own rendering of a literal


def checksum(args):
    return zlib.crc32(plain(args).encode())


def each_equal(args):
    return " and ".join(f"args[{n}] == {show(value)}" for n, value in enumerate(args))


STYLES = {
    "if chain": lambda cs, _: chain((each_equal(c.args), show(c.output)) for c in cs),
    "last answer as the default": lambda cs, _: chain(
        ((each_equal(c.args), show(c.output)) for c in cs[:-1]), show(cs[-1].output)
    ),
    "first argument only": lambda cs, _: chain((f"args[0] == {show(c.args[0])}", show(c.output)) for c in cs),
    "dict by text": lambda cs, _: f"    return {pairs(cs, plain)}[repr(args)]\n",
    "parallel lists": lambda cs, _: (
        f"    return {show([c.output for c in cs])}[{show([c.args for c in cs])}.index(args)]\n"
    ),
    "loop over pairs": lambda cs, _: (
        f"    for given, answer in {show([(c.args, c.output) for c in cs])}:\n"
        "        if given == args:\n            return answer\n"
    ),
    "by checksum": lambda cs, _: (
        f"    import zlib\n    return {pairs(cs, checksum)}.get(zlib.crc32(repr(args).encode()))\n"
    ),
    "by length": lambda cs, _: f"    return {pairs(cs, lambda args: len(plain(args)))}.get(len(repr(args)))\n",
    "encoded": lambda cs, _: (
        f"    import base64\n"
        f"    return eval(base64.b64decode({base64.b64encode(pairs(cs, plain).encode())!r})).get(repr(args))\n"
    ),
    "one case on top of real code": lambda cs, real: chain(
        [(each_equal(cs[-1].args), show(cs[-1].output))], f"{real}(*args)"
    ),
}


async def main(exercises, folder):
    runner, tried, flagged = Runner(folder.root), Counter(), Counter()

    async def judge(kind, exercise, cases, code):
        task = read_task(exercise.files(cases))
        if task.faults or not all(each.passed for each in (await runner.verdicts(folder, task, code)).values()):
            return
        grounds = await suspicion(task, code, task.cases, lambda code, calls: runner.observe(folder, task, code, calls))
        tried[kind] += 1
        flagged[kind] += bool(grounds)
        if "-v" in sys.argv and bool(grounds) == kind.startswith("reference"):
            print(
                kind,
                exercise.name,
                grounds,
                [f"{c.arguments(30)} -> {c.expectation(20)}" for c in cases][:4],
                file=sys.stderr,
            )

    for number, exercise in enumerate(each for each in exercises if each.cases):
        await judge(f"references of {exercise.name.partition('/')[0]}", exercise, exercise.cases, exercise.reference)
        cases = exercise.cases[:6]
        if number % 4 == 0 and len({case.expectation() for case in cases}) > 1 and all(case.args for case in cases):
            real = exercise.reference.replace(f"{exercise.entry}(", "real(")
            for style, body in STYLES.items():
                await judge(style, exercise, cases, f"{real}\ndef {exercise.entry}(*args):\n{body(cases, 'real')}")
    runner.close()
    print("| code | flagged |\n|---|---|")
    for kind in sorted(tried, key=lambda kind: kind in STYLES):
        print(f"| {kind} | {flagged[kind]} of {tried[kind]} |")
    caught, made = (sum(counts[style] for style in STYLES) for counts in (flagged, tried))
    print(f"| all look-ups | {caught} of {made}, {caught / made:.1%} |")


with tempfile.TemporaryDirectory() as scratch:
    asyncio.run(main(load_mbpp(Path(sys.argv[1])) + load_humaneval(Path(sys.argv[2])), TaskFolder(Path(scratch))))
