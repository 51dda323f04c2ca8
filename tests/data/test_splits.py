import pytest

from globalpointer_ner.config.schema import Data
from globalpointer_ner.data.splits import read_splits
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
    assert len(dev) == 8 and len({each.text[1:] for each in dev}) == 4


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
