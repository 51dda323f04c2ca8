import datasets
import pytest

from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.splits import read_splits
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


def test_a_split_of_a_folder_with_a_short_name(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    datasets.DatasetDict(train=table, test=table).save_to_disk("d")
    assert list(map(mentions, read("d:train"))) == EXPECTED


def test_a_hub_name_goes_to_load_dataset_with_its_configuration(table, monkeypatch):
    monkeypatch.setattr(datasets, "load_dataset", lambda *name: {("owner/name", "en"): {"validation": table}}[name])
    assert list(map(mentions, read("hf:owner/name/en:dev"))) == EXPECTED
    with pytest.raises(DataError, match="hf:owner/other: cannot be loaded"):
        read("hf:owner/other:train")


def test_a_folder_with_only_a_script_gets_one_line(tmp_path):
    (tmp_path / "loader.py").write_text("raise SystemExit")
    with pytest.raises(DataError, match=r"\A[^\n]*Parquet[^\n]*\Z"):
        read(tmp_path)


def test_numbered_parts_of_speech_are_not_entities(tmp_path):
    pos = datasets.List(datasets.ClassLabel(names=["PROPN", "VERB"]))
    rows = datasets.Dataset.from_dict({"tokens": [["Ann", "left"]], "ner": [["B-PER", "O"]], "upos": [[0, 1]]})
    rows.cast_column("upos", pos).to_parquet(tmp_path / "a.parquet")
    assert list(map(mentions, read(tmp_path / "a.parquet"))) == EXPECTED


@pytest.mark.parametrize("columnar", [False, True])
def test_a_numbered_label_in_a_span_gets_its_name(tmp_path, columnar):
    span = {"start": 0, "end": 3, "label": 1}
    kinds = {
        "start": datasets.Value("int8"),
        "end": datasets.Value("int8"),
        "label": datasets.ClassLabel(names=["X", "PER"]),
    }
    spans = {name: [value] for name, value in span.items()} if columnar else [span]
    kind = {name: datasets.List(each) for name, each in kinds.items()} if columnar else datasets.List(kinds)
    features = datasets.Features({"text": datasets.Value("string"), "spans": kind})
    datasets.Dataset.from_dict({"text": ["Ann left"], "spans": [spans]}, features).to_parquet(tmp_path / "a.parquet")
    assert list(map(mentions, read(tmp_path / "a.parquet"))) == EXPECTED


def test_reading_leaves_progress_bars_as_they_were(table, tmp_path):
    table.save_to_disk(tmp_path)
    datasets.enable_progress_bars()
    read(tmp_path)
    assert not datasets.are_progress_bars_disabled()
