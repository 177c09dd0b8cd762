"""The calling check: for each sample request, does the model choose the right call? No tool runs."""

from collections.abc import Sequence

from xpshifu.files.problem import Problem
from xpshifu.files.safe import shorten
from xpshifu.steps.consult import Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.tools.asking import Asker
from xpshifu.steps.tools.transcript import Said, Spoke
from xpshifu.steps.tools.verdicts import Picked, toolbox_of
from xpshifu.toolbox.arguments import checked_call, shown
from xpshifu.toolbox.contents import Toolbox
from xpshifu.toolbox.folder import REQUESTS
from xpshifu.toolbox.requests import Sample


async def check_calling(desk: Desk, purse: Purse, samples: Sequence[Sample]) -> Step:
    """It makes one call for each request, whatever the budget of calls."""
    model, toolbox = await desk.model(), toolbox_of(desk.state)
    asker = Asker(desk, model, purse)
    for number, sample in enumerate(samples, 1):
        try:
            sample.arguments(toolbox.tools)
        except Problem as problem:
            got, right_tool, passed = f"nothing, since {REQUESTS} is wrong here: {problem.message}", False, False
        else:
            yield asker.ask(f"checking request {number} of {len(samples)}", toolbox, [Said(text=sample.ask)])
            got, right_tool, passed = (
                (asker.cut_off, False, False) if asker.cut_off else _judged(toolbox, sample, asker.reply)
            )
        yield Picked(toolbox.digest, model.name, sample.ask, sample.call, got, right_tool, passed)


def _judged(toolbox: Toolbox, sample: Sample, reply: Spoke) -> tuple[str, bool, bool]:
    got = ", ".join(shown(each.name, each.arguments) for each in reply.calls)
    if not reply.calls:
        return f"no call: {shorten(reply.text, 200)}", not sample.tool, not sample.tool
    if not sample.tool or [each.name for each in reply.calls] != [sample.tool]:
        return got, False, False
    try:
        tool, arguments = checked_call(toolbox.tools, sample.tool, reply.calls[0].arguments)
    except Problem as problem:
        return f"{got}: {problem}", True, False
    return got, True, sample.is_met_by(toolbox.tools, tool.name, arguments)
