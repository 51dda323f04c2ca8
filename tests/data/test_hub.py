import datasets
import pytest

from globalpointer_ner.config.schema import Data
from globalpointer_ner.data.splits import read_splits
from globalpointer_ner.errors import DataError, Findings

from support.corpus import mentions, read

EXPECTED = [[("Ann", "PER")]]


@pytest.fixture
def table():
    tags = datasets.List(datasets.ClassLabel(names=["O", "B-PER"]))
    features = datasets.Features({"tokens": datasets.List(datasets.Value("string")), "ner_tags": tags})
    return datasets.Dataset.from_dict({"tokens": [["Ann", "left"]], "ner_tags": [[1, 0]]}, features)


def test_parquet_keeps_its_tag_names(table, tmp_path):
    table.to_parquet(tmp_path / "a.parquet")
    assert list(map(mentions, read(tmp_path / "a.parquet"))) == EXPECTED


def test_a_saved_folder_gives_its_splits(table, tmp_path):
    datasets.DatasetDict(train=table, validation=table).save_to_disk(tmp_path)
    splits = read_splits(Data(dataset=str(tmp_path)), Findings())
    assert list(map(mentions, splits.dev)) == EXPECTED and not splits.dev_held_out
    with pytest.raises(DataError, match="needs one of its splits"):
        read(tmp_path)


def test_a_hub_name_goes_to_load_dataset_with_its_configuration(table, monkeypatch):
    monkeypatch.setattr(datasets, "load_dataset", lambda *name: {("owner/name", "en"): {"validation": table}}[name])
    assert list(map(mentions, read("hf:owner/name/en:dev"))) == EXPECTED
    with pytest.raises(DataError, match="hf:owner/other: cannot be loaded"):
        read("hf:owner/other:train")


def test_a_folder_with_only_a_script_gets_one_line(tmp_path):
    (tmp_path / "loader.py").write_text("raise SystemExit")
    with pytest.raises(DataError, match=r"\A[^\n]*Parquet[^\n]*\Z"):
        read(tmp_path)
