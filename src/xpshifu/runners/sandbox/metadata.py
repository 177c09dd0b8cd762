"""Changing modes and times on a check's behalf, in its scratch folder only.

A linker must make its output executable, and Landlock cannot tell that from a change to any other file. So seccomp
hands those calls to us, and we make them ourselves, on a file that we hold open and have looked at.
"""

import ctypes
import errno
import fcntl
import os
import stat
import struct
from contextlib import suppress

from xpshifu.runners.sandbox.seccomp import name_of

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_CURRENT_FOLDER, _NO_FOLLOW, _LONGEST_PATH = -100, 0x100, 4096


def serve(listener: int, scratch: str) -> None:
    """Answer one waiting call."""
    with suppress(OSError):  # its process has ended meanwhile
        fcntl.ioctl(listener, _RECEIVE, request := bytearray(80))
        identity, pid, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", request)
        try:
            _carry_out(name_of(number), arguments, f"/proc/{pid}", scratch)
            failure = 0
        except (OSError, OverflowError) as error:
            failure = getattr(error, "errno", None) or errno.EFAULT
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", identity, 0, -failure, 0))


def _carry_out(call: str, arguments: list[int], process: str, scratch: str) -> None:
    folder, path_at, value, flags = {
        "chmod": (_CURRENT_FOLDER, *arguments[:2], 0),
        "fchmod": (arguments[0], 0, arguments[1], 0),
        "fchmodat": (*arguments[:3], 0),
    }.get(call, arguments[:4])
    with open(f"{process}/mem", "rb", buffering=0) as memory:
        named = os.pread(memory.fileno(), _LONGEST_PATH, path_at).partition(b"\0")[0] if path_at else b""
        times = os.pread(memory.fileno(), 32, value).ljust(32) if call == "utimensat" and value else None
    folder = ctypes.c_int(folder).value
    base = f"{process}/cwd" if folder == _CURRENT_FOLDER else f"{process}/fd/{folder}"
    path = os.path.join(base, os.fsdecode(named).replace("/proc/self/", f"{process}/")) if named else base
    descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW * bool(named and flags & _NO_FOLLOW))
    try:
        held = f"/proc/self/fd/{descriptor}"
        if not os.readlink(held).startswith(f"{scratch}/"):
            raise OSError(errno.EPERM, "outside the scratch folder")
        if call != "utimensat":  # a folder stays open to us, so that it can be removed
            os.chmod(held, value & 0o777 | 0o700 * stat.S_ISDIR(os.fstat(descriptor).st_mode))
        elif ctypes.CDLL(None, use_errno=True).utimensat(_CURRENT_FOLDER, held.encode(), times, 0):
            raise OSError(ctypes.get_errno(), "utimensat")
    finally:
        os.close(descriptor)
