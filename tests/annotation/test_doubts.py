from dataclasses import replace

from globalpointer_ner import Document, Entity, Span
from globalpointer_ner.annotation.doubts import find_doubts
from globalpointer_ner.api.fold_predictions import LOWEST_LOGIT, FoldPrediction
from globalpointer_ner.documents import RawSpan

TEXT = "Ann left Bank of Lima"
ANN, BANK, LIMA = Span(0, 3, "PER"), Span(9, 21, "ORG"), Span(17, 21, "LOC")


def prediction(document, logits, unreachable=()):
    """That of a model that gives these logits, and has its threshold at 0."""
    entities = [Entity(*span.key, "", 0.9) for span, logit in logits.items() if logit > 0]
    guesses = [RawSpan(*span.key, "", logit) for span, logit in logits.items() if logit > -4]
    gold = [
        RawSpan(*span.key, "", logits.get(span, LOWEST_LOGIT)) for span in document.spans if span not in unreachable
    ]
    return FoldPrediction(entities, guesses, gold)


def doubts(document, scores, **options):
    return [
        (each.kind, each.gold, each.suggested)
        for each in find_doubts([document], [prediction(document, scores, **options)])
    ]


def test_labels_that_the_model_agrees_with_raise_no_doubt():
    assert doubts(Document(TEXT, (ANN, BANK, LIMA)), {ANN: 5, BANK: 1, LIMA: 3}) == []


def test_an_inner_entity_can_be_missing():
    assert doubts(Document(TEXT, (BANK,)), {BANK: 5, LIMA: 3}) == [("missing", None, LIMA)]


def test_a_swap_is_one_doubt_even_where_two_labels_may_share_a_span():
    wrong = replace(ANN, label="LOC")

    assert doubts(Document(TEXT, (wrong,)), {ANN: 5, wrong: -2}) == [("wrong label", wrong, ANN)]


def test_a_label_that_the_model_hardly_believes_in_is_not_suggested():
    assert doubts(Document(TEXT, (ANN,)), {replace(ANN, label="LOC"): -3.5}) == [("spurious", ANN, None)]


def test_the_surer_model_comes_first():
    assert [each[2] for each in doubts(Document(TEXT, ()), {ANN: 1, LIMA: 6})] == [LIMA, ANN]


def test_how_a_name_is_labelled_elsewhere_decides_between_equal_doubts():
    bare, elsewhere = Document(TEXT, ()), Document("LIMA", (Span(0, 4, "LOC"),))
    predictions = [prediction(bare, {ANN: 2, LIMA: 2}), prediction(elsewhere, {elsewhere.spans[0]: 5})]

    assert [each.suggested for each in find_doubts([bare, elsewhere], predictions)] == [LIMA, ANN]


def test_a_missing_entity_ranks_with_a_swap_of_which_the_model_is_as_sure():
    wrong = replace(ANN, label="LOC")

    assert [each[0] for each in doubts(Document(TEXT, (wrong,)), {ANN: 4, wrong: -4, LIMA: 5})] == [
        "missing",
        "wrong label",
    ]


def test_what_a_source_does_not_cover_is_not_missing():
    scores = {ANN: 5, LIMA: 5}

    assert doubts(Document(TEXT, (), labels=frozenset({"LOC"})), scores) == [("missing", None, LIMA)]
    assert doubts(Document(TEXT, (ANN,), complete=False), scores) == []
    assert len(doubts(Document(TEXT, (replace(ANN, label="ORG"),), complete=False), scores)) == 1


def test_a_span_that_the_model_cannot_produce_is_not_doubted_nor_are_its_parts_missing():
    parts = {Span(9, 13, "ORG"): 5, Span(17, 21, "ORG"): 5}

    assert doubts(Document(TEXT, (ANN, BANK)), parts, unreachable=[BANK]) == [("spurious", ANN, None)]


def test_a_doubt_has_the_line_of_its_span():
    document = Document(TEXT, (), location="a.conll:1", places=((0, "a.conll:1"), (17, "a.conll:5")))

    assert find_doubts([document], [prediction(document, {LIMA: 3})])[0].to_json()["location"] == "a.conll:5"
