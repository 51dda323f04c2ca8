import random

import pytest

from globalpointer_ner.config.schema import Data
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


def test_dev_and_test_are_kept_out_of_unlabelled_text_however_they_are_written(tmp_path):
    (tmp_path / "dev").write_text("Mira B-PER\n, O\nhello O\n")
    test = write_jsonl(tmp_path / "test", [Document("First line.\nSecond line.", ())])
    raw = ["MIRA, hello", "second  line.", "Mira, hello\nFirst line.\nmore", "Something else"]
    unlabeled = {"en": str(write_jsonl(tmp_path / "raw", [{"text": text} for text in raw]))}

    made = splits(tmp_path, dev=str(tmp_path / "dev"), test=str(test), unlabeled=unlabeled)

    assert [each.text for each in made.unlabeled["en"]] == ["Something else"]


def test_dev_is_known_to_be_training_text_only_if_all_of_it_is(tmp_path):
    assert splits(tmp_path, dev=str(tmp_path / "a.jsonl")).dev_is_train
    assert not splits(tmp_path).dev_is_train
    assert read_splits(Data(train=[Document("Ann left", (Span(0, 3, "PER"),))]), Findings()).dev_is_train


@pytest.mark.parametrize(
    ("hold_out", "expected"),
    [("by_content", "a20 b20"), ("shuffled", "a0 b0 a12 b12 a21 b21 a27 b27")],
)
def test_split_version_1_holds_out_what_release_0_1_did(tmp_path, hold_out, expected):
    (tmp_path / "a").write_text("".join(f"-DOCSTART- O\n\na{n} B-X\n\nb{n} O\n\n" for n in range(40)))
    dev = read_splits(Data(train=str(tmp_path / "a"), hold_out=hold_out, split_version=1), Findings()).dev
    assert " ".join(each.text for each in dev) == expected


def test_split_version_1_takes_no_notice_of_a_word_per_line_files_doc_id(tmp_path):
    def dev(comment):
        (tmp_path / "a").write_text("".join(f"# {comment} = {n}\na{n} B-X\n\nb{n} O\n\n" for n in range(80)))
        return [each.text for each in read_splits(Data(train=str(tmp_path / "a"), split_version=1), Findings()).dev]

    assert dev("doc_id") == dev("note")
