import os
import shutil

import pytest

from globalpointer_ner import Recognizer
from globalpointer_ner.export import graph

from support.corpus import toy_documents
from support.encoders import save_encoder
from support.running import gpner, gpner_process, train

TEXTS = ["", "Ann", " ".join(each.text for each in toy_documents(40)), *(each.text for each in toy_documents(9))]


def assert_same_predictions(first, second):
    for one, other in zip(*(Recognizer.load(f).predict(TEXTS, threshold=0.01) for f in (first, second)), strict=True):
        assert [entity.key for entity in one] == [entity.key for entity in other]
        assert [entity.score for entity in one] == pytest.approx([entity.score for entity in other], abs=1e-4)


def test_an_export_predicts_what_torch_does(model, exported):
    assert_same_predictions(model, exported)


@pytest.mark.parametrize("family", ["distilbert", "xlm-roberta", "modernbert"])
def test_other_families_and_the_efficient_head_export(tmp_path, family):
    run = train(
        tmp_path, save_encoder(tmp_path / "encoder", family), {"model.head": "efficient", "model.capitals": False}
    )
    result = gpner("export", "--model", run, "--output", tmp_path / "onnx", "--json").json()
    assert result["largest_difference"] < 1e-3


def test_int8_reports_its_change_in_f1(model, run, tmp_path):
    arguments = "--int8", "--data", run.parent / "dev.jsonl", "--json"
    result = gpner("export", "--model", model, "--output", tmp_path / "int8", *arguments).json()
    assert (result["f1_before"], result["f1_after"]) == (1, 1)
    assert b"MatMulInteger" in (tmp_path / "int8/model.onnx").read_bytes()


def test_an_export_runs_without_torch_or_transformers(exported, run):
    without = ["torch", "transformers", "accelerate", "datasets", "onnx", "scipy", "sklearn", "matplotlib"]
    assert (
        gpner_process(
            "evaluate", "--model", exported, "--data", run.parent / "dev.jsonl", "--json", without=without
        ).json()["f1"]
        == 1
    )
    (record,) = gpner_process(
        "predict", "--model", exported, "-", stdin="we met Ann today .", without=without
    ).records()
    assert record["entities"][0]["text"] == "Ann"
    gpner_process("predict", "--model", run, "-", without=without).refused("`torch`", "An export runs without it")


def test_an_export_that_loses_too_much_is_published_only_when_forced(model, run, tmp_path, encoder, monkeypatch):
    poor = tmp_path / "poor"
    gpner("export", "--model", train(tmp_path, encoder, {"training.max_steps": 1}), "--output", poor)
    monkeypatch.setattr(graph, "quantise", lambda _, target: shutil.copy(poor / "model.onnx", target))
    command = "export", "--model", model, "--output", tmp_path / "out", "--int8", "--data", run.parent / "dev.jsonl"
    refused = gpner(*command)
    assert refused.status == 1 and "F1 falls from 100.00" in refused.err and not list(tmp_path.glob("*out*"))
    assert gpner(*command, "--force").status == 0 and (tmp_path / "out/model.onnx").exists()


def test_a_graph_that_differs_from_torch_is_not_published(model, tmp_path, monkeypatch):
    forward = graph._Graph.forward
    monkeypatch.setattr(
        graph._Graph,
        "forward",
        lambda self, ids, capitals, mask, ends: forward(self, ids, capitals, mask * 0 + 1, ends),
    )
    result = gpner("export", "--model", model, "--output", tmp_path / "out")
    assert result.status == 1 and "differ from torch's" in result.err and not list(tmp_path.iterdir())


def test_nothing_but_an_export_is_ever_replaced(model_copy, exported, run, tmp_path):
    gpner("export", "--model", model_copy, "--output", model_copy, "--overwrite").refused("in use")
    gpner("export", "--model", model_copy, "--output", exported).refused("--overwrite")
    gpner("export", "--model", exported, "--output", tmp_path / "again").refused("an export already")
    os.truncate(shutil.copytree(exported, tmp_path / "cut") / "model.onnx", 99)
    gpner("predict", "--model", tmp_path / "cut", run.parent / "dev.jsonl").refused("model.onnx", "damaged")
