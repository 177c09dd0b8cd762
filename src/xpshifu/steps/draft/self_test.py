"""The drafter's checks, tried offline on one sound plan and on each way of spoiling it."""

import json

from xpshifu.files.problem import Problem
from xpshifu.languages import read_task
from xpshifu.steps.draft.plan import faults, read_plan

DISCLAIMER = (
    "It calls no model, so it does not prove that yours can draft, nor that a draft's expected values are right."
)
_SOUND = [
    {"name": "even", "kind": "normal", "input": "half(8)", "expected": "4", "reason": "the usual"},
    {"name": "zero", "kind": "boundary", "input": "half(0)", "expected": "0", "reason": "the least"},
    {"name": "odd", "kind": "invalid", "input": "half(3)", "expected": "raises ValueError", "reason": "no whole half"},
]
_SPOILED = {
    "an extra field": {"weight": "1"},
    "a blank name": {"name": " "},
    "a repeated name": {"name": "even"},
    "a missing kind": {"kind": "normal"},
    "an input that does not fit": {"input": "half(1, 2)"},
    "code for a value": {"expected": "open('x')"},
}


def self_test() -> dict[str, bool]:
    """Each check, and whether it held."""
    checks = {"a sound plan passes": _passes(_SOUND), "too few cases fail": not _passes(_SOUND[:2])}
    return checks | {
        f"{what} fails": not _passes([*_SOUND[:2], _SOUND[2] | change]) for what, change in _SPOILED.items()
    }


def _passes(cases: list[dict[str, str]]) -> bool:
    task = read_task({"xpshifu.yaml": "target: half.py\nentry: half(n)\n"})
    try:
        return not list(faults(read_plan(json.dumps({"cases": cases})), task))
    except Problem:
        return False
