"""The prompts of a toolbox, and which of its tools go into one."""

import math
import re
from collections import Counter
from collections.abc import Collection

from xpshifu.steps.templates import fill
from xpshifu.task.task import PROMPTS
from xpshifu.toolbox.tool import Tool
from xpshifu.user.places import PACKAGE


def prompt(name: str, **values: str) -> str:
    return fill((PACKAGE / PROMPTS / "tools" / f"{name}.md").read_text("utf-8"), values, name)


def closest(tools: Collection[Tool], request: str) -> list[Tool]:
    """Nearest first, by the words that they share with the request. A rare word counts for more."""
    words = {tool.name: _words(f"{tool.name} {tool.description}") for tool in tools}
    uses, wanted = Counter(word for each in words.values() for word in each), _words(request)

    def distance(tool: Tool) -> tuple[float, int]:
        return -sum(math.log1p(len(tools) / uses[word]) for word in sorted(words[tool.name] & wanted)), len(tool.source)

    return sorted(tools, key=distance)


def _words(text: str) -> set[str]:
    """The start of each word, which leaves off most endings; of Chinese, each character."""
    return {word[:5].removesuffix("s") for word in re.findall(r"[a-z\d]{3,}|[^\W\x00-\x7f]", text.lower())}
