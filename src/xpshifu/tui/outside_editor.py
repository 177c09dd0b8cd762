"""Handing a text to the user's own editor."""

import os
import shlex
import shutil
import subprocess
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from xpshifu.files import text as text_files
from xpshifu.files.problem import Problem, os_problems
from xpshifu.user.keys import environment_without_keys

if TYPE_CHECKING:
    from xpshifu.tui.app import Shifu


def edit_outside(app: "Shifu", text: str, file_name: str) -> str:
    """The editor works on a private copy, so that its save is merged and can be undone like any of ours."""
    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR") or shutil.which("nano") or "vi"
    command = _command(chosen)
    with os_problems("make a copy to edit", file_name), tempfile.TemporaryDirectory(prefix="xpshifu-edit-") as folder:
        path = Path(folder, Path(file_name).name)
        text_files.write(path, text, replacing=None)
        with nullcontext() if app.is_headless else app.suspend():
            try:
                status = subprocess.call([*command, str(path)], env=environment_without_keys(app.workbench.config))
            except (OSError, KeyboardInterrupt):  # `suspend` would not give the terminal back
                status = 127
        edited = text_files.read(path) or ""
    if status and edited == text_files.ended(text):
        raise Problem(f"{chosen} ended with status {status}, and nothing was changed")
    return edited


def _command(chosen: str) -> list[str]:
    try:
        command = [chosen] if os.path.isfile(chosen) else shlex.split(chosen)
    except ValueError:
        command = []
    if not command or shutil.which(command[0]) is None:
        raise Problem(f"cannot find the editor {chosen!r}. Set $EDITOR")
    return command
