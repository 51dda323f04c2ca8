import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.encoding.alignment import join_examples, window_example
from globalpointer_ner.encoding.batches import collate_windows
from globalpointer_ner.encoding.breaks import BLOCK, LINE, find_breaks
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.encoding.windows import Window
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting

from support.encoders import FAMILIES, make_tokenizer

PROSE = (
    "On the first of May the court heard Mira Voss, who had left the Bank of New Town a year before, and then asked "
    "Tomas Berg whether he had seen her in Oslo. He said that he had not, but that Omar Said of Ghent might have."
)
NAMES = ["Mira Voss", "Ann", "Maarten den Bakker", "Tomas Berg", "Omar Said"]


@pytest.fixture(scope="module", params=FAMILIES)
def tokenizer(request):
    return Tokenizer(make_tokenizer(request.param), Splitting(breaks=True, blocks=True), True)


def inner_breaks(text):
    return [kind for at, kind in sorted(find_breaks(text)) if 0 < at < len(text)]


def candidates(tokenizer, text):
    (tokens,) = tokenizer.encode([text])
    settings = ModelSettings(labels=["A"], splitting=tokenizer.splitting)
    batch = collate_windows(tokens, np.array([0]), np.array([len(tokens)]), tokenizer, settings)
    places = np.argwhere(batch.candidates[0, 0]) - [len(tokenizer.prefix), 0]
    return {text[tokens.starts[first] : tokens.ends[first + width]] for first, width in places}


@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n"])
def test_hard_wrapped_prose_has_no_breaks(newline):
    assert [w for w in range(18, 130) if inner_breaks(newline.join(textwrap.wrap(PROSE, w)))] == []
    for case in (str.lower, str.upper):
        assert [w for w in range(36, 130) if inner_breaks(newline.join(textwrap.wrap(case(PROSE), w)))] == []


def test_wrapped_chinese_has_no_breaks():
    assert inner_breaks("\n".join(textwrap.wrap("他明年去北京的一家银行上班。" * 9, 20))) == []


def test_wrapped_prose_gets_the_tokens_of_one_line(tokenizer):
    wrapped, flat = tokenizer.encode([textwrap.fill(PROSE, 60, subsequent_indent="    "), PROSE])
    assert (wrapped.ids.tolist(), wrapped.breaks.tolist()) == (flat.ids.tolist(), flat.breaks.tolist())


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\n\n", "\t", "\n- ", "\u2028", "\u2029"])
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_the_items_of_a_list_are_blocks(gap, case):
    assert set(inner_breaks(case(gap.join(NAMES)))) == {BLOCK}
    assert len(inner_breaks(case(gap.join(NAMES)))) >= len(NAMES) - 1


def test_one_long_name_does_not_make_a_list_prose():
    assert len(inner_breaks("Ann\nKai\nThe First National Bank Of New Town\nLena\nOmar Said")) == 4


@pytest.mark.parametrize("text", ["Mira\nVoss left Oslo today.", f"We met Mira\nVoss. {PROSE}"])
def test_a_ragged_newline_in_a_sentence_is_seen_but_may_lie_in_a_name(tokenizer, text):
    assert inner_breaks(text) == [LINE]
    assert "Mira\nVoss" in candidates(tokenizer, text)


def test_no_span_crosses_a_block(tokenizer):
    assert candidates(tokenizer, "Anna\n\nPeter Marsh") == {"Anna", "Peter", "Marsh", "Peter Marsh"}
    unbarred = Tokenizer(tokenizer.backend, Splitting(breaks=True), True)
    assert "Anna\n\nPeter Marsh" in candidates(unbarred, "Anna\n\nPeter Marsh")


def test_a_block_after_a_word_reads_as_a_comma(tokenizer):
    listed, written = tokenizer.encode(["\nAnn\r\nKai\tLena.\n\nOmar\n", "Ann, Kai, Lena. Omar"])
    assert listed.ids.tolist() == written.ids.tolist()


def test_a_model_without_breaks_reads_a_newline_as_a_space(tokenizer):
    broken, flat = Tokenizer(tokenizer.backend, Splitting(), True).encode(["Ann\nKai", "Ann Kai"])
    assert (broken.ids.tolist(), broken.breaks.tolist()) == (flat.ids.tolist(), flat.breaks.tolist())


@given(st.lists(st.text("aB. \n\t\r年\u2029", max_size=12), max_size=4))
def test_a_text_has_the_same_breaks_in_any_company(tokenizer, texts):
    together = [tokens.breaks.tolist() for tokens in tokenizer.encode(texts)]
    assert together == [tokenizer.encode([text])[0].breaks.tolist() for text in texts]


def test_joined_windows_are_their_texts_with_a_space_between(tokenizer):
    *parts, whole = tokenizer.encode(["Ann left .", "Kai", "we met", "Ann left . Kai we met"])
    joined = join_examples([window_example(part, Window(0, len(part))) for part in parts])
    assert joined.breaks.tolist() == whole.breaks.tolist()
