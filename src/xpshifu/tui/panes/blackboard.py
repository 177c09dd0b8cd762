"""Pane 5: what each role of the team has written, and the turn that is being written now."""

from xpshifu.files.problem import count
from xpshifu.languages.reply import code_so_far, split_reasoning
from xpshifu.state.records import Note
from xpshifu.state.state import State
from xpshifu.state.wording import round_result
from xpshifu.steps.team.board import Board, Turn, job, team_of, under_way
from xpshifu.steps.team.order import due, ending
from xpshifu.tui.panes.details import OUTCOME_SIGNS, reasoning_of, round_tone
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import Row, cut, width_of, wrapped
from xpshifu.tui.view import View

_LONGEST = 8_000  # characters of a turn


class BlackboardPane(TaskPane):
    offers = ("amend", "team", "zoom", "prompt")

    def inputs(self, view: View) -> tuple[object, ...]:
        state = view.state
        live = state.live.reply, state.live.reasoning, state.live.purpose
        latest = state.log, state.rounds[-1:], state.head, state.model_doing
        return state.part(Board), latest, view.viewing, live, self.size.height

    def lay_out(self, view: View) -> None:
        state, team = view.state, team_of(view.state)
        if team is None:
            self.rows = []
            return
        now = under_way(state) if view.viewing is None else None
        made = [] if now and now.opens else job(state, view.viewing)
        blocks = [self._turn(state, turn) for turn in made] + ([self._arriving(state, now)] if now else [])
        empty = wrapped(f"Nothing yet. The team is: {team.lineup}.", self.width, "muted")
        spaced = [[*block, *[[]] * (self.size.height > 11)] for block in blocks[:-1]]
        latest = [*(blocks[-1] if blocks else empty), *([] if now or view.viewing is not None else self._news(state))]
        self.rows = [row for block in (*spaced, latest) for row in block]
        # A finished turn is read from its start.
        self.top = len(self.rows) - len(latest) * (not now)
        following = now or due(state)
        names = [(role.name, "warning" if following and role == following.role else "muted") for role in team.roles]
        lineup = [piece for name in names for piece in ((" › ", "muted"), name)][1:]
        self.entitle([self.heading, (f"  {team.name}", "muted")], lineup * (width_of(lineup) < self.width - 2))

    def _turn(self, state: State, turn: Turn) -> list[Row]:
        if turn.role.does == "code":
            round_ = state.round(turn.round)
            result, tone = round_result(round_)
            sign = OUTCOME_SIGNS[round_.outcome], round_tone(round_)
            heading = self._heading(turn, sign, f"round {round_.number}", f"{round_.model}, {round_.cost}")
            return [heading, *wrapped(result, self.width, tone, "  ")]
        what = "plan" if not turn.role.tests else "finds nothing" if turn.clean else "finds a problem"
        source = "edited by you" if turn.edited else f"{turn.model}, {turn.cost}"
        heading = self._heading(turn, ("■", "accent"), what, source)
        return [heading, *self._text(turn.text, "muted" if turn.clean else "plain")]

    def _arriving(self, state: State, turn: Turn) -> list[Row]:
        live = state.live
        said = code_so_far(live.reply) if turn.role.does == "code" else split_reasoning(live.reply)[1]
        thought = count(len(reasoning_of(live.reasoning, live.reply).split()), "word")
        doing = (
            "writing…" if said else f"reasoning: {thought}" if live.reasoning or live.reply[:2] == "<t" else "reading…"
        )
        return [self._heading(turn, ("◌", "warning"), doing, ""), *self._text(said[-_LONGEST:], "plain")]

    def _heading(self, turn: Turn, sign: tuple[str, str], what: str, source: str) -> Row:
        row = [(f"{sign[0]} ", sign[1]), (cut(turn.role.name, self.width // 2), "plain bold"), (f"  {what}", "plain")]
        fitting = [
            each for each in (source, source.rpartition(", ")[2]) if width_of([*row, (each, "")]) + 2 <= self.width
        ]
        return [*row, *((f"  {each}", "muted") for each in fitting[:1])]

    def _text(self, text: str, style: str) -> list[Row]:
        lines = [line for line in text[:_LONGEST].split("\n") if line.strip()]
        return wrapped("\n".join(lines), self.width, style, "  ") if lines else []

    def _news(self, state: State) -> list[Row]:
        """This pane may be in the log's place, so it passes on what has gone wrong."""
        latest = state.log.top if state.log else None
        if isinstance(latest, int) and state.round(latest).outcome == "stopped":
            latest = Note(state.round(latest).reason, "warning")
        trouble = isinstance(latest, Note) and latest.tone in ("bad", "warning") and not latest.text.startswith("red ")
        rows = (
            wrapped(latest.text[:2_000], self.width, latest.tone, "! ") if isinstance(latest, Note) and trouble else []
        )
        if state.model_doing:
            rows += wrapped(state.model_doing[0], self.width, "muted", "◌ ")
        return [*(wrapped(words, self.width, "muted", "· ") if (words := ending(state)) else []), *rows]
