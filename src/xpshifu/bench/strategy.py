"""A strategy as it is typed, `team,interactions=2`, and the experiments that are lists of them."""

from pathlib import Path
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.files import text
from xpshifu.files.problem import Problem, unknown
from xpshifu.steps.team.team import MOST_INTERACTIONS, Style, Team
from xpshifu.steps.team.team_file import BUILT_IN, CLASSIC, lined_up, load_team
from xpshifu.steps.templates import template, template_path

EXPERIMENTS = {
    "versus": ("direct", "team", "default"),
    "roles": ("team,roles=coder", "team,roles=analyst+coder", "team,roles=coder+tester", "team"),
    "instructions": ("team", "team,instructions=plain", "team,instructions=few-shot"),
    "interactions": (*(f"team,interactions={number}" for number in range(4)), "team"),
    "given": ("direct,given=description", "team,given=description", "direct", "team"),
}
_OPTIONS = {
    "default": ("calls", "probe", "given", "prompts"),
    "direct": ("given", "prompts"),
    "team": ("roles", "interactions", "instructions", "calls", "probe", "given", "prompts"),
    "reference": (),
}


class Strategy(Struct, frozen=True):
    name: str
    calls: int | None = None
    team: Team | None = None
    probe: bool = False
    description_alone: bool = False
    prompts: dict[str, str] = {}  # as files of the task
    is_reference: bool = False


def strategies(typed: list[str], experiments: list[str]) -> list[Strategy]:
    for name in experiments:
        if name not in (*EXPERIMENTS, "all"):
            raise Problem(unknown("experiment", name, (*EXPERIMENTS, "all")))
    meant = [name for word in experiments for name in (EXPERIMENTS if word == "all" else [word])]
    words = [*typed, *(each for name in meant for each in EXPERIMENTS[name])] or ["direct", "default"]
    return [parse_strategy(each) for each in dict.fromkeys(words)]


def parse_strategy(typed: str) -> Strategy:
    (method, _, which), *options = (part.strip().partition("=") for part in typed.split(","))
    if method not in _OPTIONS or (which and method != "team"):
        raise Problem(unknown("strategy", typed.partition(",")[0], _OPTIONS))
    team = load_team(which or CLASSIC) if method == "team" else None
    strategy = Strategy(typed, 1 if method == "direct" else None, team, is_reference=method == "reference")
    try:
        for name, _, value in options:
            if name not in _OPTIONS[method]:
                raise Problem(unknown("option", name, _OPTIONS[method]) if _OPTIONS[method] else "it takes no options")
            strategy = _with(strategy, name, value)
    except Problem as problem:
        raise Problem(f"in the strategy {typed}: {problem}") from problem
    return strategy


def _with(strategy: Strategy, option: str, value: str) -> Strategy:
    team: Any = strategy.team
    match option:
        case "calls":
            return replace(strategy, calls=_number(option, value, 10_000))
        case "probe":
            return replace(strategy, probe=_one_of(option, value or "yes", ("yes", "no")) == "yes")
        case "given":
            return replace(strategy, description_alone=_one_of(option, value, ("all", "description")) != "all")
        case "prompts":
            return replace(strategy, prompts=_prompts(Path(value)))
        case "roles":
            team = replace(team, roles=lined_up(value.split("+"), BUILT_IN | {each.name: each for each in team.roles}))
        case "interactions":
            team = replace(team, interactions=_number(option, value, MOST_INTERACTIONS))
        case "instructions":
            team = replace(team, instructions=_one_of(option, value, get_args(Style)))
    return replace(strategy, team=team)


def _number(option: str, value: str, most: int) -> int:
    if not (value.isascii() and value.isdigit() and len(value) < 9 and int(value) <= most):
        raise Problem(f"{option} takes a whole number from 0 to {most:,}, as in {option}=2")
    return int(value)


def _one_of(option: str, value: str, known: tuple[str, ...]) -> str:
    if value not in known:
        raise Problem(unknown(f"value of {option}", value, known))
    return value


def _prompts(folder: Path) -> dict[str, str]:
    files = {template_path(path.stem): text.read(path) or "" for path in sorted(folder.glob("*.md"))}
    if not files:
        raise Problem("prompts takes a folder that holds prompts, such as terse.md", str(folder))
    template(files, "system")  # which refuses a name that no prompt has
    return files
