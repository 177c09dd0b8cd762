import msgspec
from hypothesis import example, given
from hypothesis import strategies as st

from xpshifu.runners.answer import Answer
from xpshifu.runners.verdict import Outcome, judge
from xpshifu.task.case import Case

KINDS = st.sampled_from(["list", "tuple", "set", "dict", "int", "float", "bytes", "opaque", "forms", "other", 1])
ENCODED = st.recursive(
    st.sampled_from([None, True, 1, 1.5, "", "ff", "\ud800", {}, []]),
    lambda inner: st.builds(lambda kind, items: [kind, *items], KINDS, st.lists(inner, max_size=4)),
    max_leaves=8,
)


@given(ENCODED, st.sampled_from([7, [7, "a"], {7: 1}, frozenset([7]), "a\nb"]))
@example(["dict", ["opaque", "\ud800"], 1], {7: 1})
def test_whatever_a_worker_sends_as_a_wrong_result_is_red(encoded, expected):
    outcome = Outcome([encoded])
    verdict = judge(Case((1,), output=expected), outcome, 1)
    assert not verdict.passed
    assert msgspec.json.encode(verdict)
    assert not Answer.of(outcome, (None, True)).agrees(Answer(expected))
