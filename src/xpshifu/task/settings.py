"""xpshifu.yaml: which function of which file, and where its cases are."""

import posixpath
from functools import lru_cache
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from xpshifu.files import yaml_nodes
from xpshifu.files.problem import Problem

SETTINGS = "xpshifu.yaml"
VERSION = 1


class Settings(Struct, frozen=True):
    target: str
    entry: str
    context: tuple[str, ...] = ()
    cases: str = "cases.yaml"
    check: str | None = None
    timeout: Annotated[float, Meta(gt=0, le=600)] = 2
    allow_lookup: bool = False
    version: Annotated[int, Meta(ge=1)] = VERSION

    @property
    def name(self) -> str:
        """The entry without its parameters."""
        return self.entry.partition("(")[0].split()[-1] if self.entry.partition("(")[0].strip() else ""

    @property
    def cases_in_pairs(self) -> bool:
        return not self.cases.lower().endswith((".yaml", ".yml", ".json"))


@lru_cache(maxsize=64)
def parse_settings(source: str) -> Settings:
    settings = read_settings(source)
    if settings.check is not None:
        message = "this version cannot run `check`, and will not call the code green without it. Remove the line"
        raise Problem(message, SETTINGS, line_of(source, "check"))
    return settings


def read_settings(source: str) -> Settings:
    root = yaml_nodes.parse(source, SETTINGS)
    if isinstance(root.value, dict):
        version = root.value.get("version")
        if isinstance(version, int) and version > VERSION:
            message = f"this task has format version {version}, and this xpshifu reads {VERSION}. Upgrade xpshifu"
            raise Problem(message, SETTINGS, root.line_of("version"))
        if isinstance(root.value.get("context"), str):
            root.value["context"] = [root.value["context"]]
    settings = yaml_nodes.convert(root, Settings, SETTINGS)
    return msgspec.structs.replace(
        settings,
        target=_path(settings.target),
        cases=_path(settings.cases),
        context=tuple(map(_path, settings.context)),
    )


def line_of(source: str, key: str) -> int:
    return yaml_nodes.parse(source, SETTINGS).line_of(key)


def _path(written: str) -> str:
    return posixpath.normpath(written.strip().replace("\\", "/"))
