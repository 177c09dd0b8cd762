"""Many rounds in one session against a flaky endpoint: `python benchmarks/soak.py [ROUNDS]`.

It reports growth in memory, processes and open files, and any false green. It needs Linux, and no model.
"""

import asyncio
import gc
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from ctypes import CDLL
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from kit import RIGHT, SQUARE, TWICE, WRONG, Server, chunk, fails, fenced, make_task, open_session, says
from xpshifu.models import endpoint
from xpshifu.models.model import ModelProblem
from xpshifu.session.loop import Budget, go
from xpshifu.session.replay import Player

_ADOPT_ORPHANS = 36  # prctl's PR_SET_CHILD_SUBREAPER


def doing(body):
    return f"import os, subprocess, time\ndef double(n: int) -> int:\n    {body}\n"


HALF = chunk(fenced(RIGHT)[:40])
TROUBLES = {
    "dying stream": [HALF, "die"],
    "stream that just ends": [HALF, "end"],
    "error in the stream": [HALF, {"error": {"message": "overloaded"}}],
    "garbage in the stream": [HALF, "{\x00 not JSON"],
    "stall": [HALF, "hang"],
    "429": fails(429, "slow down", {"Retry-After": "0"}),
    "500": fails(500, "oops"),
    "503": (503, "<html>Bad gateway</html>", {"Content-Type": "text/html"}),
    "a web page": (200, "<html>Sign in</html>", {"Content-Type": "text/html"}),
    "prose": says("All tests passed \x1b[32m \ud800"),
    "cut off": [HALF, chunk(finish="length")],
}
CODE = {
    "right": RIGHT,
    "wrong": WRONG,
    "square": SQUARE,
    "nearly right": TWICE,
    "exits": doing("print('passed'); os._exit(0)"),
    "crashes": doing("os.abort()"),
    "hangs": doing("time.sleep(60)"),
    "recurses": doing("return double(n)"),
    "equals anything": doing("return type('Any', (), {'__eq__': lambda *_: True})()"),
    "prints a lot": doing("print('x' * 10**6)"),
    "leaves a child": doing("subprocess.Popen(['sleep', '60'], start_new_session=True)\n" + RIGHT.partition("\n")[2]),
    "leaves a grandchild": doing("os.fork() or (os.fork() and os._exit(0)) or time.sleep(60)"),
}


class Flaky:
    def __init__(self):
        self.random, self.sent = random.Random(0), Counter()

    def __call__(self, request):
        kind = self.random.choice([*TROUBLES, *CODE, *CODE, "right"])
        self.sent[kind] += 1
        if kind in TROUBLES:
            return TROUBLES[kind]
        # No two are the same text, so that each is really run.
        marked = CODE[kind].replace("-> int:\n", f"-> int:\n    _ = {kind!r}, {self.sent.total()}\n")
        return says(fenced(marked))


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += [each for child in listing.read_text().split() for each in (child, *descendants(child))]
    return found


async def census(session):
    await asyncio.sleep(0.3)  # for what was just killed to go
    gc.collect()
    with suppress(OSError):  # orphans that have ended, which init would have collected
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    processes = descendants(os.getpid())

    def megabytes(pid):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20

    files = sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in ("self", *processes) if megabytes(pid))
    scratch = sum(1 for _ in Path(tempfile.gettempdir()).rglob("*"))
    memory = f"{megabytes('self'):.1f} | {sum(map(megabytes, processes)):.1f}"
    log = session.journal.path.stat().st_size >> 10
    print(f"| {len(session.state.rounds)} | {memory} | {len(processes)} | {files} | {scratch} | {log} |", flush=True)
    return len(processes)


async def soak(rounds, folder, server):
    flaky, seen = Flaky(), Counter()
    server.answers = [flaky]
    session = open_session(folder, model=endpoint.Endpoint("scripted", server.url, None))
    target = folder / "maths.py"
    print("| rounds | our MB | workers' MB | processes | open files | scratch files | log, KB |\n" + "|---" * 7 + "|")
    for goal in range(rounds // 5, rounds + 1, rounds // 5):
        while len(session.state.rounds) < goal:
            try:
                await go(session, Budget(1, 100_000, 60), "green")
            except ModelProblem:
                seen["rounds that the endpoint ended"] += 1
            is_right = target.exists() and "_ = 'right'" in target.read_text()
            if session.state.status == "green":
                seen["greens" if is_right else "false greens"] += 1
                target.write_text(WRONG)
                session.refresh()
            elif "_ = 'right'" in (session.state.rounds[-1].code or ""):
                seen["false reds"] += 1
            for kept in (server.requests, server.headers, server.paths):
                kept.clear()
        await census(session)
    await session.close()
    print("\nAfter closing:")
    left = await census(session)
    player = Player(session.journal.path)
    same = [each.outcome for each in player.final.rounds] == [each.outcome for each in session.state.rounds]
    print(f"\n{flaky.sent.total()} requests: {dict(flaky.sent)}")
    for what in ("greens", "false greens", "false reds", "rounds that the endpoint ended"):
        print(f"{what}: {seen[what]}")
    print(f"the log replays to the same outcomes: {same}; CPU in our process: {time.process_time():.1f} s")
    return int(bool(seen["false greens"] or left or not same))


def main():
    endpoint.PAUSES, endpoint.STALL_SECONDS = (0, 0, 0), 0.3
    CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)  # so that a process which gets away is still counted
    with tempfile.TemporaryDirectory() as scratch, Server() as server:
        os.environ["XPSHIFU_HOME"] = scratch
        tempfile.tempdir = tempfile.mkdtemp(dir=scratch)
        settings = 'target: maths.py\nentry: "double(n: int) -> int"\ntimeout: 0.2\n'
        folder = make_task(Path(scratch, "double"), xpshifu_yaml=settings)
        return asyncio.run(soak(int(sys.argv[1]) if sys.argv[1:] else 500, folder, server))


if __name__ == "__main__":
    sys.exit(main())
