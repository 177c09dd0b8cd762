"""Run outside the checkout: the installed wheel has its samples, themes, prompts, recording and worker."""

from pathlib import Path

import xpshifu
from xpshifu.cli import main
from xpshifu.steps.team.team_file import load_team
from xpshifu.steps.templates import built_in
from xpshifu.steps.tools.prompts import prompt
from xpshifu.tui.flows.start import RECORDING
from xpshifu.tui.themes import theme_files
from xpshifu.user.places import PACKAGE

assert "site-packages" in xpshifu.__file__
assert main(["new", "task", "--sample", "parse_port"]) == 0
Path("task/ports.py").write_text(
    "def parse_port(value):\n    if not 0 < int(value) < 65536:\n        raise ValueError\n    return int(value)\n"
)
assert main(["test", "task"]) == 0
shipped_cases = str(PACKAGE / "sample_projects/parse_port/cases.yaml")
Path("task/ports.py").write_text(f"open({shipped_cases!r})\n" + Path("task/ports.py").read_text())
assert main(["test", "task"]) == 1, "generated code could read the sample's cases"
assert main(["export", "task", "-o", "task/test_ports.py"]) == 0
assert main(["new", "script", "--sample", "prompt_grid"]) == 0
assert main(["test", "script"]) == 1, "a stub in Node should run, and be red"
assert main(["export", "script", "-o", "script/grid.test.js"]) == 0
assert main(["new", "mail", "--sample", "mail"]) == 0
assert main(["tools", "call", "mail", "count_unread"]) == 0
assert prompt("chat", note="")
assert load_team("secure").roles
assert main(["replay", str(RECORDING), "--report", "report.html"]) == 0
assert "complete" in built_in()
assert all(path.is_relative_to(PACKAGE) for path in (theme_files()["dark"], RECORDING))
assert (PACKAGE / "tui/app.tcss").exists()
print("the wheel is whole")
