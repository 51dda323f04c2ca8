import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.inference.decoding import Candidate, Nesting, decode
from globalpointer_ner.storage.model_folder import ModelSettings

LABELS = ["DATE", "LOC", "ORG"]
DATE, LOC, ORG = range(3)
LEARNED = Nesting.of(ModelSettings(labels=LABELS, nesting={"ORG": ["LOC"]}, sharing=[("DATE", "LOC")]))
places = st.tuples(st.integers(0, 6), st.integers(0, 3), st.integers(0, 2))


@pytest.mark.parametrize(
    ("best", "other", "both"),
    [
        ((0, 3, ORG), (2, 3, LOC), True),
        ((2, 3, LOC), (0, 3, ORG), True),
        ((0, 3, LOC), (2, 3, ORG), False),
        ((0, 3, DATE), (1, 1, DATE), False),
        ((0, 1, LOC), (0, 1, ORG), False),
        ((0, 1, LOC), (0, 1, DATE), True),
    ],
)
def test_of_two_spans_that_the_data_never_nests_the_better_stays(best, other, both):
    spans = [Candidate(*best, 2.0), Candidate(*other, 1.0)]
    assert decode(reversed(spans), "nested", LEARNED) == spans[: 1 + both]
    assert decode(spans, "nested", Nesting.of(ModelSettings(labels=LABELS))) == spans


@given(st.lists(places, max_size=10, unique=True), st.sampled_from(["flat", "nested", "all"]))
def test_decoding_is_the_greedy_choice_over_sets_of_tokens(found, decoding):
    spans = [Candidate(first, first + width, label, -rank) for rank, (first, width, label) in enumerate(found)]

    def clash(one, other):
        mine, theirs = ({*range(each.first, each.last + 1)} for each in (one, other))
        if decoding == "flat" or not mine & theirs:
            return bool(mine & theirs)
        if mine == theirs:
            return {one.label, other.label} != {DATE, LOC}
        if mine > theirs or mine < theirs:
            return (one.label, other.label) != ((ORG, LOC) if mine > theirs else (LOC, ORG))
        return decoding == "nested"

    expected = []
    for span in spans:
        expected += [] if any(clash(span, kept) for kept in expected) else [span]
    assert decode(reversed(spans), decoding, LEARNED) == expected
