"""Whether a choice of model works, found out at the cost of a few tokens and no download."""

import asyncio
import time
from contextlib import aclosing, suppress

from xpshifu.models.choice import Choice
from xpshifu.models.embedded import DEFAULTS, require_engine
from xpshifu.models.endpoint import Endpoint
from xpshifu.models.model import ModelProblem, Request, TooLong
from xpshifu.user.config import Config
from xpshifu.user.keys import key_for


async def listing(base_url: str, config: Config, key: str | None = None) -> list[str]:
    async with aclosing(Endpoint("", base_url, key or key_for(base_url, config))) as endpoint:
        return await endpoint.listing()


async def examine(choice: Choice, config: Config, key: str | None = None) -> str:
    """A sentence on what works. Raises `ModelProblem`."""
    if choice.base_url is None:
        return await asyncio.to_thread(_embedded, choice.name.partition(":")[2])
    endpoint = Endpoint(choice.name, choice.base_url, key or key_for(choice.base_url, config), retrying=False)
    try:
        await endpoint.prepare(lambda doing, done: None)
        started = time.monotonic()
        with suppress(TooLong):
            async for _ in endpoint.stream(Request("", "Say OK.", 0, 16)):
                pass
    except ModelProblem as problem:
        with suppress(ModelProblem):
            if (names := await endpoint.listing()) and choice.name not in names:
                problem.message += f". It offers: {', '.join(names[:20])}"
        raise
    finally:
        await endpoint.aclose()
    return f"{choice.name} at {choice.base_url} answered in {time.monotonic() - started:.1f} s"


def _embedded(source: str) -> str:
    require_engine()
    from xpshifu.models.weights import at_hand, first_on_hub

    sources = [source] if source else DEFAULTS
    if found := at_hand(sources):
        return f"embedded: {found[0]} is on this machine (not loaded for this check)"
    source, size = first_on_hub(sources)
    return f"embedded: {source} will be downloaded from huggingface.co when first used ({size / 1e9:.1f} GB)"
