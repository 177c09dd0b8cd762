"""Cases out to plain test files, and in from them."""

from xpshifu.tui.app import Shifu


async def export(app: Shifu) -> None:
    raise NotImplementedError


async def import_cases(app: Shifu) -> None:
    raise NotImplementedError
