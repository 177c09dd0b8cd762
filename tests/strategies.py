"""Values of every kind that a case can hold."""

from hypothesis import strategies as st

scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.integers(1, 6000).map(lambda digits: 10**digits + 1)
    | st.floats()
    | st.text()
    | st.sampled_from(["no", "12:30", "2024-01-01", "1", "null", " x ", "a: b", "# c", "<<", "->", "“q”", "\x85"])
    | st.binary(max_size=8)
)
keys = scalars.filter(lambda value: value == value)
keys = keys | st.tuples(keys, keys)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.lists(inner, max_size=4).map(tuple)
        | st.frozensets(keys, max_size=4)
        | st.dictionaries(keys, inner, max_size=4)
    ),
    max_leaves=10,
)
_SIGNS = [
    *"\0\r\n\t\x85\ufeff“”\\\"'()[]{},:;#.*=-|?!&²",
    "",
    "->",
    "1e999",
    "!set ",
    "!!float ",
    "*a",
    "<<: ",
    "---\n",
]


@st.composite
def garbled(draw, *sound):
    """One of the sound texts, with a few signs put in or over it."""
    text = draw(st.sampled_from(sound))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(_SIGNS)) + text[at + draw(st.integers(0, 2)) :]
    return text
