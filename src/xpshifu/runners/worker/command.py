"""An attempt that is another program: Node, or a project's own tests. This process waits, and says how it ended."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEPT = 2 * 2**20  # bytes of output, from each end
_CHANNEL = 3


def run(command: dict[str, Any], channel: int, output: int) -> dict[str, Any]:
    pid = os.fork()
    if not pid:
        try:
            os.dup2(output, 1)
            os.dup2(output, 2)
            if command["talks"]:
                os.set_inheritable(os.dup2(channel, _CHANNEL), True)
            os.closerange(_CHANNEL + command["talks"], 256)
            for ignored in (_signal.SIGPIPE, _signal.SIGXFSZ):
                _signal.signal(ignored, _signal.SIG_DFL)
            os.chdir(command["folder"] or ".")
            os.execve(command["words"][0], command["words"], {**os.environ, **command["environment"]})
        except OSError as error:
            os.write(2, f"cannot start {command['words'][0]}: {error.strerror}".encode())
        finally:
            os._exit(127)
    status = os.waitpid(pid, 0)[1]
    size = os.lseek(output, 0, os.SEEK_END)
    ends = (
        [os.pread(output, size, 0)] if size <= 2 * _KEPT else [os.pread(output, _KEPT, at) for at in (0, size - _KEPT)]
    )
    return {"status": status, "printed": "\n…\n".join(end.decode(errors="replace") for end in ends), "last": True}
