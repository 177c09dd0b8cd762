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
