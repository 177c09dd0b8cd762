"""Team files: where they are, and what they may say. None can name an endpoint."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, get_args

from msgspec import Meta, Struct

from xpshifu.files import text, yaml_nodes
from xpshifu.files.problem import Problem, unknown
from xpshifu.files.safe import encodable
from xpshifu.files.yaml_nodes import Node
from xpshifu.steps.team.prompt import TURN_SLOTS
from xpshifu.steps.team.team import INTERACTIONS, MOST_INTERACTIONS, Duty, Role, Style, Team
from xpshifu.steps.templates import fill
from xpshifu.user.places import config_folder, shipped

CLASSIC = "classic"
BUILT_IN: dict[str, Role] = {
    role.name: role for role in (Role("analyst", "plan"), Role("coder", "code"), Role("tester", "review"))
}
_FOLDER = "teams"
_BETWEEN = re.compile(r"\s*(?:->|→|,|，)\s*")


class _Written(Struct):
    order: list[str] | str
    about: str = ""
    interactions: Annotated[int, Meta(ge=0, le=MOST_INTERACTIONS)] = INTERACTIONS
    instructions: str = "role"
    roles: dict[str, Any] = {}


class _WrittenRole(Struct):
    does: str = ""
    instruction: str = ""
    example: str = ""
    model: str = ""


def team_files(task: Path | None = None) -> dict[str, Path]:
    """By name. The user's own replace the shipped ones; a task's are named by their path, and so replace none."""
    found = {path.stem: path for folder in (shipped(_FOLDER), config_folder() / _FOLDER) for path in _listed(folder)}
    own = [task / "team.yaml", task / "team.yml", *_listed(task / _FOLDER)] if task else []
    found |= {os.path.relpath(path, task): path for path in own if os.path.isfile(path)}
    return {encodable(name): path for name, path in found.items()}


def load_team(word: str, task: Path | None = None) -> Team:
    """`word` is a team's name, or a file."""
    known = team_files(task)
    path = known.get(word, Path(word))
    source = text.read(path) if word in known or os.path.isfile(path) else None
    if source is None and (path.suffix or os.sep in word):
        raise Problem("there is no such team file", word)
    if source is None:
        raise Problem(unknown("team", word, known))
    return parse_team(source, encodable(word), str(path))


def parse_team(source: str, name: str, file: str) -> Team:
    root = yaml_nodes.parse(source, file)
    if root.value is None:
        raise Problem("the file is empty. A team needs at least `order: [analyst, coder, tester]`", file)
    written = yaml_nodes.convert(root, _Written, file)
    if written.instructions not in get_args(Style):
        raise Problem(unknown("style", written.instructions, get_args(Style)), file, root.line_of("instructions"))
    nodes = {key.value: value for key, value in root.entries()}
    described = nodes["roles"].entries() if written.roles and "roles" in nodes else []
    known = BUILT_IN | {key.value: _role(key, value, file) for key, value in described}
    order = _BETWEEN.split(written.order.strip()) if isinstance(written.order, str) else written.order
    try:
        roles = lined_up(order, known)
    except Problem as problem:
        raise Problem(problem.message, file, root.line_of("order")) from problem
    style: Any = written.instructions
    return Team(name, roles, written.interactions, style, written.about)


def lined_up(order: Sequence[str], known: Mapping[str, Role]) -> tuple[Role, ...]:
    for place, name in enumerate(order):
        if name not in known:
            raise Problem(f"{unknown('role', name, known)} (a new role is described under `roles`)")
        if name in order[:place]:
            way_out = "Name each role once: the work goes back to the coder by itself, up to `interactions` times"
            raise Problem(f"the order has a loop: it comes back to {name}. {way_out}")
    roles = tuple(known[name] for name in order)
    coders = [place for place, role in enumerate(roles) if role.does == "code"]
    if not coders:
        raise Problem("the team has no coder. Add `coder` to the order")
    if len(coders) > 1:
        raise Problem(f"both {order[coders[0]]} and {order[coders[1]]} write code. A team has one coder")
    for place, role in enumerate(roles):
        if role.does != "code" and role.tests != (place > coders[0]):
            does, side = ("tests", "after") if role.tests else ("plans", "before")
            raise Problem(f"{role.name} {does} the code, so put it {side} {order[coders[0]]} in the order")
    return roles


def _role(key: Node, node: Node, file: str) -> Role:
    for setting in ("base_url", "url", "endpoint", "api_key", "api_key_env"):
        if isinstance(node.value, dict) and setting in node.value:
            raise Problem(_NO_ENDPOINT, file, node.line_of(setting))
    written, usual = yaml_nodes.convert(node, _WrittenRole, file), BUILT_IN.get(key.value)
    if not (usual or (written.does and written.instruction.strip())):
        way_out = f"For a new one, give its `instruction`, and what it `does`: {', '.join(get_args(Duty))}"
        raise Problem(
            f"unknown role {key.value!r}: the built-in ones are {', '.join(BUILT_IN)}. {way_out}", file, key.line
        )
    does: Any = written.does or (usual and usual.does)
    if does not in get_args(Duty):
        raise Problem(unknown("duty", does, get_args(Duty)), file, node.line_of("does"))
    if "://" in written.model or written.model.strip().startswith("local:"):
        raise Problem(_NO_ENDPOINT, file, node.line_of("model"))
    try:
        fill(written.instruction, dict.fromkeys(TURN_SLOTS, ""), "")
    except Problem as problem:
        raise Problem(problem.message, file, node.line_of("instruction")) from problem
    return Role(key.value, does, written.instruction.strip(), written.example.strip(), written.model.strip())


_NO_ENDPOINT = (
    "a team file cannot name an endpoint or a download. Describe the model under `models` in your config, "
    "and give its name here"
)


def _listed(folder: Path) -> list[Path]:
    return sorted(path for ending in ("yaml", "yml") for path in folder.glob(f"[!.]*.{ending}"))
