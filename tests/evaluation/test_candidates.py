from dataclasses import replace

import pytest

from globalpointer_ner import Recognizer
from globalpointer_ner.evaluation import candidates as module
from globalpointer_ner.evaluation.candidates import predict_with_candidates

from support.corpus import ROOT, toy_documents

DOCUMENTS = [
    replace(each, entities=None, text=f"{each.text} Ann of Oslo Bank", language=["en", "de"][number % 2])
    for number, each in enumerate(toy_documents(20))
]


def load(**changes):
    stored = Recognizer.load(ROOT / "tests/stored/v1/export")
    return Recognizer(stored.settings.model_copy(update=changes), stored.tokenizer, stored.backend)


@pytest.mark.parametrize("decoding", ["flat", "nested"])
@pytest.mark.parametrize("threshold", [None, {"PER": 0.999, "*": 1e-6}])
def test_the_predictions_are_the_recognisers_own(decoding, threshold):
    recognizer = load(decoding=decoding, language_thresholds={"de": -9.0})
    predictions, _ = predict_with_candidates(recognizer, DOCUMENTS, threshold)
    assert any(predictions) and predictions == list(recognizer.tag(DOCUMENTS, threshold=threshold))


def test_of_a_flood_of_candidates_all_above_a_higher_minimum_are_kept(monkeypatch):
    predictions, everything = predict_with_candidates(load(), DOCUMENTS, 1e-9)
    monkeypatch.setattr(module, "MAX_CANDIDATES", 100)
    same, best = predict_with_candidates(load(), DOCUMENTS, 1e-9)
    assert same == predictions and 0 < sum(map(len, best.entities)) <= 100 < sum(map(len, everything.entities))
    assert best.entities == [[each for each in own if each.score > best.min_threshold] for own in everything.entities]


def test_the_thresholds_are_those_of_the_documents_language():
    german = [each for each in DOCUMENTS if each.language == "de"]
    _, candidates = predict_with_candidates(load(language_thresholds={"de": -3.0}), german, None)
    _, expected = predict_with_candidates(load(threshold=-3.0), german, None)
    assert candidates.thresholds == expected.thresholds != predict_with_candidates(load(), german, None)[1].thresholds
