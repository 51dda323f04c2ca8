import random
import re
import textwrap
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.alignment import encode_documents, join_examples
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.augmentation import Augmentation, Lister, lengthen_identifier, recase, wrap
from globalpointer_ner.training.planning.model_settings import fit_settings

from support.corpus import PEOPLE, PLACES, mentions, toy_documents
from support.encoders import FAMILIES, make_tokenizer

TOY = toy_documents(40)


def varying(family, recase, lists, documents=TOY):
    backend = make_tokenizer(family)
    settings = fit_settings(documents, backend, Model(), 512)
    tokenizer = Tokenizer(backend, settings.splitting, settings.whole_words)
    examples = [each for own in encode_documents(documents, tokenizer, settings, Findings()) for each in own]
    rows = [examples[start : start + 2] for start in range(0, len(examples), 2)]
    return Augmentation(examples, tokenizer, settings, recase, lists), rows


def plain(examples):
    return [(each.ids.tolist(), each.capitals.tolist(), each.breaks.tolist(), each.gold.tolist()) for each in examples]


def test_spans_move_with_letters_that_grow():
    document = Document("Straße in Gießen İz", (Span(10, 16, "LOC"), Span(17, 19, "PER")))
    assert mentions(recase(document, str.upper)) == [("GIESSEN", "LOC"), ("İZ", "PER")]
    assert mentions(recase(document, str.lower)) == [("gießen", "LOC"), ("İz".lower(), "PER")]


@given(st.lists(st.text("ab", min_size=1, max_size=9), min_size=1, max_size=20), st.integers(5, 30))
def test_wrapping_is_that_of_textwrap(words, width):
    text = " ".join(words)
    assert wrap(Document(text), width).text == textwrap.fill(text, width, break_long_words=False)


def test_a_list_holds_whole_mentions_with_their_inner_ones_and_some_other_lines():
    listed = Lister([each for each in TOY if each.spans]).make(2000, random.Random(0))
    right = {"PER": PEOPLE, "LOC": PLACES, "ORG": [f"Bank of {place}" for place in PLACES]}
    lines = [line.lstrip("-* ") for line in listed.text.splitlines() if line]
    assert all(text in right[label] for text, label in mentions(listed))
    assert len(listed.spans) == sum(line in names for line in lines for names in right.values()) + sum(
        "Bank" in line for line in lines
    )
    assert any(line.islower() for line in lines)


@pytest.mark.parametrize("family", FAMILIES)
def test_varied_rows_keep_their_entities_use_trained_ids_and_repeat(family):
    variation, rows = varying(family, 1.0, 0.5)
    varied, joined = variation.vary(rows, random.Random(1)), [*map(join_examples, rows)]
    assert len(varied) > len(rows) and all(variation.used[each.ids].all() for each in varied)
    for before, after in zip(joined, varied, strict=False):
        assert plain([before]) != plain([after])
        assert sorted(before.gold[:, 0]) == sorted(after.gold[:, 0])
    assert plain(varied) == plain(variation.vary(rows, random.Random(1)))
    assert plain(varied) != plain(variation.vary(rows, random.Random(2)))


def test_switched_off_it_changes_nothing():
    variation, rows = varying("wordpiece", 0, 0)
    assert plain(variation.vary(rows, random.Random(0))) == plain(map(join_examples, rows))
    assert not variation.used.any()


def test_varied_text_keeps_its_language_and_what_was_annotated():
    kinds = [("en", frozenset(["PER", "LOC", "ORG"]), True)] * 20 + [("de", None, False)] * 20
    documents = [
        replace(each, language=language, labels=labels, complete=complete)
        for each, (language, labels, complete) in zip(TOY, kinds, strict=True)
    ]
    variation, rows = varying("wordpiece", 1.0, 1.0, documents)
    assert [each.kind for each in variation.vary(rows, random.Random(0))] == kinds[::2] * 2


@pytest.mark.parametrize(("mention", "shape"), [("ann@oslo.org", r"\S+@\S+org"), ("https://a.org/b", r"https://\S+b")])
def test_an_address_is_sometimes_lengthened_and_the_other_entities_move_with_the_text(mention, shape):
    text = f"Kai: {mention}, Oslo"
    document = Document(text, (Span(0, 3, "PER"), Span(5, len(text) - 6, "ID"), Span(len(text) - 4, len(text), "LOC")))
    varied = [mentions(lengthen_identifier(document, random.Random(seed))) for seed in range(40)]
    assert all(
        own[0] == ("Kai", "PER") and own[2] == ("Oslo", "LOC") and re.fullmatch(shape, own[1][0]) for own in varied
    )
    lengths = [len(own[1][0]) for own in varied]
    assert min(lengths) == len(mention) and max(lengths) > 3 * len(mention)
