"""Choosing the model: a provider, its key, one of its models, and a test of the connection."""

import os

from xpshifu.files.problem import Problem
from xpshifu.models.choice import PROVIDERS, Choice, checked_url
from xpshifu.models.examine import examine, listing
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.form import Field, Form
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.dialogs.reader import Waiting
from xpshifu.user.config import remember
from xpshifu.user.keys import host, key_for, save_key

_EMBEDDED = "embedded"


def present_name(app: Shifu) -> str:
    try:
        choice = app.workbench.choice()
    except Problem as problem:
        return problem.message
    return f"{choice.name} at {host(choice.base_url)}" if choice.base_url else "the embedded one"


async def model(app: Shifu) -> None:
    items = [
        Item(_EMBEDDED, "Embedded", "small, runs here, no account; downloads about 3 GB once"),
        *(Item(url, name, url) for name, url in PROVIDERS.items()),
        Item("", "Any URL", "a server with OpenAI's API"),
    ]
    url = await app.ask(Picker("Model", items, f"Now: {present_name(app)}."))
    if url == _EMBEDDED:
        await _adopt(app, Choice(), None)
        return
    complaint, key = "", ""
    while url is not None and (typed := await _address(app, url, key, complaint)):
        url, key = typed
        try:
            choice = await _pick(app, url, key)
            if choice is None or await _adopt(app, choice, key or None):
                return
        except Problem as problem:
            complaint = f"✗ {problem}"


async def _address(app: Shifu, url: str, key: str, complaint: str) -> tuple[str, str] | None:
    known = url and key_for(url, app.workbench.config)
    advice = "one is known for this host; empty keeps it" if known else "empty if the server needs none"
    fields = [
        Field("Address", url, "https://host/v1"),
        Field("API key, saved for this host alone", key, advice, secret=True),
    ]
    return await app.ask(Form("Endpoint", fields, lambda url, key: (checked_url(url), key), complaint))


async def _pick(app: Shifu, url: str, key: str) -> Choice | None:
    names = await app.ask(
        Waiting(f"Asking {url} for its models…", lambda: listing(url, app.workbench.config, key or None))
    )
    if names is None:
        return None
    if isinstance(names, Problem) and "list" not in names.message:
        raise names
    items = [] if isinstance(names, Problem) else [Item(name, name) for name in names]
    text = "" if items else "The server lists no models. Type the name of one."
    name = await app.ask(Picker(f"Models at {host(url)}", items, text, filter="a model's name", other=str))
    return Choice(name, url) if name else None


async def _adopt(app: Shifu, choice: Choice, key: str | None) -> bool:
    """Test the choice, and if it works use it and remember it. False if the Shifu stopped the test."""
    verdict = await app.ask(Waiting(f"Trying {choice.name}…", lambda: examine(choice, app.workbench.config, key)))
    if isinstance(verdict, Problem):
        raise verdict
    if verdict is None:
        return False
    await app.workbench.use_model(choice, key)
    if key and choice.base_url:
        save_key(choice.base_url, key)
    # The config's variable was named for the config's old host, and must not follow to a new one.
    moved = host(choice.base_url or "") != host(app.workbench.config.base_url or "")
    endpoint = {"base_url": choice.base_url, **({"api_key_env": None} if moved else {})} if choice.base_url else {}
    remember(model=choice.name, **endpoint)
    overridden = "; next time, the environment's choice comes first" * bool(os.environ.get("MODEL_NAME"))
    app.say(verdict + overridden, "good")
    return True
