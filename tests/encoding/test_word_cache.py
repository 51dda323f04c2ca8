import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.encoding import pieces, word_cache
from globalpointer_ner.storage.model_folder import Splitting

from support.encoders import FAMILIES, make_tokenizer

BACKEND = make_tokenizer("wordpiece")
SPLITTING = Splitting(rules=["digits", "case"], words={"annex": [3]}, breaks=True)
CACHED = pieces.piece_encoder(BACKEND, SPLITTING)
FRAGMENTS = [
    "Ann",
    "annex",
    "Oslo",
    " ",
    " ",
    "  ",
    "(",
    ".",
    "北京",
    "e\u0301",
    "\u0301",
    "2031",
    "🎉",
    "[SEP]",
    "\u200d",
]


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), min_size=1).map("".join), min_size=1))
def test_cached_words_give_the_tokens_of_the_whole_text(texts):
    offsets = [1000 * number + 7 for number in range(len(texts))]
    np.testing.assert_array_equal(CACHED(texts, offsets), pieces._encode(BACKEND, SPLITTING, texts, offsets))


@pytest.mark.parametrize("family", FAMILIES)
def test_only_wordpiece_is_known_to_read_words_alone(family):
    assert word_cache.reads_words_alone(make_tokenizer(family)) == (family == "wordpiece")


def test_a_word_is_tokenised_once_until_the_cache_is_full(monkeypatch):
    monkeypatch.setattr(word_cache, "MAX_CHARACTERS", 10)
    asked = []
    cache = word_cache.WordCache(lambda words, offsets: asked.append(sorted(words)) or CACHED(words, offsets))
    for text in ("ann met ann", "met kai lena", "kai"):
        cache([text], [0])
    assert asked == [["ann", "met"], ["kai", "lena"], ["kai"]]
