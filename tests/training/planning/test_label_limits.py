"""A small label gets the limits that its own examples need, beside large ones that keep theirs."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner import Recognizer
from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.alignment import encode_documents
from globalpointer_ner.encoding.splitting import snap_to_words
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings
from globalpointer_ner.inference.backend import Backend
from globalpointer_ner.storage.model_folder import Limits, ModelSettings, Splitting
from globalpointer_ner.training.planning.model_settings import fit_settings, resolved_limits
from globalpointer_ner.training.planning.start_from import carry_over

from support.corpus import mentions, toy_documents, write_jsonl
from support.encoders import FAMILIES, make_tokenizer
from support.running import gpner, train

BACKEND = make_tokenizer("wordpiece")


def marked(text, **wanted):
    spans = (Span(text.index(each), text.index(each) + len(each), label) for label, each in wanted.items())
    return Document(text, tuple(sorted(spans)))


def address(number):
    lines = f"{number} Lane\nGhent {number}\n\nNorway"
    return marked(f"write to\n\n{lines}\n\ntoday .", ADDRESS=lines)


def unit(number):
    return marked(f"take {number}mg today .", UNIT="mg")


def clause(number):
    words = " ".join(["if", *random.Random(number).choices(["all", "is", "well", "it", "rains"], k=30), "then"])
    return marked(f"we met {words} .", CLAUSE=words)


def invoice(number):
    return marked(f"pay no {number} due today .", INVOICE=f"no {number} due", NUMBER=str(number))


def crossing(number):
    return marked(f"{number} q x z .", LEFT="q x", RIGHT="x z")


ROWS = [address, unit, clause, invoice, crossing]
# Enough that three examples of another label are a thousandth of all entities.
FLAT = [
    replace(each, text=f"{each.text} {number}")
    for number, each in enumerate(toy_documents(4000))
    if "Bank" not in each.text
]


class Certain(Backend):
    """Gives every span a high score, so that `raw_spans` lists the mask of candidates."""

    batch_tokens = 500

    def __init__(self, label_count):
        self.label_count = label_count

    def scores(self, batch):
        return np.ones((len(batch.ids), self.label_count, *batch.candidates.shape[2:]), dtype=np.float32)


def certain(settings, backend=BACKEND):
    tokenizer = Tokenizer(backend, settings.splitting, settings.whole_words)
    return Recognizer(settings, tokenizer, Certain(len(settings.labels)))


def fit(documents, backend=BACKEND, **wanted):
    return fit_settings(documents, backend, Model(**wanted), 512)


def candidates(recognizer, text, label):
    return {span.text for span in next(recognizer.raw_spans([text], 0)) if span.label == label}


@pytest.fixture(scope="module")
def mixed():
    return certain(fit([*FLAT, *(row(number) for row in ROWS for number in (10, 20, 30))]))


@pytest.mark.parametrize("row", ROWS)
def test_three_examples_among_thousands_bring_a_label_within_reach(mixed, row):
    document = row(77)
    assert mixed.reachable([document]) == [set(document.spans)]
    assert all(text in candidates(mixed, document.text, label) for text, label in mentions(document))


@pytest.mark.parametrize("row", ROWS)
def test_a_large_label_keeps_its_own_limits(mixed, row):
    document = row(77)
    as_person = replace(document, entities=(replace(document.spans[0], label="PER"), *document.spans[1:]))
    assert mixed.reachable([as_person]) != [set(as_person.spans)]


@given(st.lists(st.sampled_from(["ann", "12mg", " ", " ", "\n\n", ",", "abcdefghij"]), max_size=7).map("".join))
def test_the_mask_allows_the_spans_that_are_reachable_and_no_others(mixed, text):
    places = [(start, end) for end in range(len(text) + 1) for start in range(end)]
    spans = [Span(*place, label) for place in places[:300] for label in ("ADDRESS", "CLAUSE", "PER", "UNIT")]
    reachable = set().union(*mixed.reachable([Document(text, (span,)) for span in spans[::3]]))
    in_mask = {Span(*span.key) for span in next(mixed.raw_spans([text], 0))}
    assert reachable == in_mask & set(spans[::3])


def test_the_unit_of_plain_text_follows_the_labels(mixed):
    two_lines = marked("Bank Lane\nOslo", ADDRESS="Bank Lane\nOslo")
    units = [certain(fit([*FLAT[:50], *more])).smallest_unit for more in ([], [two_lines])]
    assert [*units, mixed.smallest_unit] == ["line", "paragraph", "file"]


def test_an_email_address_may_be_far_longer_than_those_of_training():
    recognizer = certain(fit([*FLAT[:50], *(marked(f"to {x}@b.c", EMAIL=f"{x}@b.c") for x in ("lena", "omar"))]))
    long = "mira.voss." * 5 + "tomas@bank-of-ghent.eu"
    assert len(long) == 72 and long in candidates(recognizer, f"write to {long} today", "EMAIL")
    assert long not in candidates(recognizer, f"write to {long} today", "PER")


def test_one_overlap_in_flat_data_leaves_it_flat():
    mistake = marked("Ann left Oslo .", PER="Ann left Oslo", LOC="Oslo")
    assert fit([*FLAT[:200], mistake, mistake, mistake]).decoding == "flat"


@pytest.mark.parametrize("rows", [[], [clause], [unit, address], [invoice, crossing]])
def test_the_resolved_limits_give_the_same_settings_again(rows):
    documents = [*FLAT[:50], *(row(number) for row in rows for number in (10, 20))]
    settings = fit(documents)
    assert fit(documents, **resolved_limits(settings), max_length=settings.max_length) == settings


@pytest.mark.parametrize("family", FAMILIES)
def test_one_clipped_span_teaches_no_cut_and_is_snapped_to_its_word(family):
    backend, typo = make_tokenizer(family), marked("we met Mira Voss today .", PER="Mira Vos")
    settings, findings = fit([*FLAT[:200], typo], backend), Findings()
    assert settings == fit([*FLAT[:200], marked(typo.text, PER="Mira Voss")], backend)
    ((example,),) = encode_documents([typo], certain(settings, backend).tokenizer, settings, findings)
    assert mentions(example.source) == [("Mira Voss", "PER")] and [each.kind for each in findings] == ["clipped"]


@pytest.mark.parametrize(
    ("clipped", "snapped"), [("ira Vos", "Mira Voss"), ("Voss l", "Voss"), ("t Mira", "Mira"), ("V", "Voss")]
)
def test_a_word_is_completed_unless_the_span_barely_touches_it(clipped, snapped):
    text = "we met Mira Voss later"
    assert snap_to_words(text, marked(text, PER=clipped).spans[0]) == marked(text, PER=snapped).spans[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_repeated_affix_is_cut_off_and_the_settings_hold_no_word(family):
    backend = make_tokenizer(family)
    documents = [marked(f"{number} rains , it works", VERB="rain", ACT="work") for number in range(3)]
    settings = fit(documents, backend)
    assert {"rain", "work"} <= candidates(certain(settings, backend), "so it works and rains", "VERB")
    assert "rain" not in settings.model_dump_json().replace("train", "") and not settings.splitting.words
    assert settings.splitting.pieces or family != "wordpiece"


def test_a_typo_in_a_label_that_ends_inside_words_teaches_no_cut_either():
    genitives = [marked(f"{name}s {number}", PER=name) for number, name in enumerate(["Ann", "Kai", "Lena"] * 3)]
    recognizer = certain(fit([*FLAT[:100], *genitives, marked("we met Berg", PER="Ber")]))
    assert candidates(recognizer, "Kais Berg", "PER") == {"Kai", "s", "Kais", "Berg", "Kais Berg", "s Berg"}


def test_the_word_cuts_of_an_earlier_format_still_apply(model_copy):
    stored = json.loads((model_copy / "gpner.json").read_text())
    stored |= {"format_version": 3, "whole_words": False, "splitting": stored["splitting"] | {"words": {"today": [2]}}}
    (model_copy / "gpner.json").write_text(json.dumps(stored))
    assert {"to", "day"} <= {span.text for span in next(Recognizer.load(model_copy).raw_spans(["today"], -99))}


def test_training_on_gives_old_labels_the_widest_limits_and_new_ones_their_own():
    splitting = Splitting(breaks=True, blocks=True, words={"today": [2]})
    earlier = ModelSettings(labels=["PER", "UNIT"], max_span=20, splitting=splitting)
    settings = carry_over(earlier, fit([unit(1), address(2)]), Model())
    assert {label: settings.limits_of(label) for label in settings.labels} == {
        "PER": Limits(max_span=20, whole_words=True, blocks=True),
        "UNIT": Limits(max_span=20, whole_words=False, blocks=True),
        "ADDRESS": Limits(max_span=fit([address(2)]).max_span, whole_words=True, blocks=False),
    }
    assert settings.smallest_unit == "file" and not settings.splitting.words


def test_check_reports_a_clipped_span_and_the_best_recall_of_each_label(tmp_path, encoder):
    mistakes = [marked("we met Mira Voss .", PER="Mira Vos"), marked("Kai left Lima", PER="Kai left Lima", LOC="Kai")]
    documents = [*FLAT[:100], *mistakes, unit(1)]
    data = write_jsonl(tmp_path / "train.jsonl", documents)
    assert "train.jsonl:101: PER 'Mira Vos' starts or ends inside a word" in gpner("check", data).out
    labels = gpner("check", data, "--encoder", encoder, "--json").json()["encoder"]["labels"]
    people = sum(span.label == "PER" for document in documents for span in document.spans)
    assert {label: own["best_recall"] for label, own in labels.items()} == {"PER": 1 - 2 / people, "LOC": 1, "UNIT": 1}


def test_a_trained_model_and_its_export_find_every_small_label(tmp_path, encoder):
    def data(name, numbers):
        return str(write_jsonl(tmp_path / name, [*FLAT[:40], *(row(each) for row in ROWS for each in numbers)]))

    changes = {"data.train": data("mixed.jsonl", range(10, 30)), "data.dev": data("held.jsonl", range(30, 33))}
    changes |= {"model.max_span": "auto", "model.max_length": "auto", "training.max_steps": 300}
    run = train(tmp_path, encoder, changes | {"training.eval_steps": "end", "training.log_steps": 100})
    assert gpner("export", "--model", run, "--output", tmp_path / "onnx").status == 0
    documents = [row(19) for row in ROWS]
    for folder in (run, tmp_path / "onnx"):
        found = Recognizer.load(folder).predict([document.text for document in documents])
        assert [sorted(Span(*each.key) for each in own) for own in found] == [[*each.spans] for each in documents]
