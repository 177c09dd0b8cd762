"""`xpshifu [PATH]`: the app."""

import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from xpshifu.cli.options import config_of, folder_of, names_a_function
from xpshifu.files.problem import Problem

if TYPE_CHECKING:
    from xpshifu.session.replay import Player


def main(options: Namespace) -> int:
    if names_a_function(options.path):
        from xpshifu.languages.starting import task_for

        # With no task yet, the app offers to make one.
        found = task_for(options.path)
        options.function, options.path = (None, str(found)) if found else (options.path, ".")
    folder_of(options.path)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("the app needs a terminal. Without one, use `xpshifu run` or `xpshifu test`")
    return launch(options)


def launch(options: Namespace, player: "Player | None" = None) -> int:
    # Under the kitty keyboard protocol, text from an input method is lost.
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    os.environ.setdefault("ESCDELAY", "25")
    os.environ.setdefault("TEXTUAL_FPS", "500")  # how soon a change is painted; the stage limits how often
    from xpshifu.tui.app import Shifu
    from xpshifu.tui.workbench import Workbench

    given = vars(options)
    workbench = Workbench(config_of(options), given.get("model"), given.get("base_url"), not given.get("no_sandbox"))
    app = Shifu(workbench)
    if player:
        workbench.watch_replay(player)
    elif function := given.get("function"):
        app.function = function
    else:
        workbench.start_at(folder_of(options.path), new_session=options.new_session)
    app.run()
    if app.crash:
        print(app.crash, file=sys.stderr)
    return app.return_code or 0
