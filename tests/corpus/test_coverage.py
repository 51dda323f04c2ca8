import random
from dataclasses import replace

import pytest

from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.labelled_data import read_labelled_data
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings

from support.corpus import PUBLIC, needs_public_data, toy_documents, write_jsonl
from support.running import gpner

EVERY_LABEL = ["LOC", "ORG", "PER"]


def without(documents, label, fraction=1.0):
    generator = random.Random(0)

    def kept(span):
        return span.label != label or generator.random() >= fraction

    return [replace(each, entities=tuple(filter(kept, each.spans))) for each in documents]


def coverage(train, **settings):
    """The labels that count as annotated in the last document, as trained on and as read."""
    data = read_labelled_data(Data(train=train, **settings), Findings())
    return [own[-1].labels and sorted(own[-1].labels) for own in (data.train, data.train_as_read)]


def test_a_source_that_lacks_a_common_label_is_not_annotated_for_it_unless_it_says_so():
    full, partial = toy_documents(100), without(toy_documents(100, seed=1), "PER")

    assert coverage([full, partial]) == [["LOC", "ORG"]] * 2
    assert coverage([full, partial], rename_labels={"LOC": "GPE"}) == [["GPE", "ORG"], ["GPE", "LOC", "ORG"]]
    assert coverage([full, {"documents": partial, "labels": EVERY_LABEL}]) == [EVERY_LABEL] * 2
    assert coverage([full, partial], split_version=1) == [None, None]


def test_negative_examples_and_small_sources_still_teach_absence():
    assert coverage([toy_documents(100), [Document(f"nothing in {n}", ()) for n in range(300)]]) == [None, None]
    assert coverage([toy_documents(100), without(toy_documents(5), "PER")]) == [None, None]


@pytest.mark.parametrize(("mention", "annotated"), [("B52", None), ("today", ["LOC", "ORG", "PER"])])
def test_a_large_source_teaches_the_absence_of_an_added_label_unless_it_has_its_mentions(mention, annotated):
    added = [Document(f"{mention} {number}", (Span(0, len(mention), "NEW"),)) for number in range(20)]

    assert coverage([added, toy_documents(300)])[0] == annotated


@pytest.mark.parametrize("files", [2, 12])
def test_so_is_one_batch_of_a_folder(tmp_path, files):
    for number in range(files - 1):
        write_jsonl(tmp_path / f"batch-{number}.jsonl", toy_documents(100, number))
    write_jsonl(tmp_path / "last.jsonl", without(toy_documents(100, 99), "PER"))

    assert coverage(str(tmp_path))[0] == ["LOC", "ORG"]


def test_a_label_that_follows_the_subject_of_each_file_is_annotated_in_all(tmp_path):
    for number in range(12):
        label = "SHIP" if number % 3 == 0 else "PER"
        spans = (Span(0, 1, label), Span(2, 3, "LOC"))
        write_jsonl(tmp_path / f"{number:02}.jsonl", [Document(f"a b {number} {n}", spans) for n in range(50)])

    assert coverage(str(tmp_path)) == [None, None]


@pytest.mark.parametrize("as_folder", [False, True])
def test_check_reports_a_batch_in_which_most_of_one_label_is_missing(tmp_path, as_folder):
    def said(second):
        files = write_jsonl(tmp_path / "a.jsonl", toy_documents(200)), write_jsonl(tmp_path / "b.jsonl", second)
        findings = gpner("check", *([tmp_path] if as_folder else files), "--json").json()["findings"]
        return [(each["location"][-7:], each["message"]) for each in findings if each["kind"] == "label rate"]

    ((file, message),) = said(without(toy_documents(200, seed=1), "PER", 0.8))
    assert file == "b.jsonl" and "PER, where the rate of" in message
    assert not said(toy_documents(200, seed=1))


@needs_public_data
@pytest.mark.parametrize("folder", ["litbank", "multileg/en/train"])
def test_nothing_is_inferred_from_the_books_and_cases_of_public_corpora(folder):
    assert all(each.labels is None for each in read_labelled_data(Data(train=str(PUBLIC / folder)), Findings()).train)
