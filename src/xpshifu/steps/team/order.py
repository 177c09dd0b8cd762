"""Whose turn it is, and what is on the blackboard for them."""

from msgspec import Struct

from xpshifu.files.problem import count
from xpshifu.state.state import State
from xpshifu.steps.team.board import CODER, Turn, job, team_of
from xpshifu.steps.team.team import Role, Team


class Due(Struct, frozen=True):
    """`before` is the job's turns so far; with none, this turn opens a job."""

    team: Team
    role: Role
    before: tuple[Turn, ...] = ()

    @property
    def repair(self) -> int:
        """Which repair this is or leads to; 0 before there is code."""
        return sum(turn.role.does == "code" for turn in self.before)

    @property
    def words(self) -> str:
        """They complete the sentence "space …"."""
        if self.role.does == "code" and self.repair:
            return f"has the {self.role.name} repair, {self.repair} of {self.team.interactions}"
        doing = {"plan": "plan", "code": "write", "review": "review", "calls": "try some calls"}
        return f"has the {self.role.name} {doing[self.role.does]}"


def due(state: State) -> Due | None:
    if (team := team_of(state)) is None or state.task.faults:
        return None
    made = present_job(state)
    if made and (role := _following(state, team, made)):
        return Due(team, role, tuple(made))
    lacks_cases = state.status == "unverified" and state.task.spec and (state.snapshot.is_stub or not made)
    return Due(team, team.roles[0]) if state.wants_code or lacks_cases else None


def present_job(state: State) -> list[Turn]:
    """A job lapses when the team or the spec changes, or a round that is not the team's follows."""
    made = job(state)
    return made if made and made[0].opens == (team_of(state), state.task.spec) and made[-1].round == state.head else []


def readable(made: list[Turn] | tuple[Turn, ...]) -> list[Turn]:
    """What the next role reads: the plans, and the reports on the latest code."""
    coded = [turn.round for turn in made if turn.role.does == "code"]
    return [turn for turn in made if turn.role.does == "plan" or (turn.role.tests and turn.round in coded[-1:])]


def working_code(state: State) -> str:
    """The team's latest attempt if that was not kept, and otherwise the kept code."""
    if state.candidate and state.candidate[0].tack == CODER and present_job(state):
        code = state.candidate[1]
        return code if code in state.runs or not state.task.cases else state.code
    return state.code


def ending(state: State) -> str:
    """Why the job is over; empty while it is not."""
    team, made = team_of(state), present_job(state)
    if not (team and made) or _following(state, team, made):
        return ""
    if made[-1].role.tests:
        return "the team is done: nothing more is reported"
    if not team.roles[-1].tests:
        return "the team is done: it has nobody to test the code"
    return f"the team is done: its limit is {count(team.interactions, 'repair')}"


def _following(state: State, team: Team, made: list[Turn]) -> Role | None:
    last = made[-1]
    later = team.roles[team.roles.index(last.role) + 1 :]
    if last.role.does == "plan":
        return later[0]
    # A report that no repair could follow is not asked for.
    if sum(turn.role.does == "code" for turn in made) > team.interactions or not team.roles[-1].tests:
        return None
    if last.role.does == "code" and state.round(last.round).code is None:
        return team.coder
    if later:
        return later[0]
    run = state.runs.get(working_code(state)) if state.task.cases else None
    reported = any(turn.role.tests and not turn.clean for turn in readable(made))
    return team.coder if reported or (run and not run.green) else None
