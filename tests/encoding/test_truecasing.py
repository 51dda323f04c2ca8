import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer as Backend
from tokenizers import models, pre_tokenizers

from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.encoding.truecasing import Truecaser
from globalpointer_ner.storage.model_folder import Splitting


@pytest.fixture(scope="module")
def cased():
    letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZნიო"
    words = ["of", "left", "Bush", "NATO", "Oslo", "bush", "Left", "Of", "OF", "Nato"]
    pieces = ["[UNK]", *words, *letters, *(f"##{each}" for each in letters)]
    backend = Backend(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.add_special_tokens(["[UNK]"])
    return backend


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_word_in_one_case_gets_the_vocabularys_commonest_spelling(cased, case):
    assert Truecaser(cased).truecase(case("Bush of NATO left Oslo")) == "Bush of NATO left Oslo"


def test_a_word_in_pieces_is_taken_for_a_name_and_one_letter_only_for_an_initial(cased):
    assert Truecaser(cased).truecase("A XYZZY LEFT J. BUSH") == "a Xyzzy left J. Bush"


def test_no_word_is_respelt_into_the_unknown_token(cased):
    """Georgian counts as lower case, and vocabularies lack its capitals."""
    assert cased.encode("ნინო".upper()).tokens == ["[UNK]"]
    assert Truecaser(cased).truecase("ნინო") == Truecaser(cased).truecase("ნინო".upper()) == "ნინო"


def test_lower_case_is_trusted_in_a_text_that_has_capitals_whatever_else_is_in_the_batch(cased):
    mixed, lower = Tokenizer(cased, Splitting(recase=True), True).encode(["Bush oslo", "bush oslo"])
    assert cased.token_to_id("Oslo") not in mixed.ids and cased.token_to_id("Oslo") in lower.ids


def test_text_in_mixed_case_stays(cased):
    assert Truecaser(cased).truecase("Left OSLO oslo") == "Left OSLO oslo"


def test_a_foreign_word_keeps_its_case_in_a_script_that_has_none(cased):
    for text in ("OF 총회가 열렸다", "قال oslo اليوم"):
        assert Truecaser(cased).truecase(text) == text
    assert Truecaser(cased).truecase("OSLO LEFT 서울") == "Oslo left 서울"


def test_the_model_still_sees_how_a_word_was_written(cased):
    encoded = Tokenizer(cased, Splitting(recase=True), True).encode(["oslo", "Oslo", "OSLO"])
    assert [(*each.ids, *each.capitals) for each in encoded] == [(cased.token_to_id("Oslo"), n) for n in range(3)]


@given(st.text("osloOSLOßİΣǆﬁ \u0301", max_size=20))
def test_respelling_keeps_every_offset(cased, text):
    assert len(Truecaser(cased).truecase(text)) == len(text)


@given(st.lists(st.sampled_from(["of", "a", "bush", "nato", "oslo", "xyzzy", "ნინო", ",", "7"]), max_size=8))
def test_lower_case_and_capitals_give_the_same_tokens(cased, words):
    text = " ".join(words)
    lower, upper = Tokenizer(cased, Splitting(recase=True), True).encode([text, text.upper()])
    assert lower.ids.tolist() == upper.ids.tolist()
