"""A run removes only what it recorded as its own."""

import json
import shutil

import pytest

from globalpointer_ner.training.run_folder import RunFolder

from support.corpus import ROOT
from support.running import gpner, toy_config, train

SHORT = {"training.max_steps": 1, "data.dev": None}


def put(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    return path


@pytest.mark.parametrize("name", ["held-out.jsonl", "model/weights.bin", "checkpoints/notes", "run.json", "curves.png"])
def test_a_folder_that_was_never_a_run_keeps_the_users_files(tmp_path, encoder, name):
    mine = put(tmp_path / "run" / name)
    gpner("train", "--config", toy_config(tmp_path, encoder, SHORT), "--overwrite").refused(name.split("/")[0], "own")
    assert mine.read_text() == "mine"


def test_overwriting_a_run_keeps_what_the_user_put_beside_its_files(tmp_path, encoder):
    run = train(tmp_path, encoder, SHORT)
    mine = [put(run / name) for name in ("model/.git/HEAD", "model/notes.txt", "checkpoints/mine.pt", "rdrop.png")]
    train(tmp_path, encoder, SHORT | {"seed": 1}, "--overwrite")
    assert json.loads((run / "run.json").read_text())["seed"] == 1
    assert [path.read_text() for path in mine] == ["mine"] * 4


def test_held_out_documents_that_were_edited_or_are_now_data_are_not_lost(tmp_path, encoder):
    held = train(tmp_path, encoder, SHORT) / "held-out.jsonl"
    as_data = toy_config(tmp_path, encoder, SHORT | {"data.dev": str(held)})
    gpner("train", "--config", as_data, "--overwrite").refused("is data for this run")
    put(held)
    gpner("train", "--config", toy_config(tmp_path, encoder, SHORT), "--overwrite").refused("held-out.jsonl", "own")
    assert held.read_text() == "mine"


def test_a_run_does_not_replace_the_model_that_it_starts_from(tmp_path, encoder):
    run = train(tmp_path, encoder, SHORT)
    config = toy_config(tmp_path, None, SHORT | {"model": {"start_from": str(run)}})
    gpner("train", "--config", config, "--overwrite").refused("model.start_from", "would replace")


def test_a_released_run_can_be_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/stored/v1", tmp_path / "v1"))
    result = gpner("train", "--config", "config.yaml", "--overwrite", "--set", "training.max_steps=1")
    assert result.status == 0 and "Resuming" not in result.err, result.err
    assert not (tmp_path / "v1/stopped/checkpoints").exists()


def test_a_runs_sentences_and_tags_are_found_from_another_folder(tmp_path, encoder, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.txt").write_text("Ann left Oslo\nwe met Bob\n")
    (tmp_path / "tags.txt").write_text("B-PER O B-LOC\nO O B-PER\n")
    run = train(tmp_path, encoder, SHORT | {"data.train": {"path": "words.txt", "tags": "tags.txt"}})
    monkeypatch.chdir(run)
    (source,) = RunFolder(run).labelled_data()["train"]
    assert (source["path"], source["tags"]) == (str(tmp_path / "words.txt"), str(tmp_path / "tags.txt"))
