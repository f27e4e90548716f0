"""Valid JSON documents, damaged at random places."""

import copy

from hypothesis import strategies as st

AWKWARD = [
    "",
    "\x00",
    "\ud800",
    "a\n",
    "x" * 600,
    -1,
    0,
    1,
    2**31,
    2**63,
    10**30,
    1.0,
    1.5,
    1e308,
    True,
    None,
]
TIMES = ["0001-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999Z", "2026-02-30T00:00:00.000Z"]
VALUES = st.recursive(
    st.sampled_from([*AWKWARD, *TIMES]) | st.text(max_size=4) | st.integers(-3, 30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)


def places(value):
    """Every (container, key) inside a document."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@st.composite
def mutations(draw, document):
    """The document with up to three values dropped, replaced, or copied from elsewhere in it."""
    document = copy.deepcopy(document)
    for _ in range(draw(st.integers(1, 3))):
        everywhere = st.sampled_from(list(places(document)))
        container, key = draw(everywhere)
        match draw(st.sampled_from(["drop", "replace", "replace", "copy"])):
            case "drop":
                del container[key]
            case "replace":
                container[key] = draw(VALUES)
            case "copy":
                other, other_key = draw(everywhere)
                container[key] = copy.deepcopy(other[other_key])
    return document
