"""A small mapping beside the config, readable by the user alone."""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.user.places import config_folder


class PrivateFile(Struct, frozen=True):
    """`complaint` is what the user is told if it is damaged."""

    name: str
    complaint: str

    @property
    def path(self) -> Path:
        return config_folder() / self.name

    def read(self) -> dict[str, str]:
        try:
            return msgspec.json.decode(text.read(self.path) or "{}", type=dict[str, str])
        except msgspec.DecodeError as error:
            raise Problem(self.complaint, str(self.path)) from error

    def write(self, entries: dict[str, str]) -> None:
        text.write(self.path, json.dumps(entries, indent=1) + "\n", replacing=text.read(self.path), mode=0o600)
