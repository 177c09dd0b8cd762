"""A live task, made in a new folder from a moment in a log. The log chooses no path outside that folder."""

import os
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import asdict

from xpshifu.files.problem import Problem
from xpshifu.state.records import Snapshot
from xpshifu.steps.templates import built_in, template_path
from xpshifu.task.case_pairs import INPUT, OUTPUT
from xpshifu.task.create import create_task
from xpshifu.task.settings import SETTINGS, parse_settings
from xpshifu.task.task import SPEC, settings_text
from xpshifu.task.values import to_yaml


class Revival(Struct, frozen=True):
    files: dict[str, str]
    command: str | None  # the task's `check`, which the Shifu must see first

    def create(self, folder: Path) -> None:
        if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
            raise Problem("that is there already. Name a new folder", str(folder))
        create_task(folder, self.files)


def revival(snapshot: Snapshot) -> Revival:
    old = snapshot.files
    settings = parse_settings(settings_text(old))
    named = (settings.target, settings.cases, *settings.context)
    pairs = [path for path in old if settings.cases_in_pairs and path.endswith((INPUT, OUTPUT))]
    wanted = (*named, *pairs, SPEC, *map(template_path, built_in()), SETTINGS)
    files = {_within(path): old[path] for path in wanted if path in old}
    if SETTINGS not in files or any(_within(path) != path for path in named):
        paths = {"target": _within(settings.target), "cases": _within(settings.cases)}
        fields = (
            asdict(settings) | paths | {key: list(map(_within, getattr(settings, key))) for key in ("context", "like")}
        )
        files[SETTINGS] = "".join(f"{key}: {to_yaml(value)}\n" for key, value in fields.items() if value)
    return Revival(files, settings.check)


def _within(path: str) -> str:
    """The path without anything that climbs out or hides."""
    parts = [part.lstrip(".") for part in PurePosixPath(os.path.normpath(path)).parts]
    return "/".join(part for part in parts if part.strip("/")) or "."
