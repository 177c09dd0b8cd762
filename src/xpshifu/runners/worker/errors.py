"""An exception as data, with only the user's own frames."""

from __future__ import annotations

import errno
import linecache
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .overlay import Overlay


_DENIALS = (errno.EACCES, errno.EPERM, errno.EXDEV, errno.EFBIG)


def raised(error: BaseException, overlay: Overlay, origin: str = "") -> dict[str, Any]:
    frames = []
    traceback = error.__traceback__
    while traceback:
        frames.append((traceback.tb_frame, traceback.tb_lineno))
        traceback = traceback.tb_next
    try:
        message = str(error)[:10_000]
    except Exception:
        message = ""
    kinds = type(error).__mro__[:-1]
    types = [kind.__name__ for kind in kinds] + [f"{kind.__module__}.{kind.__qualname__}" for kind in kinds]
    types += [f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in kinds]  # as a package exports it
    in_the_call = isinstance(error, TypeError) and all(is_ours(frame) for frame, _ in frames) and "argument" in message
    origin = _origin(error) or origin or ("call" if in_the_call else "")
    return {"raised": {"types": types, "message": message, "origin": origin}, "traceback": listed(frames, overlay)}


def is_ours(frame: FrameType) -> bool:
    return os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__)


def stack(frame: FrameType | None) -> list[tuple[FrameType, int]]:
    frames = []
    while frame:
        frames.append((frame, frame.f_lineno))
        frame = frame.f_back
    return frames[::-1]


def listed(frames: list[tuple[FrameType, int]], overlay: Overlay) -> str:
    places = [(frame.f_code.co_filename, line or 1, frame.f_code.co_name) for frame, line in frames]
    rows = []
    for path, line, name in list(dict.fromkeys(place for place in places if overlay.owns(place[0])))[-6:]:
        source = (
            overlay.code.split("\n")[line - 1 : line] if path == overlay.target else [linecache.getline(path, line)]
        )
        shown = os.path.relpath(path, os.path.dirname(overlay.target))
        rows.append(f"{shown}:{line} in {name}\n  {''.join(source).strip()[:200]}")
    return "\n".join(rows)


def _origin(error: BaseException) -> str:
    """Whether the sandbox, and not the function's own logic, is behind the error or any that led to it."""
    if isinstance(error, (SystemExit, KeyboardInterrupt)):
        return "exit"
    link: BaseException | None = error
    for _ in range(20):
        if isinstance(link, (MemoryError, RecursionError)):
            return "limit"
        if isinstance(link, OSError) and (link.errno in _DENIALS or type(link).__name__ == "gaierror"):
            return "sandbox"
        link = link and (link.__cause__ or link.__context__)
    return ""
