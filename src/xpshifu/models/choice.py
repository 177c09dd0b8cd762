"""Which model to use: the flags, else the environment, else the user's config, else the embedded one."""

import os
from urllib.parse import urlsplit

from msgspec import Struct

from xpshifu.files.problem import Problem
from xpshifu.files.safe import encodable
from xpshifu.models.model import Model
from xpshifu.user.config import Config, Served
from xpshifu.user.keys import OPENAI_URL, key_for

LOCAL = "local"
PROVIDERS = {
    "OpenAI": OPENAI_URL,
    "DeepSeek": "https://api.deepseek.com/v1",
    "OpenRouter": "https://openrouter.ai/api/v1",
    "Ollama": "http://127.0.0.1:11434/v1",
    "LM Studio": "http://127.0.0.1:1234/v1",
}


class Choice(Struct, frozen=True):
    """The embedded model has no `base_url`."""

    name: str = LOCAL
    base_url: str | None = None


def choose(config: Config, name: str | None = None, base_url: str | None = None) -> Choice:
    sources = [
        (name, base_url),
        (os.environ.get("MODEL_NAME"), os.environ.get("OPENAI_BASE_URL")),
        (config.model, config.base_url),
    ]
    given = [(encodable(name or "").strip(), (url or "").strip()) for name, url in sources if name or url]
    if not given or _is_local(given[0][0]):
        return Choice(given[0][0] if given else LOCAL)
    name = next((name for name, _ in given if name and not _is_local(name)), None)
    url = next((url for _, url in given if url), None)
    if url is None and not key_for(OPENAI_URL, config):
        raise Problem(f"say where {name} is served, with --base-url or OPENAI_BASE_URL. For OpenAI, set OPENAI_API_KEY")
    url = checked_url(url or OPENAI_URL)
    if name is None:
        raise Problem(f"say which model to use at {url}, with --model or MODEL_NAME")
    return Choice(name, url)


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in parts.netloc
    except ValueError:
        sound = False
    if not sound or not url.strip().isprintable():
        raise Problem(f"the endpoint must be a URL such as {PROVIDERS['Ollama']}")
    if parts.password or parts.username or parts.query:
        raise Problem("the endpoint's URL cannot hold a password or a query. Give the key in OPENAI_API_KEY")
    return url.strip().rstrip("/").removesuffix("/chat/completions")


def open_model(choice: Choice, config: Config, key: str | None = None) -> Model:
    """Cheap: nothing is imported, started or contacted until `prepare`."""
    if choice.base_url:
        from xpshifu.models.endpoint import Endpoint

        return Endpoint(choice.name, choice.base_url, key or key_for(choice.base_url, config))
    from xpshifu.models.embedded import Embedded

    return Embedded(choice.name.partition(":")[2], config)


def open_colleague(name: str, model: Model, config: Config) -> Model:
    """The model that a team's role names: one of the config's, the embedded one, or another beside `model`."""
    served = config.models.get(name, Served(LOCAL) if name == LOCAL else None)
    if served is None:
        return model.beside(name)
    if _is_local(served.model):
        return open_model(Choice(served.model), config)
    if not served.base_url:
        return model.beside(served.model)
    return open_model(Choice(served.model, checked_url(served.base_url)), config)


def _is_local(name: str) -> bool:
    return name.partition(":")[0] == LOCAL
