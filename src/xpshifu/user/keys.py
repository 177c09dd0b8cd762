"""API keys. Each belongs to one host, and none reaches a child process."""

import os
from urllib.parse import urlsplit

from xpshifu.user.config import Config
from xpshifu.user.private import PrivateFile

OPENAI_URL = "https://api.openai.com/v1"
_SAVED = PrivateFile("keys.json", "the saved keys cannot be read. Delete the file and enter them again")


def key_for(base_url: str, config: Config) -> str | None:
    """The key that was given for this host, if any."""
    given = [
        (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL, os.environ.get("OPENAI_API_KEY")),
        (config.base_url or OPENAI_URL, os.environ.get(config.api_key_env or "")),
        *((each.base_url or "", os.environ.get(each.api_key_env or "")) for each in config.models.values()),
        *_SAVED.read().items(),
    ]
    return next((key.strip() for url, key in given if key and host(url) == host(base_url)), None)


def save_key(base_url: str, key: str) -> None:
    _SAVED.write(_SAVED.read() | {host(base_url): key})


def host(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return url
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def environment_without_keys(config: Config) -> dict[str, str]:
    """For children that need the user's environment, such as their editor."""
    named = key_variables(config)
    return {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY") and name not in named}


def key_variables(config: Config) -> set[str | None]:
    """Those that may hold a model's key."""
    sdk = ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS")
    return {*sdk, config.api_key_env, *(each.api_key_env for each in config.models.values())}
