"""Where per-user state and the package's own data live. `XPSHIFU_HOME` moves all of the former."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent


def config_folder() -> Path:
    if home := os.environ.get("XPSHIFU_HOME"):
        return Path(home).expanduser().absolute()
    from platformdirs import user_config_path

    return user_config_path("xpshifu")


def cache_folder() -> Path:
    if os.environ.get("XPSHIFU_HOME"):
        return config_folder() / "cache"
    from platformdirs import user_cache_path

    return user_cache_path("xpshifu")


def shipped(name: str) -> Path:
    """A data folder, which is inside the package in a wheel and at the root of a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent.parent / name
