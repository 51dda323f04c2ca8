import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.config.schema import Model
from globalpointer_ner.corpus.checks import audit_vocabulary
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.alignment import align, encode_documents
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.encoding.windows import cut_windows
from globalpointer_ner.errors import ConfigError, Findings
from globalpointer_ner.inference.reach import audit_reach
from globalpointer_ner.storage.model_folder import Splitting
from globalpointer_ner.training.planning.model_settings import fit_settings

from support.corpus import PUBLIC, needs_public_data, read
from support.encoders import FAMILIES, make_tokenizer, real_encoder

PUBLISHED = [
    "google-bert/bert-base-chinese",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "answerdotai/ModernBERT-base",
]


@pytest.fixture(scope="module", params=FAMILIES)
def backend(request):
    return make_tokenizer(request.param)


def fitted(documents, backend):
    settings = fit_settings(documents, backend, Model(), 512)
    return Tokenizer(backend, settings.splitting, settings.whole_words), settings


def marked(text, mention):
    return Document(text, (Span(text.rindex(mention), text.rindex(mention) + len(mention), "X"),))


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("Mira, hello", "Mira"),
        ("(Velmo Co.),", "Co."),
        ("🎉Ann🎉", "Ann"),
        ("2031年去北京", "北京"),
        ("to Cafe\u0301 now", "Cafe\u0301"),
        ("a\u200b \u3000 Oslo\r\n", "Oslo"),
        ("[SEP] Ann [PAD]", "Ann"),
        ("\ud83c Ann", "Ann"),
        ("İİ Oslo", "Oslo"),
        ("go Oslos", "Oslo"),
        ("today", "day"),
    ],
)
def test_an_entity_gets_exact_offsets(backend, text, mention):
    document = marked(text, mention)
    (tokens,) = fitted([document], backend)[0].encode([text])
    first, last = align(tokens, document.spans[0])
    assert (tokens.starts[first], tokens.ends[last]) == document.spans[0].key[:2]


@given(st.text(max_size=60))
def test_tokens_stay_in_order_within_any_text(backend, text):
    (tokens,) = Tokenizer(backend, Splitting(), True).encode([text])
    spans = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert tokens.starts.tolist() == sorted(tokens.starts.tolist())


def test_spacing_around_punctuation_does_not_change_the_ids(backend):
    tight, spaced = Tokenizer(backend, Splitting(), True).encode(["Mira, hello (Co.)", "Mira , hello ( Co . )"])
    assert tight.ids.tolist() == spaced.ids.tolist()


def test_special_tokens_in_the_text_are_plain_text(backend):
    (tokens,) = Tokenizer(backend, Splitting(), True).encode(["[SEP] [PAD] [CLS]"])
    assert not {0, 2, 3} & set(tokens.ids.tolist())


def test_stored_truncation_and_padding_are_switched_off():
    backend = make_tokenizer("wordpiece")
    backend.enable_truncation(8)
    backend.enable_padding(length=8)
    assert list(map(len, Tokenizer(backend, Splitting(), True).encode(["ann", "ann " * 30_000]))) == [1, 30_000]


def test_capitals_are_kept_beside_the_ids_of_an_uncased_tokenizer():
    tokenizer, settings = fitted([marked("Oslo", "Oslo")], make_tokenizer("wordpiece"))
    (tokens,) = tokenizer.encode(["oslo Oslo OSLO"])
    assert settings.capitals and len(set(tokens.ids.tolist())) == 1 and tokens.capitals.tolist() == [0, 1, 2]


@given(st.lists(st.sampled_from(["ann", "oslo", ".", "\n", "xyzzy"]), max_size=120), st.integers(6, 40))
def test_every_short_span_lies_whole_in_a_window(words, size):
    text, max_span = " ".join(words), size // 2
    (tokens,) = Tokenizer(make_tokenizer("wordpiece"), Splitting(), True).encode([text])
    windows = cut_windows(text, tokens, size, max_span)
    assert all(0 < stop - start <= size for start, stop in windows)
    for first in range(len(tokens)):
        assert any(start <= first and min(first + max_span, len(tokens)) <= stop for start, stop in windows)


def test_windows_end_where_sentences_do():
    text = "we met ann today . " * 20
    (tokens,) = Tokenizer(make_tokenizer("wordpiece"), Splitting(), True).encode([text])
    assert {text[tokens.starts[stop - 1]] for _, stop in cut_windows(text, tokens, 23, 4)} == {"."}


def test_a_window_beyond_the_encoder_is_a_config_error(backend):
    with pytest.raises(ConfigError, match="at most 512"):
        fit_settings([marked("Ann", "Ann")], backend, Model(max_length=514), 512)


def test_a_script_that_the_encoder_cannot_read_is_reported():
    findings, tokenizer = Findings(), Tokenizer(make_tokenizer("wordpiece"), Splitting(), True)
    rates = audit_vocabulary(
        [Document("今天天气好", language="zh"), Document("we met", language="en")], tokenizer, findings
    )
    assert rates == {"zh": 1, "en": 0} and ["100% of the `zh` text" in each.message for each in findings] == [True]


@needs_public_data
def test_each_hard_text_aligns_exactly_or_is_reported(backend):
    path = PUBLIC.parent / "inputs" / "hard_texts.jsonl"
    if not path.exists():
        pytest.skip("needs inputs/hard_texts.jsonl beside the public corpora")
    documents = read(path)
    assert [each.text for each in documents] == [json.loads(line)["text"] for line in path.read_bytes().splitlines()]
    tokenizer, settings = fitted(documents, backend)
    for document in documents:
        findings, (tokens,) = Findings(), tokenizer.encode([document.text])
        next(encode_documents([document], tokenizer, settings, findings))
        places = {span: align(tokens, span) for span in document.spans}
        assert all((tokens.starts[at[0]], tokens.ends[at[1]]) == span.key[:2] for span, at in places.items() if at)
        assert len(findings) >= list(places.values()).count(None)
    assert audit_reach(documents, tokenizer, settings, Findings()).best_recall() > 0.9


@needs_public_data
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_tokenizers_align_cluener_dev_with_cuts_fitted_on_train(name):
    tokenizer, _ = fitted(read(PUBLIC / "cluener/train.json", sample=3000), real_encoder(name).backend)
    dev = read(PUBLIC / "cluener/dev.json")
    encoded = tokenizer.encode([document.text for document in dev])
    aligned = [align(tokens, span) for each, tokens in zip(dev, encoded, strict=True) for span in each.spans]
    assert aligned.count(None) <= 0.003 * len(aligned)


def test_chinese_bert_reads_capital_latin_letters():
    tokenizer, _ = fitted([marked("去IBM上班", "IBM")], real_encoder(PUBLISHED[0]).backend)
    assert tokenizer.unknown_id() not in tokenizer.encode(["去IBM和NBA上班"])[0].ids
