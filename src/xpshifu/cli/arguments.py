"""The command line."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from xpshifu import __version__
from xpshifu.files.problem import Problem

COMMANDS = {
    "new": "make a task: empty, from a sample, or around existing code",
    "test": "run the cases of a task, or of all tasks below PATH; needs no model",
    "run": "drive the loop to green, with no screen",
    "draft": "draft cases for a function, from its source; runs nothing",
    "export": "write the cases as a plain pytest or node:test file",
    "import": "add cases from JSON, JSON Lines, doctests or simple asserts",
    "replay": "play a session back; needs no model or project, and runs nothing",
    "tools": "make, check and call tool functions for a model",
    "bench": "score strategies on HumanEval, MBPP or a folder of tasks",
    "doctor": "check the model, the sandbox, the interpreter and the paths",
}
_TOOL_ACTIONS = {
    "list": "list the tools",
    "schema": "print the tools' JSON schemas, for Chat Completions",
    "new": "make a tool from a sentence, with the others as examples",
    "describe": "have the model fill in the descriptions that are missing",
    "check": "see whether the model makes the right call for each request in requests.yaml",
    "chat": "talk to the model, which may call the tools",
    "call": "call a tool yourself, confined",
    "allow": "grant a tool the permissions that it asks for",
    "revoke": "take a tool's permissions back",
}
_STATUSES = (
    "exit status: 0 green or done, 1 not green, 2 bad input or set-up, 3 the model could not be used, 130 interrupted"
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Problem(f"{message}. See `{self.prog} --help`")


def parse(words: list[str]) -> Namespace:
    command = _command_in(words)
    if command == "app":
        listing = "".join(f"  {name:8}{purpose}\n" for name, purpose in COMMANDS.items())
        parser = _Parser(
            "xpshifu",
            usage="xpshifu [PATH] [options]\n       xpshifu COMMAND [options]",
            description=f"Test-driven pair programming with a language model.\n\ncommands:\n{listing}",
            epilog=_STATUSES.replace(", 3", ",\n3"),
            formatter_class=RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=f"xpshifu {__version__}")
    else:
        words = words.copy()
        words.remove(command)
        parser = _Parser(f"xpshifu {command}", description=COMMANDS[command].capitalize() + ".", epilog=_STATUSES)
    parser.set_defaults(command=command)
    if command == "tools":
        actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
        for action, purpose in _TOOL_ACTIONS.items():
            _add_tools(actions.add_parser(action, help=purpose, description=purpose[0].upper() + purpose[1:]), action)
        at = next((index for index, word in enumerate(words) if word in _TOOL_ACTIONS), 0)
        return parser.parse_args([*words[at : at + 1], *words[:at], *words[at + 1 :]])
    add = parser.add_argument
    if command == "new":
        add("path", metavar="DIR", help="the task's folder")
        start = parser.add_mutually_exclusive_group().add_argument
        start("--sample", metavar="NAME", help="copy a sample task")
        start("--from", dest="source", metavar="FILE:NAME", help="build the task around a function that exists")
        start("--entry", metavar="SIGNATURE", help="the function or class to write (default: the folder's name)")
        start("--check", metavar="COMMAND", help="have the whole target written until this command passes")
        add("--target", metavar="FILE", help="the file for the code; its extension gives the language")
    elif command == "replay":
        add("path", metavar="LOG", help="a session log, or a task's folder for its latest")
        add("--report", metavar="FILE", help="write the session up, as .md or .html, instead of playing it")
    elif command == "draft":
        add("source", metavar="FILE:NAME", nargs="?", help="the function")
        add(
            "-o",
            "--output",
            metavar="FILE",
            default="test-plan.json",
            help="where the plan goes (default: %(default)s)",
        )
        add("--fewest", metavar="N", type=_at_least(3, int), default=3, help="the fewest cases (default: 3)")
        add("--most", metavar="N", type=_at_least(3, int), default=6, help="the most cases (default: 6)")
        add("--self-test", action="store_true", help="try the checks on a plan, offline")
    elif command == "bench":
        _add_bench(parser)
    elif command != "doctor":
        if command == "import":
            add("source", metavar="FILE", help="where the cases are now")
        add("path", metavar="PATH", nargs="?", default=".", help="a task's folder, or FILE:NAME (default: this folder)")
    if command == "export":
        add("-o", "--output", metavar="FILE", required=True, help="the test file to write")
    if command == "test":
        add("--junit", metavar="FILE", help="also write the verdicts as JUnit XML")
    if command in ("app", "run", "draft", "doctor", "bench"):
        _add_model(parser)
    if command in ("app", "run", "bench"):
        _add_budgets(parser)
    if command in ("app", "run"):
        add("--new-session", action="store_true", help="start a new log instead of going on in the last")
    if command in ("app", "run", "test", "doctor", "bench"):
        add("--no-sandbox", action="store_true", help="run generated code unconfined")
    if command == "run":
        add("--team", metavar="TEAM", help="have a team do the work: classic, calls, secure, or a team file")
        add(
            "--probe",
            action="store_true",
            help="probe the green, keep what most attempts agree on, and print the questions",
        )
    if command != "app":
        add("--json", action="store_true", help="print one JSON object instead of text")
    return parser.parse_args(words)


def _add_model(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", metavar="NAME", help="a model of the endpoint, or local, or local: and a hub id or folder")
    add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint")


def _add_budgets(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--max-calls", metavar="N", type=_at_least(0, int), help="the most calls to the model (default: 20)")
    add("--max-tokens", metavar="N", type=_at_least(0, int), help="the most tokens, in and out (default: 100000)")
    add("--max-seconds", metavar="N", type=_at_least(0.001, float), help="the most seconds (default: 600)")


def _add_tools(parser: ArgumentParser, action: str) -> None:
    add, asks_the_model = parser.add_argument, action in ("new", "describe", "check", "chat")
    is_last = action in ("list", "schema", "describe", "check")
    add("path", metavar="FOLDER", type=Path, nargs="?" if is_last else None, default=".", help="the toolbox")
    if action == "schema":
        add("--responses", action="store_true", help="in the form of the Responses API")
    elif action == "new":
        add("sentence", metavar="SENTENCE", help="what the tool should do; it becomes the docstring")
        add("--entry", metavar="SIGNATURE", help="the function (default: the model proposes one)")
        add("--like", metavar="TOOL", action="append", help="a tool to show as an example (default: the closest)")
        cases = "a case in one line. With cases the tool is written and filed; with none, some are drafted"
        add("--case", metavar="LINE", action="append", default=[], help=cases)
    elif action == "chat":
        add("message", metavar="MESSAGE", nargs="?", help="(default: one for each line of input)")
        add("--continue", dest="go_on", action="store_true", help="go on in the last chat")
    elif not is_last:
        add("name", metavar="TOOL")
    if action == "call":
        add("arguments", metavar="JSON", nargs="?", default="{}", help="an object with the arguments by name")
    if action == "allow":
        add("--yes", action="store_true", help="grant without asking")
    if asks_the_model:
        _add_model(parser)
        _add_budgets(parser)
    if asks_the_model or action == "call":
        add("--no-sandbox", action="store_true", help="run generated code and tools unconfined")
    add("--json", action="store_true", help="print one line of JSON instead of text")


def _add_bench(parser: ArgumentParser) -> None:
    add, positive = parser.add_argument, _at_least(1, int)
    add("path", metavar="SET", type=Path, help="HumanEval's file, sanitised MBPP's, or a folder of tasks")
    add("--extended", metavar="FILE", type=Path, help="the set's ET tests")
    add("--examples", metavar="FILE", type=Path, help="HumanEval's examples as asserts (default: its doctests)")
    add("--tasks", metavar="WHICH", default=":", help="names or numbers, or a slice such as 1::5 (default: all)")
    strategies = "direct, default, team, team=FILE or reference, with options: team,interactions=2. May be repeated"
    add("-s", "--strategy", metavar="NAME", action="append", default=[], help=strategies)
    experiments = "a list of strategies: versus, roles, instructions, interactions, given or all"
    add("--experiment", metavar="NAME", action="append", default=[], help=experiments)
    add("--seeds", metavar="N", type=positive, default=1, help="runs of each strategy on each task (default: 1)")
    add("--jobs", metavar="N", type=positive, help="tasks at once (default: 8 on a hosted endpoint, else 1)")
    out = "where results and replies are kept, and found again (default: %(default)s)"
    add("--out", metavar="DIR", type=Path, default="bench-results", help=out)


def _command_in(words: list[str]) -> str:
    """The first word that is neither an option nor an option's value."""
    takes_a_value = ("--model", "--base-url", "--max-calls", "--max-tokens", "--max-seconds", "--team")
    for previous, word in zip(["", *words], words, strict=False):
        if not word.startswith("-") and previous not in takes_a_value:
            return word if word in COMMANDS else "app"
    return "app"


def _at_least(lowest: float, kind: type[int] | type[float]) -> Callable[[str], float]:
    def number(word: str) -> float:
        try:
            if math.isfinite(value := kind(word)) and value >= lowest:
                return value
        except (ValueError, OverflowError):
            pass
        raise ArgumentTypeError(f"expected a {'whole ' * (kind is int)}number of at least {lowest}, not {word!r}")

    return number
