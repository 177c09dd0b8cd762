"""The one place where a file becomes text and text becomes a file."""

import ast
import glob
import os
import re
import stat
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from xpshifu.files.problem import Problem, os_problems

MAX_BYTES = 16 * 2**20
_BOM = "\ufeff"
_OTHER_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]


class Changed(Problem):
    """Someone saved the file after we read it, so our write did not happen."""


class TextFile(Struct, frozen=True):
    """A file's text, with plain newlines and a final one, and how to write it back as it was."""

    text: str
    encoding: str = "utf-8"
    bom: str = ""
    newline: str = "\n"
    ends_in_newline: bool = True

    def encode(self, text: str) -> bytes:
        if not self.ends_in_newline and not text.endswith("\n\n"):
            text = text.removesuffix("\n")
        return (self.bom + text.replace("\n", self.newline)).encode(self.encoding)


def read(path: Path) -> str | None:
    """The file's text, or None when there is no such file."""
    data = _read_bytes(path)
    return None if data is None else _decode(data, path).text


def write(path: Path, text: str | None, *, replacing: str | None, mode: int = 0o666) -> None:
    """Replace the file whole or not at all (None deletes it), and only if it still holds `replacing`."""
    path = Path(os.path.realpath(path))
    data = _read_bytes(path)
    old = None if data is None else _decode(data, path)
    if (old.text if old else None) != replacing:
        raise _changed(path)
    if text == replacing:
        return
    staged = path.with_name(f".{path.name}.{os.getpid()}.xpshifu")
    with os_problems("write the file", path):
        if old and not os.access(path, os.W_OK):
            raise Problem("the file is read-only. Make it writable and try again", str(path))
        try:
            if text is None:
                _remove(path, staged, data)
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            _stage(staged, _encode(old, text, path), mode)
            if data is None:
                _create(path, staged)
            else:
                os.chmod(staged, stat.S_IMODE(path.stat().st_mode))
                _replace(path, staged, data)
        finally:
            with suppress(OSError):
                staged.unlink()


def encoded(path: Path, text: str) -> bytes:
    """The bytes that the file would hold with this text."""
    data = _read_bytes(path)
    return _encode(None if data is None else _decode(data, path), text, path)


def write_all(writes: Sequence[tuple[Path, str | None, str | None]]) -> None:
    """Each is a path, its new text and its old one. If one fails, those before it are put back."""
    for done, (path, text, replacing) in enumerate(writes):
        try:
            write(path, text, replacing=replacing)
        except Problem:
            for written, new, old in writes[:done]:
                with suppress(Problem):
                    write(written, old, replacing=new)
            raise


def sweep(path: Path) -> None:
    """Remove what a write of this file left beside it when its process was killed."""
    for staged in path.parent.glob(f".{glob.escape(path.name)}.*.xpshifu"):
        with suppress(OSError, ValueError, OverflowError):
            try:
                os.kill(int(staged.suffixes[-2][1:]), 0)
            except ProcessLookupError:
                staged.unlink()


