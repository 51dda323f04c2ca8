from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.documents import Document, Entity, Span, outer_first
from globalpointer_ner.evaluation.label_issues import likely_annotation_errors
from globalpointer_ner.evaluation.mistakes import overlapping

SPANS = st.sets(
    st.builds(lambda a, b, label: Span(a, a + b, label), st.integers(0, 12), st.integers(1, 6), st.sampled_from("AB"))
)
TEXT = "Ann at Bank of Oslo"
PERSON, BANK = Span(0, 3, "PER"), Span(7, 19, "ORG")


def entity(start, end, label, score):
    return Entity(start, end, label, TEXT[start:end], score)


def test_sure_disagreements_come_surest_first_with_their_own_lines_and_all_the_gold_there():
    document = Document(TEXT, (PERSON, BANK), location="a:1", places=((0, "a:1"), (4, "a:2"), (15, "a:5")))
    inner, relabelled = entity(15, 19, "LOC", 0.99), entity(0, 3, "LOC", 0.9)
    found = [relabelled, entity(4, 6, "LOC", 0.89), entity(7, 19, "ORG", 1.0), inner]

    assert likely_annotation_errors([Document("", ()), document], [[], found]) == [
        (1, "a:5", "spurious", inner, (BANK,)),
        (1, "a:1", "wrong label", relabelled, (PERSON,)),
    ]


def test_a_label_that_was_not_annotated_is_no_error():
    found = [[entity(0, 3, "PER", 1.0), entity(15, 19, "LOC", 1.0)]]
    suspects = likely_annotation_errors([Document(TEXT, (), labels=frozenset({"LOC"}))], found)
    assert [suspect.predicted.text for suspect in suspects] == ["Oslo"]


@given(SPANS, SPANS)
def test_the_sweep_finds_the_overlaps_that_trying_every_pair_does(spans, others):
    assert dict(overlapping(spans, others)) == {
        span: [other for other in outer_first(others) if other.start < span.end and span.start < other.end]
        for span in spans
    }
