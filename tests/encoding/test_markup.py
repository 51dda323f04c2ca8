import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.documents import Span
from globalpointer_ner.encoding.alignment import align
from globalpointer_ner.encoding.markup import TEXT_ATTRIBUTES, attribute_values, read_markup
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.storage.model_folder import Splitting

from support.encoders import FAMILIES, make_tokenizer

PARTS = ["Ann", "é", " ", "<td>", "</td>", "<b>", "<br/>", "&nbsp;", "&amp;", "&#233;", "&fjlig;", "&#1;", "<", "&"]


@pytest.fixture(scope="module", params=FAMILIES)
def tokenizer(request):
    return Tokenizer(make_tokenizer(request.param), Splitting(breaks=True, markup=True), True)


@pytest.mark.parametrize(
    ("source", "shown", "mention"),
    [
        ('<tr><td class="a">Ann</td><td>Mira Voss</td></tr>', "Ann\n\nMira Voss", "Mira Voss"),
        ("we met Mira&nbsp;Voss&#160;today", "we met Mira Voss today", "Mira&nbsp;Voss"),
        ("<P>Ann<BR>Kai</P>", "Ann\nKai", "Kai"),
        ("at Berg &amp; Voss", "at Berg & Voss", "Berg &amp; Voss"),
        ("to Lim&#x61; now", "to Lima now", "Lim&#x61;"),
        ("we met <a href='/a?b=1&c=2'>Mira <i>Voss</i></a>.", "we met Mira Voss.", "Mira <i>Voss"),
        ("<b>L</b>ena left", "Lena left", "L</b>ena"),
    ],
)
def test_html_reads_as_it_is_shown_and_offsets_are_into_the_source(tokenizer, source, shown, mention):
    marked, plain = tokenizer.encode([source, shown])
    assert (marked.ids.tolist(), marked.breaks.tolist()) == (plain.ids.tolist(), plain.breaks.tolist())
    assert align(marked, Span(source.index(mention), source.index(mention) + len(mention), "X"))


@pytest.mark.parametrize("text", ["a <b and c> d", "Ann <ann@example.org>", "<Mark> hi", "AT&T; R&D", "1 < 2 > 0"])
def test_what_only_looks_like_markup_is_text(text):
    assert read_markup(text) is None


@given(st.text("ab é&<>\"';#", max_size=20))
def test_escaped_text_reads_as_itself(text):
    reading = read_markup(html.escape(text))
    assert (reading.text if reading else html.escape(text)) == text


@given(st.lists(st.sampled_from(PARTS), max_size=10).map("".join))
def test_tokens_stay_in_order_within_any_markup(tokenizer, text):
    (tokens,) = tokenizer.encode([text])
    assert all(0 <= start < end <= len(text) for start, end in zip(tokens.starts, tokens.ends, strict=True))
    assert tokens.starts.tolist() == sorted(tokens.starts.tolist())


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ('<img src="a.png" ALT = "Mira Voss" class="Ann"/>', ["Mira Voss"]),
        ("""<a title='Ann "K" Berg' href="MAILTO:ann@example.org">x</a>""", ['Ann "K" Berg', "ann@example.org"]),
        ('<input value=Ann disabled data-owner="Kai > Lena"><a href="/ann" title=" ">', ["Ann", "Kai > Lena"]),
        ("""<a class="alt='Ann'">""", []),
        ('alt="Ann" <Mark title="Kai">', []),
    ],
)
def test_the_attributes_that_hold_text_are_found_with_their_offsets(source, values):
    assert [source[start:end] for _, start, end in attribute_values(source, TEXT_ATTRIBUTES)] == values