def lines(text: str) -> list[str]:
    """Split at newlines only, keeping them. `str.splitlines` also splits at form feeds and more."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def ended(text: str) -> str:
    """Text as `read` gives it: with a final newline, unless it is empty."""
    return text if not text or text.endswith("\n") else text + "\n"


def _read_bytes(path: Path) -> bytes | None:
    with os_problems("read the file", path):
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise Problem("this is not a plain file", str(path))
            if status.st_size > MAX_BYTES:
                raise Problem(f"the file is larger than the limit of {MAX_BYTES >> 20} MB", str(path))
            return path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None


def _decode(data: bytes, path: Path) -> TextFile:
    encoding = _python_encoding(data, path) if path.suffix == ".py" else _encoding(data)
    if encoding is None:
        raise Problem("cannot tell the file's encoding. Save it as UTF-8", str(path))
    if encoding in ("utf_16", "utf_32"):  # named by its byte order, so that it is written back in the same
        encoding += "_le" if data.startswith(b"\xff") else "_be"
    try:
        text = data.decode(encoding)
    except (ValueError, LookupError) as error:
        raise Problem(f"the file is not in {encoding}, as it says it is. Save it as UTF-8", str(path)) from error
    bom = _BOM if text.startswith(_BOM) else ""
    text = text.removeprefix(bom)
    # A file with mixed line ends is left as it is, so that writing it back changes none of them.
    newline = "\n"
    if "\r" in text and text.count("\n") in (0, text.count("\r\n")):
        newline = "\r\n" if "\n" in text else "\r"
        text = text.replace(newline, "\n")
    return TextFile(ended(text), encoding, bom, newline, ended(text) == text)


def _encoding(data: bytes) -> str | None:
    with suppress(UnicodeDecodeError):
        if "\0" not in data.decode():
            return "utf-8"  # nearly every file, so the detector's import stays out of the launch
    from charset_normalizer import from_bytes

    found = list(from_bytes(data, cp_isolation=_OTHER_ENCODINGS, preemptive_behaviour=False))
    best = [each.encoding for each in found if each.chaos == found[0].chaos]
    if {"gb18030", "cp1252"} <= set(best):
        # Everyday Chinese keeps to GB2312, which Western text all but never fits.
        return "gb18030" if "\ufffd" not in data.decode("gb2312", "replace") else None
    return best[0] if best else None


def _python_encoding(data: bytes, path: Path) -> str | None:
    """What we run must be what Python will read from the file."""
    if declared := re.match(rb"(?:[ \t]*(?:#.*)?\r?\n)??[ \t]*#.*?coding[:=][ \t]*([-\w.]+)", data):
        return declared[1].decode()
    if (encoding := _encoding(data)) != "utf-8":
        try:  # some versions of Python let other bytes pass in comments
            with warnings.catch_warnings(action="ignore"):
                ast.parse(data)
        except (SyntaxError, ValueError) as error:
            way_out = "Save it as UTF-8, or name its encoding in a first line such as `# coding: gbk`"
            raise Problem(f"Python cannot read the file in its encoding. {way_out}", str(path)) from error
    return encoding


def _encode(old: TextFile | None, text: str, path: Path) -> bytes:
    try:
        return (old or TextFile("")).encode(text)
    except UnicodeEncodeError as error:
        letter = error.object[error.start]
        raise Problem(
            f"the file's encoding, {error.encoding}, cannot hold {letter!r}. Change it to UTF-8", str(path)
        ) from error


def _stage(staged: Path, data: bytes, mode: int) -> None:
    staged.unlink(missing_ok=True)
    with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _create(path: Path, staged: Path) -> None:
    if not _rename(staged, path, exchange=False):
        if path.exists():
            raise _changed(path)
        staged.replace(path)


def _replace(path: Path, staged: Path, expected: bytes) -> None:
    # Swapping lets us look at what we displaced, so a save in the last instant is put back, not lost.
    if _rename(staged, path, exchange=True):
        if staged.read_bytes() != expected:
            staged.replace(path)
            raise _changed(path)
    elif _read_bytes(path) == expected:
        staged.replace(path)
    else:
        raise _changed(path)


def _remove(path: Path, staged: Path, expected: bytes | None) -> None:
    path.replace(staged)
    if staged.read_bytes() != expected:
        staged.replace(path)
        raise _changed(path)


def _rename(source: Path, destination: Path, *, exchange: bool) -> bool:
    """Swap two files, or rename without replacing. False where the system or the disk cannot."""
    import ctypes

    renameat2 = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    at_cwd, no_replace, swap = -100, 1, 2
    flag = swap if exchange else no_replace
    return renameat2 is not None and not renameat2(at_cwd, bytes(source), at_cwd, bytes(destination), flag)


def _changed(path: Path) -> Changed:
    return Changed("the file was saved by someone else just now, so it was left alone. Try again", str(path))
