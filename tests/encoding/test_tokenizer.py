import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.encoding.alignment import window_example
from globalpointer_ner.encoding.batches import collate, collate_windows
from globalpointer_ner.encoding.splitting import WORD, cut_points, inside_word
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.encoding.windows import Window
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting

from support.encoders import FAMILIES, make_tokenizer

PIECES = [*"aB ΣİßÉ1.,'\n\t▁年去ー한กั้कि्ष🎉\u0301\u200d\u200b\ud83cﬁ½…", "[SEP]", "today"]
awkward = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@pytest.fixture(scope="module", params=FAMILIES)
def tokenizer(request):
    return Tokenizer(make_tokenizer(request.param), Splitting(lowercase=True, words={"today": [2]}), True)


def plain(arrays):
    return [np.asarray(values).tolist() for values in astuple(arrays)]


@given(st.lists(awkward, max_size=5))
def test_texts_encoded_together_get_the_tokens_that_they_get_alone(tokenizer, texts):
    assert [*map(plain, tokenizer.encode(texts))] == [plain(tokenizer.encode([text])[0]) for text in texts]


@given(awkward)
def test_cuts_and_words_are_those_that_patterns_find(text):
    edges = {edge for match in regex.finditer(r"[\p{P}\p{S}]\p{M}*", text) for edge in match.span()}
    expected = sorted(edge for edge in edges if 0 < edge < len(text) and " " not in text[edge - 1 : edge + 1])
    assert cut_points(text, Splitting()) == expected
    inside = [place for match in WORD.finditer(text) for place in range(match.start() + 1, match.end())]
    assert np.flatnonzero(inside_word(text)).tolist() == inside


def test_a_text_of_many_parts_is_its_sentences_in_a_row(tokenizer):
    sentence, times = "Ann met Cafe\u0301 भारत today. ", 2000
    one, many = tokenizer.encode([sentence, sentence * times])
    assert many.ids.tolist() == one.ids.tolist() * times
    assert many.ends.tolist() == [end + len(sentence) * n for n in range(times) for end in one.ends.tolist()]


def test_encoding_in_steps_pauses_and_gives_the_same(tokenizer):
    text = "we met ann " * 4000
    *pauses, joined = tokenizer.encode_in_steps(["Kai left", text])
    assert len(pauses) > 1 and not any(pauses) and plain(joined.of_text(1)) == plain(tokenizer.encode([text])[0])


def test_a_pickled_tokenizer_still_reads_special_tokens_as_text(tokenizer):
    copy = pickle.loads(pickle.dumps(tokenizer))
    assert copy.backend.encode_special_tokens
    assert plain(copy.encode(["[SEP] Today"])[0]) == plain(tokenizer.encode(["[SEP] Today"])[0])


EMOJI = ["🇳🇴", "🇳", "👍🏽", "👨\u200d👩\u200d👧", "1\ufe0f\u20e3", "🏴\U000e0067\U000e007f", "\u1112\u1161\u11ab", "น้ำ"]


@given(st.lists(st.sampled_from([*EMOJI, "e\u0301", "a", " ", ","]), max_size=8).map("".join))
def test_spans_start_and_end_between_graphemes(tokenizer, text):
    (tokens,) = Tokenizer(tokenizer.backend, Splitting(rules=["digits", "letters"]), False).encode([text])
    boundaries = {0, *(match.end() for match in regex.finditer(r"\X", text))}
    assert {*tokens.starts[tokens.can_start].tolist(), *tokens.ends[tokens.can_end].tolist()} <= boundaries


def test_each_of_two_flags_can_be_a_span(tokenizer):
    (tokens,) = tokenizer.encode(["🇳🇴🇵🇪"])
    assert (tokens.starts[tokens.can_start].tolist(), tokens.ends[tokens.can_end].tolist()) == ([0, 2], [2, 4])


def test_threads_share_a_tokenizer(tokenizer):
    jobs = [[f"Ann {chr(0x4E00 + 50 * job + n)} met {n}, today" for n in range(50)] for job in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(tokenizer.encode, jobs))
    assert [[*map(plain, each)] for each in together] == [[*map(plain, tokenizer.encode(job))] for job in jobs]


def test_windows_are_padded_with_their_special_tokens():
    tokenizer = Tokenizer(make_tokenizer("wordpiece"), Splitting(), True)
    long, short = tokenizer.encode(["a B c d", "e"])
    rows = [(long, Window(1, 3)), (short, Window(0, 1))]
    settings = ModelSettings(labels=["A"], max_span=2)
    *_, joined = tokenizer.encode_in_steps(["a B c d", "e"])
    batch = collate_windows(joined.tokens, np.array([1, 4]), np.array([2, 1]), tokenizer, settings)
    b, c, e = map(tokenizer.backend.token_to_id, "bce")
    assert batch.ids.tolist() == [[2, b, c, 3], [2, e, 3, 0]] and batch.capitals.tolist() == [[0, 1, 0, 0], [0] * 4]
    assert batch.attention.sum(axis=1).tolist() == [4, 3]
    assert np.argwhere(batch.candidates[:, 0]).tolist() == [[0, 1, 0], [0, 1, 1], [0, 2, 0], [1, 1, 0]]
    assert plain(batch) == plain(collate([window_example(*row) for row in rows], tokenizer, settings))
