"""A program in a real pseudo-terminal, timed from a key to the bytes that it paints."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

_ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")


class Terminal:
    def __init__(self, command, size=(120, 36), env=None):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor", **(env or {})}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=environment,
            start_new_session=True,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        while self.process.poll() is None:
            self.drain(0.02)
        os.close(self.master)

    def until(self, *patterns, timeout=30):
        """Seconds from the start or the last key until all the patterns have been painted."""
        seen = b""
        while not all(re.search(each.encode(), _ESCAPES.sub(b"", seen)) for each in patterns):
            if not select.select([self.master], [], [], timeout)[0]:
                raise TimeoutError(
                    f"{patterns} never showed in: {_ESCAPES.sub(b'', seen)[-2000:].decode(errors='replace')}"
                )
            seen = seen[-200_000:] + os.read(self.master, 1 << 16)
            arrived = time.perf_counter()
        return arrived - self.started

    def press(self, keys):
        self.started = time.perf_counter()
        os.write(self.master, keys.encode())
        return self

    def settled(self, quiet=0.25):
        """Seconds from the last key to the last byte before the screen stays still."""
        last = self.started
        while select.select([self.master], [], [], quiet)[0]:
            os.read(self.master, 1 << 16)
            last = time.perf_counter()
        return last - self.started

    def drain(self, seconds):
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                try:
                    os.read(self.master, 1 << 16)
                except OSError:
                    return

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024
