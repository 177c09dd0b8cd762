"""The blackboard. Each turn is tied to a round, so undo and going back take the turns with them."""

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.journal.texts import Text
from xpshifu.state.records import Cost, Live
from xpshifu.state.state import Event, State
from xpshifu.steps.solve.guidance import unworded
from xpshifu.steps.team.team import Role, Team

CODER = "coder"  # the tack of a team's rounds


class Turn(Struct, frozen=True, eq=False):
    role: Role
    round: int  # the coder's own; for any other role, the head when it wrote
    # The team and the spec, on the first turn of a job.
    opens: tuple[Team, str] | None = None
    text: str = ""
    clean: bool = False  # a report that finds nothing
    edited: bool = False
    model: str = ""
    cost: Cost = Cost()

    @property
    def purpose(self) -> str:
        return f"the {self.role.name} writes a {self.role.writes}"


class Board(Struct, frozen=True):
    turns: tuple[Turn, ...] = ()
    begun: Turn | None = None


class Chosen(Struct, frozen=True):
    team: Team | None = None


def team_of(state: State) -> Team | None:
    return state.part(Chosen).team


def turns(state: State, head: int | None = None) -> list[Turn]:
    """Of every job on the way to a round, by default the head."""
    every = state.part(Board).turns
    on_the_way = {0: ""} | {each.number: each.tack for each in state.ancestry(head)} if every else {}
    return [
        turn
        for turn in every
        if turn.round in on_the_way and (turn.role.does != "code" or on_the_way[turn.round] == CODER)
    ]


def job(state: State, head: int | None = None) -> list[Turn]:
    """The turns of the latest job."""
    made = turns(state, head)
    return made[max((place for place, turn in enumerate(made) if turn.opens), default=len(made)) :]


def under_way(state: State) -> Turn | None:
    begun = state.part(Board).begun
    if begun and begun.role.does == "code":
        return (
            begun
            if state.open_round and (state.open_round.number, state.open_round.tack) == (begun.round, CODER)
            else None
        )
    return begun if begun and state.live.purpose == begun.purpose else None


def _undoably(state: State, label: str, made: tuple[Turn, ...]) -> State:
    return unworded(state).undoably(label, Board(state.part(Board).turns), Board(made)).but(live=Live())


class TeamChosen(Event, frozen=True):
    team: Team | None = None

    def apply(self, state: State) -> State:
        words = f"the team is {self.team.name}: {self.team.lineup}" if self.team else "the model works alone"
        return unworded(state).with_part(Chosen(self.team)).noting(words)


class TurnBegan(Event, frozen=True):
    """The coder's turn is the round that follows. Any other ends with `Posted`."""

    role: str
    opens: bool = False

    def apply(self, state: State) -> State:
        if (team := team_of(state)) is None:
            raise ValueError("there is no team")
        role, made = {role.name: role for role in team.roles}[self.role], state.part(Board).turns
        opens = (team, state.task.spec) if self.opens else None
        if role.does == "code":
            turn = Turn(role, len(state.rounds) + 1, opens)
            return state.with_part(Board((*(each for each in made if each.round < turn.round), turn), turn))
        turn = Turn(role, state.head, opens)
        return state.with_part(Board(made, turn)).but(live=Live(purpose=turn.purpose))


class Posted(Event, frozen=True):
    text: Text
    model: str
    cost: Cost
    clean: bool = False

    def apply(self, state: State) -> State:
        board = state.part(Board)
        if board.begun is None:
            raise ValueError("no turn has begun")
        turn = replace(board.begun, text=self.text, clean=self.clean, model=self.model, cost=self.cost)
        return _undoably(state, f"the {turn.role.name}'s {turn.role.writes}", (*board.turns, turn)).noting(
            summary(turn)
        )


class Amended(Event, frozen=True):
    """The Shifu's own words, in the place of the latest turn of a role. An empty report finds nothing."""

    role: str
    text: Text

    def apply(self, state: State) -> State:
        old = {turn.role.name: turn for turn in job(state)}[self.role]
        new = replace(old, text=self.text, clean=old.role.tests and not self.text, edited=True)
        label = f"edited the {old.role.name}'s {old.role.writes}"
        made = tuple(new if turn is old else turn for turn in state.part(Board).turns)
        return _undoably(state, label, made).noting(label)


def summary(turn: Turn) -> str:
    if not turn.role.tests:
        return f"the {turn.role.name} wrote {'a' if turn.text else 'no'} plan"
    return f"the {turn.role.name} {'finds nothing' if turn.clean else 'reports a problem'}"
