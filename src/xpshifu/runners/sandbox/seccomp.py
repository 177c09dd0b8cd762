"""The system call filter: no sockets, no changes to files' metadata, no reach into other processes."""

import errno
import os
import struct
from collections.abc import Iterable

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
# Each call's number on x86-64 and on Arm, which lacks the oldest.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "seccomp": (317, 277),
    "socket": (41, 198), "socketpair": (53, 199), "connect": (42, 203), "bind": (49, 200),
    "io_uring_setup": (425, 425),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271), "pidfd_getfd": (438, 438),
    "setpriority": (141, 140), "ioprio_set": (251, 30),
    "sched_setparam": (142, 118), "sched_setscheduler": (144, 119), "sched_setattr": (314, 274),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "mq_open": (240, 180), "mq_unlink": (241, 181),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "bpf": (321, 280), "perf_event_open": (298, 241), "userfaultfd": (323, 282), "syslog": (103, 116),
    "unshare": (272, 97), "setns": (308, 268),
    "prlimit64": (302, 261), "sched_setaffinity": (203, 122), "ioctl": (16, 29), "fcntl": (72, 25),
    "fallocate": (285, 47), "truncate": (76, 45), "open": (2, None), "openat": (257, 56), "openat2": (437, 437),
    "setsid": (112, 157), "setpgid": (109, 154),
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
}  # fmt: skip
_NAMES = list(_NUMBERS)
_DENIED = [name for name in _NAMES[1 : _NAMES.index("prlimit64")] if name != "socketpair"]
_HANDED_OVER = ("chmod", "fchmod", "fchmodat", "fchmodat2", "utimensat")
_SIGNALS = _NAMES[_NAMES.index("kill") :]
_INTERNET = [2, 10]  # families; the local ones lead to the desktop and to daemons
_LAST_REVIEWED = 452

_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_ALLOW, _ERRNO, _KILL, _ASK_US = 0x7FFF0000, 0x00050000, 0x80000000, 0x7FC00000
_SET_FILE_FLAGS, _SET_FILE_ATTRIBUTES, _SET_OWNER, _SET_OWNER_EX = 0x40086602, 0x401C5820, 8, 15
Instruction = tuple[int, int, int, int]


def knows_this_machine() -> bool:
    return os.uname().machine in _MACHINES and struct.calcsize("P") == 8


def for_the_worker(*, files_can_be_truncated: bool, hands_over: bool = False, network: bool = False) -> bytes:
    """With `hands_over`, changes of modes and times go to a listener. If there is none, they fail."""
    rules = [
        *(_answer(name, _ASK_US) for name in _HANDED_OVER if hands_over),
        *[_refuse_if("socket", 0, _INTERNET, unless=True), _answer("connect", _ALLOW)] * network,
        *(_refuse(name) for name in _DENIED),
        _refuse("fallocate", errno.EOPNOTSUPP),
        _refuse_if("socketpair", 1, [1, 5], mask=0xF, unless=True),  # a datagram pair can send to any address
        _refuse_if("prlimit64", 0, [0], unless=True),
        _refuse_if("sched_setaffinity", 0, [0], unless=True),
        _refuse_if("ioctl", 1, [_SET_FILE_FLAGS, _SET_FILE_ATTRIBUTES]),
    ]
    if files_can_be_truncated:
        flags = os.O_ACCMODE | os.O_TRUNC
        without_writing = [os.O_RDONLY | os.O_TRUNC, flags]
        rules += [_refuse("truncate"), _refuse("openat2", errno.ENOSYS)]
        rules += [_refuse_if("open", 1, without_writing, flags), _refuse_if("openat", 2, without_writing, flags)]
    return _program(rules)


def for_an_attempt(*, signals_can_leave: bool) -> bytes:
    # These two seem to succeed, and every descendant stays in the one group that we can end.
    rules = [_refuse("setsid", 0), _refuse("setpgid", 0)]
    if signals_can_leave:
        rules += [*map(_refuse, _SIGNALS), _refuse_if("fcntl", 1, [_SET_OWNER, _SET_OWNER_EX])]
    return _program(rules)


def number_of(name: str) -> int | None:
    return _NUMBERS[name][_MACHINES[os.uname().machine][0]]


def name_of(number: int) -> str:
    return next(name for name in _NAMES if number_of(name) == number)


def _refuse(name: str, error: int = errno.EPERM) -> list[Instruction]:
    return _answer(name, _ERRNO | error)


def _answer(name: str, action: int) -> list[Instruction]:
    number = number_of(name)
    return [] if number is None else [(_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, action)]


def _refuse_if(
    name: str, argument: int, values: list[int], mask: int = 0xFFFFFFFF, *, unless: bool = False
) -> list[Instruction]:
    number = number_of(name)
    otherwise, matched = (_ERRNO | errno.EPERM, _ALLOW) if unless else (_ALLOW, _ERRNO | errno.EPERM)
    body = [
        (_LOAD, 0, 0, 16 + 8 * argument),
        (_AND, 0, 0, mask),
        *((_IF_EQUAL, len(values) - index, 0, value) for index, value in enumerate(values)),
        (_RETURN, 0, 0, otherwise),
        (_RETURN, 0, 0, matched),
    ]
    return [] if number is None else [(_IF_EQUAL, 0, len(body), number), *body]


def _program(rules: Iterable[list[Instruction]]) -> bytes:
    instructions = [
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 1, 0, _MACHINES[os.uname().machine][1]),
        (_RETURN, 0, 0, _KILL),  # another architecture's numbers mean other calls
        (_LOAD, 0, 0, 0),
        (_IF_ABOVE, 0, 1, _LAST_REVIEWED),
        (_RETURN, 0, 0, _ERRNO | errno.ENOSYS),
        *(instruction for rule in rules for instruction in rule),
        (_RETURN, 0, 0, _ALLOW),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in instructions)
