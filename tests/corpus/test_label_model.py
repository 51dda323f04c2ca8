import random
from dataclasses import replace

import pytest

from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.label_model import combine, estimate_reliability
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.corpus.weak import weak_data
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.augmentation import join

TRUE = [
    Document(f"Ann{number} left Oslo and Lima", (Span(0, 3, "PER"), Span(12, 16, "LOC"), Span(21, 25, "LOC")))
    for number in range(100, 400)
]
PER, OSLO, LIMA = TRUE[0].spans


def noisy(seed, wrong, documents=TRUE):
    """A source that gives each entity another label with this chance."""
    draw = random.Random(seed)

    def changed(span):
        others = sorted({"PER", "LOC", "ORG"} - {span.label})
        return replace(span, label=draw.choice(others)) if draw.random() < wrong else span

    return [replace(each, entities=tuple(map(changed, each.spans))) for each in documents]


def marking(*spans):
    return [replace(each, entities=spans) for each in TRUE]


def accuracy(documents):
    return sum(len(set(each.spans) & set(TRUE[0].spans)) for each in documents) / (3 * len(documents))


def test_a_lone_source_is_taken_at_its_word_and_only_for_its_own_labels():
    (first, *_) = combine(weak_data({"cities": marking(OSLO)}, [], []))
    assert (first.spans, first.labels) == ((OSLO,), {"LOC"})


def test_word_lists_that_never_overlap_add_up():
    sources = {"north": marking(OSLO), "south": marking(LIMA), "people": marking(PER)}
    assert accuracy(combine(weak_data(sources, [], []))) == 1


def test_three_noisy_sources_beat_each_of_them_without_any_gold():
    sources = {str(seed): noisy(seed, 0.25) for seed in range(3)}
    assert accuracy(combine(weak_data(sources, [], []))) > 0.84 > max(map(accuracy, sources.values()))


def test_gold_lets_one_good_source_outvote_two_that_share_their_mistakes():
    sources = {"good": noisy(0, 0.02), "bad": noisy(1, 0.6), "its copy": noisy(1, 0.6)}
    assert accuracy(combine(weak_data(sources, TRUE[:80], []))) > 0.9 > accuracy(combine(weak_data(sources, [], [])))


def test_reliability_is_that_on_gold_and_a_label_that_is_always_wrong_is_not_used():
    half = [replace(each, entities=(OSLO, replace(PER, label="ORG"))) for each in TRUE]
    reliable = estimate_reliability(weak_data({"half": half}, TRUE[:200], []))["half"]
    assert list(reliable) == ["LOC"]
    assert (reliable["LOC"].precision, reliable["LOC"].recall) == pytest.approx((1, 0.5), abs=0.01)


def test_the_model_adds_what_sources_miss_and_a_reliable_source_settles_its_doubts():
    weak = weak_data({"cities": marking(OSLO)}, TRUE[:100], [])
    logits = [{PER: 4.0, OSLO: -2.0, replace(OSLO, label="ORG"): 0.5, LIMA: -2.0}] * len(weak.texts)
    assert {(each.spans, each.labels) for each in combine(weak, logits)} == {((PER, OSLO), None)}


def test_no_text_of_gold_dev_or_test_is_learned_from_weak_labels():
    shouted = [Document(TRUE[1].text.upper(), ())]
    texts = weak_data({"a": TRUE[:4], "b": TRUE[2:5]}, TRUE[:1], shouted).texts
    assert [each.text for each in texts] == [each.text for each in TRUE[2:5]]


def test_a_source_is_judged_on_long_gold_documents_that_the_hold_out_has_cut():
    whole = join(TRUE, "\n")
    people = replace(whole, entities=tuple(span for span in whole.spans if span.label == "PER"))
    data = Data(train=[{"documents": [whole]}, {"documents": [people, Document("Kai left", (PER,))], "weak": True}])
    splits = read_splits(data, Findings())
    (source,) = splits.weak.sources
    assert splits.divided and [each.text for each in splits.weak.texts] == ["Kai left"]
    for passage in splits.dev:
        assert source.spans[passage.text] == {span for span in passage.spans if span.label == "PER"}
    assert estimate_reliability(splits.weak)[source.name]["PER"].precision > 0.99


def test_a_source_that_misses_entities_teaches_no_absence_until_the_model_has_relabelled_it():
    weak = weak_data({"cities": [replace(each, complete=False) for each in marking(OSLO)]}, [], [])
    assert not combine(weak)[0].complete and combine(weak, [{}] * len(TRUE))[0].complete
