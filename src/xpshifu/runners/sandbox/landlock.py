"""Linux: Landlock for files and signals, with a seccomp filter for what Landlock does not cover."""

import ctypes
import os
import socket
import stat
import struct
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from xpshifu.runners.sandbox import Launch, Narrowing, seccomp, unavailable
from xpshifu.runners.sandbox.reach import DEVICES, Reach

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_NO_NEW_PRIVILEGES, _SET_SECCOMP = 38, 22
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES, _TRUNCATE, _IOCTL_DEV = 1 << 6 | 1 << 11, 1 << 14, 1 << 15
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # and 16 from version 5
_SCOPES_FROM = 6
_NEW_LISTENER = 8


def _handed(ours: socket.socket, theirs: socket.socket) -> int | None:
    theirs.close()
    with ours:
        return next(iter(socket.recv_fds(ours, 1, 1, socket.MSG_CMSG_CLOEXEC)[1]), None)


class Landlock:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self.version: int = self._libc.syscall(_CREATE_RULESET, None, 0, 1)
        if self.version < 1:
            raise unavailable("this kernel has no Landlock, which needs Linux 5.13 and `landlock` in its `lsm=` list")
        if not seccomp.knows_this_machine():
            raise unavailable("the system call filter is written for 64-bit x86 and Arm only")
        self.description = f"Landlock version {self.version} and seccomp"

    def launch(self, reach: Reach, scratch: Path, *, builds: bool) -> Launch:
        ruleset = self._ruleset(reach.for_the_worker(), reach, scratch)
        network = reach.granted.network
        code = seccomp.for_the_worker(files_can_be_truncated=self.version < 3, hands_over=builds, network=network)
        buffer = ctypes.create_string_buffer(code)
        program = (ctypes.c_size_t * 2)(len(code) // 8, ctypes.addressof(buffer))
        no_capabilities = struct.pack("Ii", 0x20080522, 0), bytes(24)
        prctl, syscall, capset = self._libc.prctl, self._libc.syscall, self._libc.capset
        pair = socket.socketpair() if builds else None
        set_filter = seccomp.number_of("seccomp")

        def confine(_keep: object = buffer) -> None:
            # Between fork and exec, so it only makes calls that were prepared above.
            if prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0) or capset(*no_capabilities) or syscall(_RESTRICT_SELF, ruleset, 0):
                raise OSError
            # There is no listener to be had where one watches us already.
            if pair and (listener := syscall(set_filter, 1, _NEW_LISTENER, program)) >= 0:
                socket.send_fds(pair[1], [b"."], [listener])
            elif prctl(_SET_SECCOMP, 2, program, 0, 0):
                raise OSError

        return Launch(before_exec=confine, descriptors=[ruleset], listener=pair and partial(_handed, *pair))

    def narrowing(self, reach: Reach, scratch: Path) -> Narrowing:
        ruleset = self._ruleset(reach.for_an_attempt(), reach, scratch)
        return Narrowing(ruleset, seccomp.for_an_attempt(signals_can_leave=self.version < _SCOPES_FROM))

    def _ruleset(self, readable: Iterable[str], reach: Reach, scratch: Path) -> int:
        handled = (1 << _RIGHTS_BY_VERSION.get(self.version, 16)) - 1
        settings = struct.pack("QQQ", handled, 0, 3 if self.version >= _SCOPES_FROM else 0)
        ruleset: int = self._libc.syscall(_CREATE_RULESET, settings, len(settings), 0)
        if ruleset < 0:
            raise unavailable(f"Landlock refused a rule set ({os.strerror(ctypes.get_errno())})")
        rules = [
            *((path, _READ) for path in readable),
            *((path, _READ_DIR) for path in (reach.root, *reach.toolchain)),  # imports list the folders on their way
            *((path, _READ_FILE | _WRITE_FILE | _TRUNCATE) for path in DEVICES),
            *((path, handled & ~_MAKE_DEVICES) for path in (str(scratch), *reach.granted.write)),
        ]
        for path, rights in rules:
            with suppress(OSError):  # it has just gone, and so grants nothing
                descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
                allowed = rights & handled & (-1 if stat.S_ISDIR(os.fstat(descriptor).st_mode) else _ON_FILES)
                self._libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
                os.close(descriptor)
        return ruleset
