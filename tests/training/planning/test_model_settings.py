from dataclasses import replace

import pytest

from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.alignment import encode_documents
from globalpointer_ner.encoding.markup import TEXT_ATTRIBUTES
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.planning.model_settings import fit_settings

from support.corpus import toy_documents
from support.encoders import make_tokenizer

BACKEND, TOY = make_tokenizer("wordpiece"), toy_documents(60)


def fit(documents, findings=None, **wanted):
    return fit_settings(documents, BACKEND, Model(**wanted), 512, findings)


def whole(text, label="PER", *more):
    return Document(text, (Span(0, len(text), label), *more), location="train.jsonl:7")


NUMBER = replace(whole("12", "NUM"), labels=frozenset(["NUM"]))


def test_a_length_outlier_is_reported_and_changes_no_setting():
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
    settings = fit([whole("Oslo", "ORG", Span(0, 4, "LOC"))])
    assert (settings.nesting, settings.sharing) == ({"LOC": [], "ORG": []}, [("LOC", "ORG")])


def test_labels_that_were_never_annotated_together_may_nest():
    settings = fit([*(replace(each, labels=frozenset(["LOC", "ORG", "PER"])) for each in TOY), NUMBER])
    assert settings.nesting["ORG"] == ["LOC", "NUM"] and ("NUM", "PER") in settings.sharing


def test_a_name_across_a_block_is_reported():
    settings, findings = fit(TOY), Findings()
    next(encode_documents([whole("Mira\n\nVoss")], Tokenizer(BACKEND, settings.splitting, True), settings, findings))
    assert ["runs across a blank line" in each.message for each in findings] == [True]
    assert fit(TOY, breaks=False).splitting.blocks is False


@pytest.mark.parametrize(
    ("text", "mention", "markup", "attributes"),
    [
        ('<a title="Ann">here</a>', "Ann", True, set()),
        ('<a href="https://a.org/b">here</a>', "https://a.org/b", True, {"href"}),
        ("we met <b>Ann</b>", "<b>Ann</b>", False, set()),
    ],
)
def test_a_small_label_in_html_is_within_reach(text, mention, markup, attributes):
    document = Document(text, (Span(text.index(mention), text.index(mention) + len(mention), "X"),))
    settings = fit([*TOY, document])
    assert (settings.splitting.markup, set(settings.splitting.attributes) - TEXT_ATTRIBUTES) == (markup, attributes)
    (examples,) = encode_documents([document], Tokenizer(BACKEND, settings.splitting, True), settings, Findings())
    assert sum(len(example.gold) for example in examples) == 1


def test_only_a_cased_vocabulary_is_respelled():
    cased = make_tokenizer("bpe")
    assert not fit(TOY).splitting.recase and fit_settings(TOY, cased, Model(), 512).splitting.recase
    plain = fit_settings(TOY, cased, Model(respell=False), 512)
    assert not plain.splitting.recase and not plain.capitals
