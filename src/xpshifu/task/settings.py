"""xpshifu.yaml: which function of which file, and where its cases are."""

import posixpath
import re
from functools import lru_cache
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from xpshifu.files import yaml_nodes
from xpshifu.files.problem import Problem

SETTINGS = "xpshifu.yaml"
VERSION = 1
# What a folder with only these two in it is taken to say.
IMPLIED_TARGET, IMPLIED_CASES = "index.js", "test/cases"
IMPLIED = f"target: {IMPLIED_TARGET}\nentry: default\ncases: {IMPLIED_CASES}\n"
_NAME = re.compile(r"\s*(?:(?:export|async|def|class|static|function\*?)\s+\*?)*([^\s(\[<:]*)")


class Settings(Struct, frozen=True):
    target: str
    entry: str = ""
    context: tuple[str, ...] = ()
    like: tuple[str, ...] = ()  # once parsed, these are in `context` too
    cases: str = "cases.yaml"
    check: str | None = None
    timeout: Annotated[float, Meta(gt=0, le=600)] = 2
    check_timeout: Annotated[float, Meta(gt=0, le=3600)] = 120
    python: str | None = None
    allow_lookup: bool = False
    version: Annotated[int, Meta(ge=1)] = VERSION

    @property
    def name(self) -> str:
        """The entry without its parameters."""
        return _NAME.match(self.entry)[1]  # type: ignore[index]

    @property
    def cases_in_pairs(self) -> bool:
        return not self.cases.lower().endswith((".yaml", ".yml", ".json"))


@lru_cache(maxsize=64)
def parse_settings(source: str) -> Settings:
    root = yaml_nodes.parse(source, SETTINGS)
    if isinstance(root.value, dict):
        version = root.value.get("version")
        if isinstance(version, int) and version > VERSION:
            message = f"this task has format version {version}, and this xpshifu reads {VERSION}. Upgrade xpshifu"
            raise Problem(message, SETTINGS, root.line_of("version"))
        root.value |= {key: [path] for key in ("context", "like") if isinstance(path := root.value.get(key), str)}
    settings = yaml_nodes.convert(root, Settings, SETTINGS)
    if settings.check is not None and (not settings.check.strip() or "\0" in settings.check):
        raise Problem("check must be a command, such as pytest -q", SETTINGS, root.line_of("check"))
    if not (settings.entry.strip() or settings.check):
        message = "name the function or class with `entry`, or give a `check` command for the whole target"
        raise Problem(message, SETTINGS, root.line_of("entry"))
    return msgspec.structs.replace(
        settings,
        entry=settings.entry.strip(),
        check=settings.check and settings.check.strip(),
        target=_path(settings.target),
        cases=_path(settings.cases),
        context=tuple(dict.fromkeys(map(_path, (*settings.context, *settings.like)))),
        like=tuple(map(_path, settings.like)),
    )


def line_of(source: str, key: str) -> int:
    return yaml_nodes.parse(source, SETTINGS).line_of(key)


def _path(written: str) -> str:
    return posixpath.normpath(written.strip().replace("\\", "/"))
