import shutil
import sys
from pathlib import Path

import pytest

from globalpointer_ner.cli.input_protection import protect_inputs
from globalpointer_ner.config import Source
from globalpointer_ner.errors import UsageError

from support.running import gpner

STORED = Path(__file__).parents[1] / "stored" / "v1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED / "export", "export")
    shutil.copytree(STORED / "stopped", "run")
    shutil.copytree(STORED / "model", "run/model")
    for name in ("data/a.jsonl", "data/b.txt", "data/b.ann", "saved/dataset_info.json", "saved/x.arrow", "gpner.yaml"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("Ann\n")
    for name in ("earlier.jsonl", "export/notes.txt", "run/model/notes.txt", "run/report.html"):
        Path(name).write_text("mine")
    Path("link.jsonl").symlink_to("data/a.jsonl")
    Path("settings.json").symlink_to("export/gpner.json")


@pytest.mark.parametrize(
    ("output", "given"),
    [
        ("data/a.jsonl", "data/a.jsonl"),
        ("data/../data/a.jsonl", "data"),
        ("data/a.jsonl", "d*/*.jsonl"),
        ("link.jsonl", "data/a.jsonl"),
        ("data/a.jsonl", "link.jsonl"),
        ("data/b.ann", "data/b.txt"),
        ("data/b.txt", "data/b.ann"),
        ("saved/x.arrow", "saved"),
        ("gpner.yaml", "gpner.yaml"),
    ],
)
def test_no_input_is_replaced_however_it_is_named(output, given):
    with pytest.raises(UsageError, match="also an input"):
        protect_inputs(Path(output), [Source(path=given)])
    with pytest.raises(UsageError, match="also an input"):
        protect_inputs(Path(output), others=[None, "owner/hub-name", given])


def test_a_sources_file_of_tags_is_an_input():
    Path("words.txt").write_text("Ann left\n")
    Path("tags.txt").write_text("B-PER O\n")
    reading = "words.txt", "--option", "tags=tags.txt"

    gpner("convert", *reading, "--to", "jsonl", "--output", "tags.txt").refused("also an input")
    gpner("evaluate", "--model", "export", "--data", *reading, "--report", "tags.txt").refused("also an input")
    gpner("init", *reading, "--output", "tags.txt", "--overwrite").refused("also an input")
    assert Path("tags.txt").read_text() == "B-PER O\n"


def test_the_file_behind_standard_input_is_an_input(monkeypatch):
    with Path("data/a.jsonl").open() as stream, pytest.raises(UsageError, match="also an input"):
        monkeypatch.setattr(sys, "stdin", stream)
        protect_inputs(Path("data/a.jsonl"), [Source(path="-")])


def test_every_stored_file_is_kept_even_of_a_model_that_the_command_does_not_use():
    stored = [path for folder in ("export", "run") for path in Path(folder).rglob("*") if path.is_file()]
    stored = [path for path in stored if path.name not in ("notes.txt", "report.html")]
    assert len(stored) > 15
    for path in [*stored, Path("settings.json"), Path("run/model/model.onnx"), Path("run/model")]:
        with pytest.raises(UsageError, match="part of a model or a run"):
            protect_inputs(path)


def test_the_target_of_a_link_in_the_model_is_kept():
    Path("export/model.onnx").rename("blob")
    Path("export/model.onnx").symlink_to("../blob")
    with pytest.raises(UsageError, match="also an input"):
        protect_inputs(Path("blob"), others=["export"])


@pytest.mark.parametrize(
    "output", ["earlier.jsonl", "data/new.jsonl", "export/notes.txt", "run/model/notes.txt", "run/report.html", "run/x"]
)
def test_any_other_file_may_be_written(output):
    protect_inputs(Path(output), [Source(path="data")], ["export", "run", "gpner.yaml"])


def test_predict_leaves_its_model_whole():
    gpner("predict", "--model", "export", "data/b.txt", "--output", "export/gpner.json").refused("part of a model")
    assert Path("export/gpner.json").read_bytes() == (STORED / "export" / "gpner.json").read_bytes()
