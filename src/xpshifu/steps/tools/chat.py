"""One exchange of a chat: the model calls tools and reads their results until it can answer."""

from contextlib import suppress

from xpshifu.files.problem import Problem, count
from xpshifu.models.model import ToolCall
from xpshifu.steps.consult import Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.tools.asking import Asker
from xpshifu.steps.tools.caller import Caller
from xpshifu.steps.tools.transcript import Remarked, Returned, Said, Spoke, Transcript
from xpshifu.steps.tools.verdicts import toolbox_of
from xpshifu.toolbox.arguments import shown

MOST_STEPS = 8
MOST_CALLS = 16  # in one step


async def exchange(desk: Desk, purse: Purse, transcript: Transcript, caller: Caller) -> Step:
    steps = min(MOST_STEPS, purse.calls)
    try:
        asker, made, offering = Asker(desk, await desk.model(), purse), set[str](), True
        for step in range(1, steps + 1):
            desk.refresh()
            toolbox = toolbox_of(desk.state)
            if offering and step == steps > 1:
                transcript.add(Remarked(text=f"the limit is {count(steps, 'step')}, so it must answer now"))
                offering = False
            yield asker.ask("thinking", toolbox, transcript.entries, offering=offering)
            reply = asker.reply
            calls = [shown(each.name, each.arguments) for each in reply.calls]
            if not asker.is_native and offering and not reply.text and made.issuperset(calls):
                offering = False  # held to a schema, a small model repeats its call where it should answer
                continue
            transcript.add(reply)
            if not calls:
                if asker.cut_off or not reply.text:
                    transcript.add(Remarked(text=asker.cut_off or "the reply was empty"))
                return
            made.update(calls)
            for number, call in enumerate(reply.calls):
                transcript.add(await caller.call(toolbox, call) if number < MOST_CALLS else _too_many(call))
        transcript.add(Remarked(text=f"the budget of {count(steps, 'call')} is spent"))
    finally:
        with suppress(Problem):
            size = len(transcript.entries)
            transcript.settle("the chat was stopped")
            if len(transcript.entries) == size and isinstance(transcript.entries[-1], Said | Returned):
                transcript.add(Remarked(text="this ended with no answer"))


def answer_of(transcript: Transcript) -> str | None:
    """None if the last exchange ended without one."""
    last = transcript.entries[-1] if transcript.entries else None
    return last.text if isinstance(last, Spoke) else None


def _too_many(call: ToolCall) -> Returned:
    return Returned(call.id, failed=True, text=f"it did not run: at most {MOST_CALLS} calls can be made at once")
