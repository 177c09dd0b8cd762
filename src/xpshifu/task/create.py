"""Making a task's folder."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem, os_problems, unknown
from xpshifu.task.folder import TaskFolder
from xpshifu.task.project import NOTE
from xpshifu.task.settings import SETTINGS
from xpshifu.task.task import SPEC
from xpshifu.task.values import to_yaml_words
from xpshifu.user.places import shipped

DEFAULT_SAMPLE = "parse_port"
_PLAIN = r"[\w.]+(/[\w.-]+)+"  # a path that YAML reads as text
_NO_CASES = '# One item a case, such as:\n# - input: ["80"]\n#   output: 80\n'


def samples() -> dict[str, str]:
    """Each sample's name, and the first line of its spec or, for a toolbox, of its note."""
    specs = [path for name in (SPEC, NOTE) for path in sorted(shipped("sample_projects").glob(f"*/{name}"))]
    specs.sort(key=lambda spec: spec.parent.name != DEFAULT_SAMPLE)
    return {spec.parent.name: (text.read(spec) or "").partition("\n")[0] for spec in specs}


def sample_files(name: str) -> Mapping[str, str]:
    if name not in samples():
        raise Problem(unknown("sample", name, samples()))
    folder = shipped("sample_projects") / name
    paths = (path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith("."))
    return {path.name: text.read(path) or "" for path in paths}


def blank_files(target: str, entry: str, spec: str = "", *, check: str | None = None) -> dict[str, str]:
    stated = {"target": target, "entry": entry} if check is None else {"target": target, "check": check}
    settings = "".join(
        f"{key}: {value if re.fullmatch(_PLAIN, value) else to_yaml_words(value)}\n" for key, value in stated.items()
    )
    return {SETTINGS: settings, SPEC: text.ended(spec)} | ({"cases.yaml": _NO_CASES} if check is None else {})


def create_task(path: Path, files: Mapping[str, str]) -> None:
    """Write the files. If any of them exists already, none is written."""
    with os_problems("make the task", path):
        folder = TaskFolder(path)
        places = {folder.locate(name): content for name, content in files.items()}
        for place in places:
            if os.path.lexists(place):
                raise Problem(f"{place.name} is there already, and is left alone. Choose another folder", str(path))
        folder.path.mkdir(parents=True, exist_ok=True)
    for place, content in places.items():
        text.write(place, content, replacing=None)
