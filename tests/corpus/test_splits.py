import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.hold_out import split_by_content
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import ConfigError, Findings

from support.corpus import toy_documents, write_jsonl


def splits(folder, **settings):
    return read_splits(Data(train=str(write_jsonl(folder / "a.jsonl", toy_documents(200))), **settings), Findings())


def test_held_out_dev_shares_no_text_with_train_and_loses_none(tmp_path):
    made = splits(tmp_path)
    assert made.dev and len(made.train) + len(made.dev) == 200
    assert not {each.text for each in made.train} & {each.text for each in made.dev}


def test_an_article_stays_on_one_side(tmp_path):
    (tmp_path / "a").write_text("".join(f"-DOCSTART- O\n\na{n} B-X\n\nb{n} O\n\n" for n in range(40)))
    dev = read_splits(Data(train=str(tmp_path / "a")), Findings()).dev
    assert dev and len(dev) == 2 * len({each.text[1:] for each in dev})


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=30), st.randoms())
def test_adding_reordering_or_correcting_data_moves_no_document_to_the_other_side(added, generator):
    def held(numbers, end):
        documents = [Document(f"text {number}", (Span(0, end, "X"),)) for number in numbers]
        return {each.text for each in split_by_content(documents, 0.2, Findings())[1]}

    before, more = held(range(300), 4), [*range(300), *added]
    generator.shuffle(more)
    assert held(more, 2) & {f"text {number}" for number in range(300)} == before and 40 < len(before) < 80


def test_a_few_documents_still_give_some_dev_and_leave_every_label_in_train():
    documents = [Document(f"t{number}", (Span(0, 1, "X"),)) for number in range(3)]
    assert list(map(len, split_by_content(documents, 0.01, Findings()))) == [2, 1]
    rare = [Document(f"t{number}", (Span(0, 1, f"L{number}"),)) for number in range(50)]
    assert split_by_content(rare, 0.5, Findings())[0] == rare


def test_the_shuffled_split_holds_out_an_exact_share(tmp_path):
    (tmp_path / "a").write_text("".join(f"a{n} B-X\n\n" for n in range(40)))
    dev = read_splits(Data(train=str(tmp_path / "a"), hold_out="shuffled"), Findings()).dev
    texts = [f"a{n}" for n in range(40)]
    random.Random(0).shuffle(texts)
    assert {each.text for each in dev} == set(texts[:4])


def test_labels_are_renamed_and_then_filtered(tmp_path):
    made = splits(tmp_path, rename_labels={"LOC": "PLACE"}, drop_labels=["ORG"])
    assert {span.label for each in made.train + made.dev for span in each.spans} == {"PER", "PLACE"}
    with pytest.raises(ConfigError, match="Did you mean `PER`"):
        splits(tmp_path, keep_labels=["PERS"])


def test_labels_in_a_file_of_unlabelled_text_are_never_seen(tmp_path):
    (tmp_path / "de.conll").write_text("Ann B-PER\nging O\n")
    (document,) = splits(tmp_path, unlabeled={"de": str(tmp_path / "de.conll")}).unlabeled["de"]
    assert (document.text, document.entities, document.language) == ("Ann ging", None, "de")


def test_test_text_is_kept_out_of_unlabelled_and_parallel_text(tmp_path):
    for name, content in {"test": "Ann B-PER\n", "en": "Kai\nAnn\n", "de": "Kai da\nAnn da\n"}.items():
        (tmp_path / name).write_text(content)
    sides = {name: str(tmp_path / name) for name in ("en", "de")}
    made = splits(tmp_path, test=str(tmp_path / "test"), unlabeled=sides, parallel=[sides])
    assert [[each.text for each in own] for own in made.unlabeled.values()] == [["Kai"], ["Kai da", "Ann da"]]
    assert [[each.text for each in own] for own in made.parallel[0].values()] == [["Kai"], ["Kai da"]]
