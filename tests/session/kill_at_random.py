"""Kills a run of three rounds with SIGKILL at seeded moments, and checks what is left each time.

A moment is a call into the operating system, since only those change what is on disk.
"""

import asyncio
import os
import random
import signal
import sys
from pathlib import Path

from kit import RIGHT, SQUARE, TWICE, WRONG, make_task, open_session, to_green
from xpshifu.languages.reply import attempt_from
from xpshifu.session import changes

VERSIONS = [WRONG, SQUARE, TWICE, RIGHT]
WRITES = {"pwrite", "fsync", "write", "flush", "open", "mkdir", "chmod", "replace", "unlink", "ftruncate"}


async def run(folder, moment, report):
    def count(frame, event, function):
        nonlocal moment
        writer = frame.f_code.co_filename.endswith(("files/text.py", "journal/log.py", "session/logs.py", "pathlib.py"))
        if event in ("c_call", "c_return") and writer and function.__name__ in WRITES:
            os.write(report, b".")
            moment -= 1
            if not moment:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(count)
    session = open_session(folder, *VERSIONS[1:])
    session.listeners.append(lambda event: type(event).__name__ == "Written" and os.write(report, b"K"))
    await to_green(session)


def killed_run(folder, moment):
    make_task(folder, maths_py=WRONG)
    heard, report = os.pipe()
    if not (pid := os.fork()):
        asyncio.run(run(folder, moment, report))
        os._exit(0)
    os.close(report)
    with open(heard, "rb") as pipe:
        return pipe.read(), os.waitpid(pid, 0)[1]


async def verify(folder, finished):
    code = folder / "maths.py"
    written = VERSIONS.index(code.read_text())
    session = open_session(folder)
    kept = [each for each in session.state.rounds if each.outcome == "kept"]
    assert session.damage is None
    assert finished <= written == len(kept)
    for version in reversed(VERSIONS[:written]):
        while code.read_text() != version:
            session.change(changes.undo)
    await session.close()
    assert not [path for path in folder.iterdir() if path.name.startswith(".maths")]


def main(root, seed, times):
    from kit import task_of

    attempt_from(RIGHT, task_of(), WRONG)  # imports what each fork would
    whole, status = killed_run(root / "whole", -1)
    assert (whole.count(b"K"), status) == (3, 0)
    chance = random.Random(seed)
    for number in range(times):
        heard, status = killed_run(root / str(number), chance.randint(1, whole.count(b".")))
        assert status == signal.SIGKILL
        asyncio.run(verify(root / str(number), heard.count(b"K")))
    print(times, "killed and checked")


main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
