"""Mutants against 20 cases, beside mutmut on the same function and cases: python benchmarks/mutation.py PATH_OF_MUTMUT

Both are whole processes from a clean folder. Ours is `xpshifu run --probe --max-calls 0`, which also finds the lines
that no case runs and an input for each survivor; the time for its mutants alone is given too.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from xpshifu.session.loop import Budget, go
from xpshifu.session.session import Session
from xpshifu.steps.probe.mutants import survey
from xpshifu.user.config import Config

CODE = """\
def fare(km, age, hour):
    if km <= 0 or age < 0:
        return -1
    price = 250 + km * 120
    if km > 20:
        price -= (km - 20) * 30
    if hour >= 22 or hour < 6:
        price += price // 4
    if age < 12:
        price //= 2
    elif age >= 65:
        price -= 100
    return min(price, 9000)
"""


def make(folder):
    names = {}
    exec(CODE, names)
    calls = [(n * 7 % 90, n * 13 % 80, n * 5 % 24) for n in range(20)]
    pairs = [(call, names["fare"](*call)) for call in calls]
    (folder / "src").mkdir()
    (folder / "tests").mkdir()
    (folder / "src/fares.py").write_text(CODE)
    (folder / "xpshifu.yaml").write_text("target: src/fares.py\nentry: fare\n")
    (folder / "cases.yaml").write_text(json.dumps([{"input": call, "output": price} for call, price in pairs]))
    (folder / "tests/test_fares.py").write_text(
        f"import pytest\nfrom fares import fare\n\n@pytest.mark.parametrize('call, price', {pairs})\n"
        "def test_fare(call, price):\n    assert fare(*call) == price\n"
    )


def timed(command, counted):
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
        started = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=folder,
            capture_output=True,
            text=True,
            check=True,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""},
        )
        return time.perf_counter() - started, int(re.findall(counted, done.stdout + done.stderr)[-1])


async def alone():
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
        session = Session(Path(folder), Config(), None, log=None)
        await go(session, Budget(0, 0, 60), "run")
        started = time.perf_counter()
        probed, _ = await survey(session)
        seconds = time.perf_counter() - started
        await session.close()
        return seconds, probed.mutants


ours = [sys.executable, "-m", "xpshifu", "run", "--probe", "--max-calls", "0"]
turns = [
    (timed([sys.argv[1], "run"], r"\d+/(\d+)"), timed(ours, r"of (\d+) mutants"), asyncio.run(alone()))
    for _ in range(5)
]
for name, runs in zip(
    ("mutmut run", "xpshifu run --probe", "its mutants alone, as in the app"), zip(*turns, strict=True), strict=True
):
    print(f"| {name} | {runs[0][1]} mutants | {median(seconds for seconds, _ in runs):.2f} s |")
