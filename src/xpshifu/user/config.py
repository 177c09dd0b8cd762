"""The user's config.yaml."""

import json
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from xpshifu.files import text, yaml_nodes
from xpshifu.user.places import config_folder

Dollars = Annotated[float, Meta(ge=0)]


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars


class Served(Struct, frozen=True, forbid_unknown_fields=True):
    """A model that a team's role may name. The embedded one has no `base_url`."""

    model: str
    base_url: str | None = None
    api_key_env: str | None = None


class Config(Struct, frozen=True):
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    max_calls: Annotated[int, Meta(ge=0)] = 20
    max_tokens: Annotated[int, Meta(ge=0)] = 100_000
    max_seconds: Annotated[float, Meta(gt=0)] = 600
    tool_timeout: Annotated[float, Meta(gt=0, le=3600)] = 30
    theme: str = "dark"
    keys: dict[str, str] = {}
    prices: dict[str, Price] = {}
    models: dict[str, Served] = {}


def config_path() -> Path:
    return config_folder() / "config.yaml"


def load_config() -> Config:
    path = config_path()
    return yaml_nodes.convert(yaml_nodes.parse(text.read(path) or "", str(path)), Config, str(path))


def remember(**settings: str | None) -> None:
    """Set top-level keys in the config. Every other character of the file stays."""
    path = config_path()
    before = text.read(path)
    source = before or ""
    for key, value in settings.items():
        yaml_nodes.convert(root := yaml_nodes.parse(source, str(path)), Config, str(path))
        if value is not None or key in (root.value or {}):
            source = yaml_nodes.with_key(source, str(path), key, json.dumps(value, ensure_ascii=False))
    text.write(path, source, replacing=before)
