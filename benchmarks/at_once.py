"""The wait for eight fresh attempts, asked for one or several at a time: python benchmarks/at_once.py

The model is chosen as for `xpshifu run`. Every width gets the same seeds.
"""

import asyncio
import time
from contextlib import aclosing

from xpshifu.models.choice import choose, open_model
from xpshifu.models.model import Request
from xpshifu.steps.templates import fill, template
from xpshifu.user.config import Config

SYSTEM = fill(template({}, "system"), {"language": "Python"}, "system")
PROMPT = "Write the Python function `longest_run(items)`: the length of the longest run of equal items. Only the code."
ATTEMPTS = 8


async def tokens_out(model, seed):
    return [part async for part in model.stream(Request(SYSTEM, PROMPT, 0.8, 200, seed=seed))][-1].tokens_out


async def main():
    async with aclosing(open_model(choose(Config()), Config())) as model:
        await model.prepare(lambda doing, done: None)
        await tokens_out(model, ATTEMPTS)  # so that every width finds the prompt in the server's cache
        for width in (1, 4):
            started, tokens = time.monotonic(), 0
            for first in range(0, ATTEMPTS, width):
                tokens += sum(await asyncio.gather(*(tokens_out(model, first + each) for each in range(width))))
            print(f"{width} at a time: {time.monotonic() - started:.1f} s for {tokens} tokens")


asyncio.run(main())
