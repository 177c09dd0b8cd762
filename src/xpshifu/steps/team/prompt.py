"""The request for a turn. All roles' requests start alike, so that a server can reuse what it has read."""

from functools import cache, partial

from msgspec import Struct, convert
from msgspec.structs import replace

from xpshifu.files import yaml_nodes
from xpshifu.state.round_events import Asked
from xpshifu.state.state import State
from xpshifu.steps.solve.prompt import SAMPLING, SLOTS, fitted
from xpshifu.steps.solve.tack import Tack, tack_on
from xpshifu.steps.team.board import CODER, turns
from xpshifu.steps.team.order import Due, readable, working_code
from xpshifu.steps.team.team import Duty
from xpshifu.steps.templates import fill, template
from xpshifu.task.task import PROMPTS
from xpshifu.user.places import PACKAGE

TURN_SLOTS = (*SLOTS, "members", "plan", "listing", "reports", "role", "instruction")


class _Brief(Struct, frozen=True):
    instruction: str
    reply: str
    example: str


@cache
def _briefs() -> dict[Duty, _Brief]:
    path = PACKAGE / PROMPTS / "roles.yaml"
    return convert(yaml_nodes.parse(path.read_text("utf-8"), path.name).value, dict[Duty, _Brief])


def turn_request(state: State, turn: Due, model: str) -> tuple[Tack, Asked]:
    """Exactly what the turn will send."""
    tack = tack_on(state, "repair", working_code(state))
    asked = fitted(state, tack, model, partial(_worded, state, turn, tack))
    temperature = SAMPLING if _would_repeat(state, turn) else asked.temperature
    return tack, replace(asked, tack=CODER, temperature=temperature, model=model)


def _worded(state: State, turn: Due, tack: Tack, values: dict[str, str]) -> tuple[str, str]:
    team, role, brief = turn.team, turn.role, _briefs()[turn.role.duty(state.task)]
    notes = [each for each in readable(turn.before) if each.text and not (each.clean and each.role.does == "calls")]

    def quoted(*, reports: bool) -> str:
        chosen = [each for each in notes if each.role.tests == reports]
        whose = "The {0.name}'s {0.writes}" if team.instructions == "role" else "The {0.writes}"
        return "\n\n".join(f"{whose.format(each.role)}:\n{each.text}" for each in chosen)

    unwritten = state.snapshot.is_stub and tack.code == state.code
    values = values | dict.fromkeys(("code", "failures") * unwritten, "")
    values |= {
        "members": team.lineup,
        "plan": quoted(reports=False),
        "reports": quoted(reports=True),
        "listing": values["code"] and f"```{values['fence']}\n{values['code']}\n```",
        "role": f"You are the team's {role.name}. " * (team.instructions == "role"),
        "instruction": "",
    }
    values["instruction"] = fill(f"{role.instruction or brief.instruction} {brief.reply}", values, "turn")
    systems = {
        "role": fill(template(state.task.files, "team"), values, "team"),
        "plain": "",
        "few-shot": f"An example of a good answer, for another requirement:\n\n{role.example or brief.example.strip()}",
    }
    return systems[team.instructions], fill(template(state.task.files, "turn"), values, "turn")


def _would_repeat(state: State, turn: Due) -> bool:
    """Turns are greedy, until that would only bring back a plan or an attempt that has failed."""
    if turn.role.does == "code":
        latest = state.round(state.head) if turn.repair else None
        return bool(latest and (latest.repeats or latest.code is None))
    jobs = sum(each.opens == (turn.team, state.task.spec) for each in turns(state))
    return turn.role.does == "plan" and jobs > bool(turn.before)
