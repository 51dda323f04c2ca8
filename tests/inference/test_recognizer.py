from itertools import combinations, count, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner import Recognizer
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings, UsageError
from globalpointer_ner.evaluation.scores import score
from globalpointer_ner.inference.backend import Backend
from globalpointer_ner.inference.decoding import Candidate, decode
from globalpointer_ner.inference.reach import audit_reach
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting

from support.corpus import PEOPLE, PLACES, toy_documents
from support.encoders import FAMILIES, make_tokenizer

NAMES = {"PER": PEOPLE, "LOC": PLACES, "ORG": [f"Bank of {place}" for place in PLACES]}


class GoldBackend(Backend):
    """Finds the toy corpus's names by their ids. It knows nothing of windows or offsets."""

    batch_tokens = 200

    def __init__(self, tokenizer):
        self.names = [[tokens.ids.tolist() for tokens in tokenizer.encode(names)] for names in NAMES.values()]

    def scores(self, batch):
        scores = np.full((len(batch.ids), len(NAMES), *batch.candidates.shape[2:]), -5, dtype=np.float32)
        for row, _, start, width in zip(*np.nonzero(batch.candidates), strict=True):
            for label, names in enumerate(self.names):
                scores[row, label, start, width] += 10 * (batch.ids[row, start : start + width + 1].tolist() in names)
        return scores


def gold_recognizer(family, max_length=48):
    settings = ModelSettings(labels=list(NAMES), max_length=max_length, max_span=20, decoding="nested")
    tokenizer = Tokenizer(make_tokenizer(family), Splitting(), True)
    return Recognizer(settings, tokenizer, GoldBackend(tokenizer))


def one_page(documents, separator):
    text, spans = "", []
    for document in documents:
        spans += [Span(span.start + len(text), span.end + len(text), span.label) for span in document.spans]
        text += document.text + separator
    return Document(text, tuple(spans))


@pytest.fixture(scope="module")
def recognizer(model):
    return Recognizer.load(model)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("max_length", [48, 512])
def test_a_backend_that_returns_gold_scores_one_through_windows_and_alignment(family, max_length):
    documents = [*toy_documents(20), *(one_page(toy_documents(150), gap) for gap in (" ", "\r\n", " 🎉\u200b北京 "))]
    found = gold_recognizer(family, max_length).predict([document.text for document in documents])
    assert [[entity.key for entity in own] for own in found] == [[s.key for s in each.spans] for each in documents]


def test_gold_off_the_token_grid_is_a_reported_miss():
    recognizer, findings = gold_recognizer("wordpiece"), Findings()
    documents = [Document("Ann left today", (Span(0, 3, "PER"), Span(9, 11, "LOC")), location="dev:7")]
    assert score(documents, recognizer.predict(["Ann left today"]))["recall"] == 0.5
    assert audit_reach(documents, recognizer.tokenizer, recognizer.settings, findings).best_recall() == 0.5
    assert [(each.location, "'to'" in each.message) for each in findings] == [("dev:7", True)]


def test_a_repeated_name_keeps_each_mention_and_punctuation_needs_no_space(recognizer):
    (found,) = recognizer.predict(["Ann left Oslo. Ann left Oslo."])
    assert [entity.key for entity in found] == [(0, 3, "PER"), (9, 13, "LOC"), (15, 18, "PER"), (24, 28, "LOC")]
    assert [entity.text for entity in found] == ["Ann", "Oslo"] * 2


def test_a_model_trained_on_sentences_reads_a_long_page(recognizer):
    page = one_page(toy_documents(300, seed=5), " ")
    assert score([page], recognizer.predict([page.text]))["f1"] > 0.95


def test_blank_texts_get_their_own_results(recognizer):
    assert [len(own) for own in recognizer.predict(["we met Lena today .", "", " "])] == [1, 0, 0]
    assert recognizer.predict([]) == []


@pytest.mark.parametrize(("texts", "message"), [("Mira", "Wrap it in a list"), (["Mira", None], r"texts\[1\]")])
def test_anything_but_a_list_of_strings_is_refused(recognizer, texts, message):
    with pytest.raises(UsageError, match=message):
        recognizer.predict(texts)


def test_a_mixed_batch_gives_what_one_at_a_time_does(recognizer):
    texts = [one_page(toy_documents(size, seed=size), " ").text for size in (1, 30, 2, 7, 1)]
    for together, text in zip(recognizer.predict(texts), texts, strict=True):
        (alone,) = recognizer.predict([text])
        assert [entity.key for entity in together] == [entity.key for entity in alone]
        assert [entity.score for entity in together] == pytest.approx([entity.score for entity in alone], abs=1e-4)


def test_a_threshold_keeps_exactly_the_scores_above_it(recognizer):
    texts = ["left Town Berg of Said we Bank Kai Voss in at New", *(each.text for each in toy_documents(30))]
    everything = [entity for own in recognizer.predict(texts, threshold=1e-6) for entity in own]
    kept = [entity for own in recognizer.predict(texts, threshold=0.9) for entity in own]
    assert kept == [entity for entity in everything if entity.score > 0.9] and 0 < len(kept) < len(everything)
    with pytest.raises(UsageError, match="probability"):
        recognizer.predict(texts, threshold=2)


def test_stream_answers_before_its_input_ends(recognizer):
    endless = ("we met Lena today . " * 50 for _ in count())
    assert len(list(islice(recognizer.stream(endless), 2))) == 2


def test_a_batch_that_does_not_fit_in_memory_is_split(model, monkeypatch):
    recognizer, texts = Recognizer.load(model), [each.text for each in toy_documents(20)]
    expected, states = recognizer.predict(texts), recognizer.backend.model.states

    def cramped(embeddings, attention):
        if len(embeddings) > 3:
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory")
        return states(embeddings, attention)

    monkeypatch.setattr(recognizer.backend.model, "states", cramped)
    assert [[e.key for e in own] for own in recognizer.predict(texts)] == [[e.key for e in own] for own in expected]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 4), st.integers(0, 1)), unique=True, max_size=14))
def test_decoding_keeps_a_span_unless_a_better_kept_one_clashes(spans):
    candidates = [Candidate(first, first + width, label, -rank) for rank, (first, width, label) in enumerate(spans)]

    def clash(one, other, decoding):
        a, b = (set(range(span.first, span.last + 1)) for span in (one, other))
        return bool(a & b) and (decoding == "flat" or not (a <= b or b <= a))

    assert decode(candidates, "all") == candidates
    for decoding in ("flat", "nested"):
        kept = decode(reversed(candidates), decoding)
        assert not any(clash(*pair, decoding) for pair in combinations(kept, 2))
        for dropped in set(candidates) - set(kept):
            assert any(clash(dropped, span, decoding) and span.score > dropped.score for span in kept)
