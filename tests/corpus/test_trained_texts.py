import pytest

from globalpointer_ner.corpus.trained_texts import TrainedTexts
from globalpointer_ner.errors import ModelError

TRAINED = [f"Call Mira on {number}." for number in range(2000)]
OTHERS = [f"Call Mira on {number}." for number in range(2000, 12_000)]


@pytest.mark.parametrize("texts", [[], TRAINED[:1], TRAINED])
def test_digests_read_back_equal(texts):
    for digests in (TrainedTexts.of(texts), (TrainedTexts.of(texts) | TrainedTexts(complete=False)).blurred()):
        assert TrainedTexts.load(digests.dump(), "a") == digests


def test_full_digests_find_exactly_the_trained_texts_however_they_are_written():
    assert TrainedTexts.of(TRAINED).among(["call mira on 7 .", *OTHERS]) == [True] + [False] * len(OTHERS)


def test_blurred_digests_are_small_and_match_about_one_guess_in_a_hundred():
    blurred = TrainedTexts.of(TRAINED).blurred()

    assert all(text in blurred for text in TRAINED)
    assert 0.005 < sum(text in blurred for text in OTHERS) / len(OTHERS) < 0.015
    assert len(blurred.dump()[0]) < 3 * len(TRAINED)


def test_matches_by_chance_alone_count_as_none():
    blurred = TrainedTexts.of(TRAINED).blurred()

    assert not any(any(blurred.among(OTHERS[start : start + 200])) for start in range(0, len(OTHERS), 200))
    assert all(blurred.among(TRAINED[:20] + OTHERS[:180])[:20])


def test_a_model_knows_its_ancestors_texts():
    both = (TrainedTexts.of(TRAINED).blurred() | TrainedTexts.of(OTHERS[:50])).blurred()

    assert all(both.among(TRAINED[:50] + OTHERS[:50]))


def test_damaged_digests_are_named():
    with pytest.raises(ModelError, match="`trained_on` is damaged"):
        TrainedTexts.load(["18:zz"], "gpner.json")
