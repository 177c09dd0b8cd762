import os

import pytest
from hypothesis import HealthCheck, settings

from kit import Server, make_task, open_session
from xpshifu.models import endpoint

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    """No test sees the real user's config, keys or editor."""
    home = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("XPSHIFU_HOME", str(home))
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name in ("MODEL_NAME", "NO_COLOR", "VISUAL", "EDITOR"):
            monkeypatch.delenv(name)
    return home


@pytest.fixture
def folder(tmp_path):
    """A task with three cases and no code."""
    return make_task(tmp_path / "double")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "PAUSES", (0, 0, 0))
    with Server() as running:
        yield running


@pytest.fixture
async def sessions():
    """Opens sessions, and closes those that the test left open."""
    opened = []

    def open_(folder, *replies, **options):
        opened.append(open_session(folder, *replies, **options))
        return opened[-1]

    yield open_
    for session in opened:
        await session.close()
