import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.evaluation.mistakes import sort_outcomes
from globalpointer_ner.evaluation.scores import Counts, score
from globalpointer_ner.evaluation.seqeval_scores import seqeval_scores
from globalpointer_ner.io.tags import tags_to_spans
from globalpointer_ner.io.words import join_words

from support.breakdown import confusion, slices

SPANS = st.sets(
    st.builds(lambda a, b, label: Span(a, a + b, label), st.integers(0, 8), st.integers(1, 4), st.sampled_from("AB"))
)


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_those_of_seqeval_on_random_tags(seed):
    generator, tags = random.Random(seed), ["O", "O", "B-A", "I-A", "B-x-y", "I-x-y"]
    gold = [generator.choices(tags, k=9) for _ in range(30)]
    found = [[tag if generator.random() < 0.8 else generator.choice(tags) for tag in row] for row in gold]
    text, offsets = join_words(["w"] * 9)
    documents = [Document(text, tuple(tags_to_spans(row, offsets, row))) for row in gold]
    predictions = [tags_to_spans(row, offsets, row) for row in found]

    ours, theirs = score(documents, predictions), classification_report(gold, found, output_dict=True)

    rows = {"micro avg": ours, "macro avg": ours["macro"], **ours["labels"]}
    for name, row in [*rows.items(), ("micro avg", seqeval_scores(documents, predictions))]:
        assert [row["precision"], row["recall"], row["f1"]] == pytest.approx(list(theirs[name].values())[:3])


def test_f1_comes_from_counts_and_not_from_a_mean_over_texts():
    spans = [Span(n, n + 1, "A") for n in range(3)]
    assert score([Document("abc", (spans[0],)), Document("abc", tuple(spans))], [spans[:1], []])["f1"] == 0.4


def test_inner_recall_and_languages():
    outer, inner = Span(0, 5, "ORG"), Span(2, 5, "LOC")
    documents = [Document("a bcd", (outer, inner), language=language) for language in ("en", "de")]
    result = score(documents, [[outer, inner], [outer]])
    assert result["inner"]["recall"] == 0.5
    assert {name: row["recall"] for name, row in result["languages"].items()} == {"en": 1, "de": 0.5}


def test_mistakes_are_sorted_into_their_kinds():
    gold = [Span(0, 2, "A"), Span(3, 5, "A"), Span(6, 9, "A"), Span(10, 12, "A")]
    outcomes = sort_outcomes(gold, [Span(0, 2, "A"), Span(3, 5, "B"), Span(7, 9, "A"), Span(12, 14, "B")])
    assert [each.kind for each in outcomes] == ["correct", "wrong label", "wrong boundary", "missed", "spurious"]
    assert confusion(outcomes) == {("A", "A"): 1, ("A", "B"): 1, ("A", None): 2, (None, "A"): 1, (None, "B"): 1}


@given(SPANS, SPANS)
def test_outcomes_and_slices_count_every_span_once(gold, found):
    outcomes = sort_outcomes(sorted(gold), sorted(found))
    assert sorted(each.gold for each in outcomes if each.gold) == sorted(gold)
    assert sorted(each.predicted for each in outcomes if each.predicted) == sorted(found)
    for rows in slices([Document("a bb c dd e f", tuple(gold))], [sorted(found)], {"bb"}).values():
        assert sum(rows.values(), Counts()) == Counts(len(gold), len(found), len(gold & found))
        assert all(row.correct <= row.gold for row in rows.values())
