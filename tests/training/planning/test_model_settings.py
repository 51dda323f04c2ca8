from dataclasses import replace

import pytest

from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.alignment import encode_documents
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.planning.model_settings import fit_settings
from globalpointer_ner.training.planning.nesting import fit_nesting

from support.corpus import toy_documents
from support.encoders import make_tokenizer

BACKEND, TOY = make_tokenizer("wordpiece"), toy_documents(60)


def fit(documents, findings=None, **wanted):
    return fit_settings(documents, BACKEND, Model(**wanted), 512, findings)


def whole(text, label="PER", *more):
    return Document(text, (Span(0, len(text), label), *more), location="train.jsonl:7")


def test_a_stray_paragraph_is_reported_and_changes_no_setting():
    findings, stray = Findings(), whole("Ann left Oslo . " * 20 + "Kai left .", "PER", Span(0, 3, "PER"))
    assert fit([*TOY, stray], findings) == fit([*TOY, replace(stray, entities=stray.spans[1:])])
    assert [(each.location, "has 83 tokens" in each.message) for each in findings] == [("train.jsonl:7", True)]


@pytest.mark.parametrize(("label", "lengths"), [("QUOTE", [58, 60]), ("PER", [4, 8, 16, 30, 60])])
def test_entities_that_are_truly_long_set_the_span(label, lengths):
    findings = Findings()
    settings = fit([*TOY, *(whole(" ".join(["ann"] * length), label) for length in lengths)], findings)
    assert settings.max_span >= 60 and not len(findings)


def test_a_span_that_the_user_sets_is_kept_without_a_word():
    findings = Findings()
    assert fit([*TOY, whole("ann " * 80 + "kai")], findings, max_span=90).max_span == 90 and not len(findings)


@pytest.mark.parametrize("decoding", ["auto", "nested", "all"])
def test_nesting_is_learned_from_the_data(decoding):
    settings = fit(TOY, decoding=decoding)
    assert (settings.nesting, settings.sharing) == ({"LOC": [], "ORG": ["LOC"], "PER": []}, [])


def test_any_nesting_is_allowed_on_request_or_where_the_data_shows_none():
    flat = [document for document in TOY if "Bank" not in document.text]
    assert fit(TOY, nesting="any").nesting is None and fit(flat, decoding="nested").nesting is None


def test_labels_on_one_span_are_learned_apart_from_nesting():
    assert fit_nesting([whole("Oslo", "ORG", Span(0, 4, "LOC"))]) == ({"LOC": [], "ORG": []}, [("LOC", "ORG")])


def test_labels_that_were_never_annotated_together_may_nest():
    documents = [replace(whole("Oslo", label), labels=frozenset([label])) for label in ("LOC", "ORG")]
    assert fit_nesting(documents) == ({"LOC": ["ORG"], "ORG": ["LOC"]}, [("LOC", "ORG")])


def test_spans_may_cross_blocks_where_the_data_has_such():
    address = whole("Bank Lane\nOslo", "ADDRESS")
    assert fit([*TOY, address]).splitting.blocks is False and fit(TOY, breaks=False).splitting.blocks is False
    settings, findings = fit(TOY), Findings()
    next(encode_documents([whole("Mira\n\nVoss")], Tokenizer(BACKEND, settings.splitting, True), settings, findings))
    assert ["runs across a blank line" in each.message for each in findings] == [True]


def test_markup_is_text_where_entities_lie_in_it():
    link = Document('<a title="Ann">here</a>', (Span(10, 13, "PER"),))
    assert fit(TOY).splitting.markup and not fit([*TOY, link]).splitting.markup


def test_only_a_cased_vocabulary_is_respelled():
    cased = make_tokenizer("bpe")
    assert not fit(TOY).splitting.recase and fit_settings(TOY, cased, Model(), 512).splitting.recase
    plain = fit_settings(TOY, cased, Model(respell=False), 512)
    assert not plain.splitting.recase and not plain.capitals
