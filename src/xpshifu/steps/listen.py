"""Hearing a reply out: streaming it, ending it when more would be waste, and counting its cost."""

import time
from collections.abc import Callable
from contextlib import aclosing

from xpshifu.journal.texts import Text
from xpshifu.languages.reply import split_reasoning
from xpshifu.models.model import Finish, Model, Request, Retry, Tokens, estimate_tokens
from xpshifu.state.records import Cost
from xpshifu.state.round_events import Replied, Streamed
from xpshifu.state.session_events import Noted
from xpshifu.steps.desk import Step
from xpshifu.user.config import Price

_TIMING_EVERY = 0.5
_LOOK_EVERY = 40  # characters
_LOOP_CHARACTERS, _LOOP_UNIT = 1_000, 250


class Listener:
    """Keeps the tally as the reply arrives, so that one cut short is logged and paid for too."""

    def __init__(self, request: Request, price: Price | None, is_enough: Callable[[str], bool]) -> None:
        self._request = request
        self._price = price
        self._is_enough = is_enough
        self._started = time.monotonic()
        self._text = self._reasoning = ""
        self._chunks = self._abandoned = 0
        self._timings: list[tuple[float, int]] = []
        self.finish: Finish | None = None
        self.cut_off = ""

    async def listen(self, model: Model) -> Step:
        looked = 0
        async with aclosing(model.stream(self._request)) as parts:
            async for part in parts:
                match part:
                    case Retry(cause):
                        self._abandoned += self._estimated_out()
                        if self._abandoned >= self._request.max_tokens:
                            self._text, self._reasoning, self._chunks = "", "", 0
                            self.cut_off = f"{cause.partition(';')[0]}, and no tokens are left for a retry"
                            return
                        self._text, self._reasoning, self._chunks, self._timings, looked = "", "", 0, [], 0
                        yield Streamed(restart=True)
                        yield Noted(cause, "warning")
                    case Finish(reason):
                        self.finish = part
                        self.cut_off = _CUT_OFF.get(reason, "")
                    case Tokens(text, reasoning):
                        self._take(text, reasoning)
                        yield Streamed(text, reasoning)
                        if self._size() - looked >= _LOOK_EVERY:
                            looked = self._size()
                            if self._should_stop():
                                return

    def replied(self) -> Replied:
        finish = self.finish or Finish("")
        answered = bool(self.finish or self._chunks or self._abandoned)
        tokens_in = finish.tokens_in or answered * estimate_tokens(self._request.text)
        tokens_out = (finish.tokens_out or self._estimated_out()) + self._abandoned
        dollars = finish.dollars
        if dollars is None and self._price:
            dollars = (tokens_in * self._price.input + tokens_out * self._price.output) / 1e6
        estimated = answered and (not finish.tokens_in or not finish.tokens_out or self._abandoned > 0)
        cost = Cost(1, tokens_in, tokens_out, self._elapsed(), dollars, estimated)
        timings = (*self._timings, (self._elapsed(), self._size()))
        return Replied(Text(self._text), Text(self._reasoning), cost, bool(self.cut_off), timings)

    def _take(self, text: str, reasoning: str) -> None:
        self._text += text
        self._reasoning += reasoning
        self._chunks += 1
        if not self._timings or self._elapsed() - self._timings[-1][0] >= _TIMING_EVERY:
            self._timings.append((self._elapsed(), self._size()))

    def _should_stop(self) -> bool:
        if _loops(self._text) or _loops(self._reasoning):
            self.cut_off = "the reply was stopped, since it repeated itself without end"
        elif self._abandoned + max(self._chunks, self._size() // 8) > self._request.max_tokens:
            # A retry would start the server's count again, and some servers keep none.
            self.cut_off = _CUT_OFF["length"]
        return bool(self.cut_off) or self._is_enough(split_reasoning(self._text)[1])

    def _estimated_out(self) -> int:
        """A server that streams token by token has counted for us."""
        size = estimate_tokens(self._text + self._reasoning)
        return self._chunks if size < 2 * self._chunks < 5 * size else size

    def _size(self) -> int:
        return len(self._text) + len(self._reasoning)

    def _elapsed(self) -> float:
        return round(time.monotonic() - self._started, 2)


_CUT_OFF = {
    "length": "the reply was cut off at the limit on tokens",
    "content_filter": "the reply was cut off by the endpoint's filter",
}


def _loops(text: str) -> bool:
    """Whether the text ends in one stretch, many times over."""
    tail = text[-_LOOP_CHARACTERS:]
    period = tail.find(tail[:_LOOP_UNIT], 1)
    return len(tail) == _LOOP_CHARACTERS and 0 < period <= _LOOP_UNIT and tail[period:] == tail[:-period]
