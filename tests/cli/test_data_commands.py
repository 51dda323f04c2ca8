"""`check`, `convert` and `init`."""

import json
import re

import pytest

from globalpointer_ner.config import load_config
from globalpointer_ner.documents import Document, Span

from support.corpus import PUBLIC, needs_public_data, read, toy_documents, write_jsonl
from support.running import gpner


def test_check_lists_every_problem_with_its_line(tmp_path):
    ann = Document("Ann", (Span(0, 3, "PER"),))
    train = write_jsonl(tmp_path / "train", [*[ann] * 5, Document("Ann", ()), Document("Kai", (Span(0, 9, "PER"),))])
    dev = write_jsonl(tmp_path / "dev", [ann, Document("Kai Oslo", (Span(0, 3, "per"), Span(4, 8, "LOC")))])
    result = gpner("check", train, dev, "--json")
    report = json.loads(result.out)
    assert (result.status, report["documents"], report["entities"]) == (2, 8, 8)
    assert report["labels"] == {"PER": 6, "per": 1, "LOC": 1}
    expected = [
        ("train:7", "do not fit"),
        ("train:6", "otherwise"),
        ("dev:1", "also in"),
        ("dev:2", "case"),
        ("dev:2", "rare"),
    ]
    for finding, (place, words) in zip(report["findings"], expected, strict=True):
        assert finding["location"].endswith(place) and words in finding["message"]


def test_check_gives_the_unknown_rate_and_the_best_recall(tmp_path, encoder):
    text = "ann " * 19 + "☃"
    data = write_jsonl(tmp_path / "a", [Document(text, (Span(0, 3, "X"), Span(0, 75, "X")))])
    fit = gpner("check", data, "--encoder", encoder, "--max-length", 16, "--json").json()["encoder"]
    assert (fit["unknown_rate"], fit["best_recall"]) == ({"und": 0.05}, 0.5)
    assert "100.00%" in gpner("check", data, "--encoder", encoder).out


def test_convert_writes_iob2_columns_and_says_what_is_lost(tmp_path):
    spans = [[0, 12, "ORG"], [8, 12, "LOC"]]
    result = gpner(
        "convert", write_jsonl(tmp_path / "a", [{"text": "Bank of Oslo.", "label": spans, "by": 1}]), "--to", "conll"
    )
    rows = "Bank\tB-ORG\tO\nof\tI-ORG\tO\nOslo\tI-ORG\tB-LOC\n.\tO\tO\n\n"
    assert result.out == f"# tag_columns = 2 3\n# text = Bank of Oslo.\n{rows}"
    assert "cannot hold a record's other fields" in result.err


def test_init_finds_a_folders_splits_and_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "my: #data").mkdir()
    for name in ("train", "valid", "test"):
        write_jsonl(folder / f"news_{name}.jsonl", toy_documents(20))
    assert "roughly" in gpner("init", folder.name).out
    data = load_config("gpner.yaml").data
    assert [own[0].path for own in (data.train, data.dev, data.test)] == [
        f"my: #data/news_{n}.jsonl" for n in ("train", "valid", "test")
    ]
    gpner("init").refused("--overwrite")
    assert gpner("init", "--overwrite").status == 0 and load_config("gpner.yaml").data.dataset == "sample"


@needs_public_data
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("exports/doccano_bsner", "doccano"),
        ("exports/prodigy_fashion", "jsonl"),
        ("exports/labelstudio_crypto", "labelstudio"),
        ("litbank/9*", "brat"),
    ],
)
def test_a_real_export_goes_from_init_to_exported_predictions(tmp_path, monkeypatch, encoder, name, form):
    monkeypatch.chdir(tmp_path)
    quick = [
        f"--set=model.encoder={encoder}",
        "--set=training.max_steps=2",
        "--set=output_dir=run",
        "--set=model.threshold=9",
    ]
    assert gpner("init", PUBLIC / name).status == 0
    assert gpner("train", "--config", "gpner.yaml", *quick).status == 0
    assert gpner("predict", "--model", "run", "run/held-out.jsonl", "--to", form, "--output", "out").status == 0
    assert [each.text for each in read("out")] == [each.text for each in read("run/held-out.jsonl")]


def test_init_never_replaces_its_data(tmp_path):
    (data := tmp_path / "a.conll").write_text("Ann B-PER\n")
    gpner("init", data, "--output", data, "--overwrite").refused("also an input")
    assert data.read_text() == "Ann B-PER\n"


def test_init_offers_three_choices_and_writes_the_recipe_for_text_in_other_languages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language in ("en", "de"):
        write_jsonl(tmp_path / language, toy_documents(20, language=language))
    out = gpner("init", "en", "--language=en", "--unlabeled=de=de", "--parallel=en=en", "--parallel=de=de").out
    rows = re.findall(r"(\w+) +(\d+) minutes +[\d,]+ MB download +[\d,]+ words/s .*(multilingual|xlm)", out)
    config = load_config("gpner.yaml")
    assert [name for name, _, _ in rows] == ["quick", "balanced", "best"]
    assert int(rows[0][1]) < int(rows[1][1]) == config.training.minutes < int(rows[2][1])
    assert config.translation_consistency and config.self_training
    assert (list(config.data.unlabeled), list(config.data.parallel[0])) == (["de"], ["en", "de"])
