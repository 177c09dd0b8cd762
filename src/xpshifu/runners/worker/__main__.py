"""The warm process. It never sees an attempt: it only forks one off for each channel that it is handed."""

from __future__ import annotations

import _socket
import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    # Imported under a name of its own, since the project's interpreter need not have xpshifu.
    package = type(sys)("_xpshifu_worker")
    package.__path__ = [os.path.dirname(__file__)]
    sys.modules[package.__name__] = package
    attempt = __import__("_xpshifu_worker.attempt").attempt

    control = _socket.socket(fileno=int(sys.argv[1]))
    scratch = os.getcwd()
    attempts: set[int] = set()
    compile("", "", "exec")  # the compiler sets itself up on first use
    gc.freeze()  # a collection in a fork would copy every page that it touched
    try:
        while True:
            data, handed, _, _ = control.recvmsg(65536, _socket.CMSG_SPACE(8))
            if not data:
                return
            words = data.decode().split()
            for over in attempts.intersection(int(word) for word in words if word.isdigit()):
                _end(over)
                attempts.remove(over)
            channel, *ruleset = memoryview(handed[0][2]).cast("i")
            _preload([word for word in words[1:] if not word.isdigit()])
            pid = os.fork()
            if not pid:
                try:
                    control.close()
                    attempt.main(channel, ruleset[0] if ruleset else None)
                finally:
                    os._exit(1)
            attempts.add(pid)
            for descriptor in (channel, *ruleset):
                os.close(descriptor)
    finally:  # the app is gone, perhaps killed, so nobody else will tidy up
        for pid in attempts:
            _end(pid)
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)


def _preload(modules: list[str]) -> None:
    """Installed packages are imported here once, and not again for each attempt."""
    for name in modules:
        with suppress(BaseException):  # the attempt's own import will report it
            __import__(name)
    # A package may have imported one of the project's modules, which must never be warm.
    for name, module in list(sys.modules.items()) if modules else ():
        path = str(object.__getattribute__(module, "__dict__").get("__file__")) if type(module) is type(sys) else ""
        if (
            path.startswith(sys.argv[2] + os.sep)
            and "site-packages" not in path
            and "_xpshifu" not in name != "__main__"
        ):
            del sys.modules[name]
    gc.freeze()


def _end(pid: int) -> None:
    for kill in (os.kill, os.killpg):  # it may not have made its group yet
        with suppress(OSError):
            kill(pid, 9)
    os.waitpid(pid, 0)


if __name__ == "__main__":
    main()
