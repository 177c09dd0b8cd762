"""`xpshifu tools`: each action is a function of that name. Those that need no model import none of it."""

import os
from argparse import Namespace
from importlib import import_module

from xpshifu.files.problem import Problem

_MODULES = {"list": "reading", "schema": "reading", "allow": "grants", "revoke": "grants", "call": "grants"}
_MODULES |= {"new": "making", "describe": "making", "check": "making", "chat": "chat"}


def main(options: Namespace) -> int:
    if not os.path.isdir(options.path) and (options.action != "new" or os.path.lexists(options.path)):
        raise Problem("there is no such folder. To try a toolbox: xpshifu new mail --sample mail", str(options.path))
    module = import_module(f"xpshifu.cli.tools.{_MODULES[options.action]}")
    status: int = getattr(module, "listing" if options.action == "list" else options.action)(options)
    return status
