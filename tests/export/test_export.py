import os
import pickle
import shutil

import numpy as np
import onnxruntime
import pytest
from onnxruntime.quantization import quantize_dynamic

from globalpointer_ner import Recognizer, export_onnx
from globalpointer_ner.export import export_model, graph, publishing
from globalpointer_ner.inference.onnx_backend import graph_inputs

from support.corpus import ROOT, toy_documents
from support.running import gpner, gpner_process, train

TEXTS = ["", "Ann", " ".join(each.text for each in toy_documents(40)), *(each.text for each in toy_documents(9))]


def assert_same_predictions(first, second):
    for one, other in zip(*(Recognizer.load(f).predict(TEXTS, threshold=0.01) for f in (first, second)), strict=True):
        assert [entity.key for entity in one] == [entity.key for entity in other]
        assert [entity.score for entity in one] == pytest.approx([entity.score for entity in other], abs=1e-4)


def test_an_export_predicts_what_torch_does(model, exported):
    assert_same_predictions(model, exported)


def test_int8_reports_its_change_in_f1(model, run, tmp_path):
    arguments = "--int8", "--data", run.parent / "dev.jsonl", "--json"
    result = gpner("export", "--model", model, "--output", tmp_path / "int8", *arguments).json()
    assert (result["f1_before"], result["f1_after"]) == (1, 1)
    assert b"MatMulInteger" in (tmp_path / "int8/model.onnx").read_bytes()
    recognizer = Recognizer.load(tmp_path / "int8", threads=2)
    together = recognizer.predict(TEXTS * 40, threshold=0.01)
    assert any(together) and together == [recognizer.predict([text], threshold=0.01)[0] for text in TEXTS] * 40


def test_a_released_int8_export_gets_the_batches_and_operators_that_it_had(tmp_path):
    folder = shutil.copytree(ROOT / "tests/stored/v1/export", tmp_path / "int8")
    quantize_dynamic(folder / "model.onnx", folder / "model.onnx", op_types_to_quantize=["MatMul"])
    (folder / "gpner.json").write_text((folder / "gpner.json").read_text().replace('"fp32"', '"int8"'))
    recognizer, session = Recognizer.load(folder), onnxruntime.InferenceSession(folder / "model.onnx")
    seen, scores = [], recognizer.backend.scores
    recognizer.backend.scores = lambda batch: seen.append(batch) or scores(batch)
    recognizer.predict(["we met Ann", "we met Ann today"])
    (batch,) = seen
    inputs = {name: value for name, value in graph_inputs(batch).items() if name != "breaks"}
    np.testing.assert_array_equal(scores(batch), session.run(["scores"], inputs)[0])


@pytest.mark.parametrize("int8", [False, True])
def test_weights_too_large_for_one_file_go_beside_it_and_are_checked(model, tmp_path, monkeypatch, int8):
    monkeypatch.setattr(publishing, "_WIDEST_CALIBRATED", 0)
    export_model(model, whole := tmp_path / "whole", int8)
    monkeypatch.setattr(graph, "MOST_BYTES", 1000)
    export_model(model, split := tmp_path / "split", int8)
    assert [file.name for file in split.iterdir() if not (whole / file.name).exists()] == ["model.onnx.data"]
    assert_same_predictions(whole, split)
    assert pickle.loads(pickle.dumps(Recognizer.load(split))).predict(TEXTS) == Recognizer.load(whole).predict(TEXTS)
    (split / "model.onnx.data").write_bytes(bytes((split / "model.onnx.data").stat().st_size))
    gpner("predict", "--model", split, "-").refused("model.onnx.data", "damaged")
    (split / "model.onnx.data").unlink()
    gpner("predict", "--model", split, "-").refused("model.onnx.data", "missing")


def test_overwriting_keeps_the_users_files_and_every_input(model, run, exported, tmp_path):
    output = shutil.copytree(exported, tmp_path / "out")
    source, data = shutil.copytree(model, output / "source"), shutil.copy(run.parent / "dev.jsonl", output)
    (output / ".git").mkdir()
    (output / ".git/HEAD").write_text("mine")
    before = {path: path.read_bytes() for path in [output / ".git/HEAD", output / "dev.jsonl", *source.iterdir()]}
    assert gpner("export", "--model", source, "--data", data, "--output", output, "--int8", "--overwrite").status == 0
    assert {path: path.read_bytes() for path in before} == before
    assert Recognizer.load(output).settings.training["export"] == "int8"
    gpner("export", "--model", model, "--data", data, "--output", data, "--overwrite").refused("input")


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


def test_int8_without_data_is_measured_on_the_runs_dev_or_else_by_agreement(run, tmp_path):
    on_dev = export_onnx(run, tmp_path / "first", int8=True)
    assert (on_dev.f1.before, on_dev.f1.after, on_dev.agreement) == (1, 1, None)
    moved = shutil.copytree(run, tmp_path / "moved")
    (moved / "resolved.yaml").write_text("data: {train: [{path: gone.jsonl}]}")
    result = gpner("export", "--model", moved, "--output", tmp_path / "second", "--int8", "--json").json()
    assert result["agreement"] > 0.9 and result["agreement_entities"] >= 100 and "f1_after" not in result


def test_an_export_that_loses_too_much_is_published_only_when_forced(run, model_copy, tmp_path, encoder, monkeypatch):
    poor = tmp_path / "poor"
    gpner("export", "--model", train(tmp_path, encoder, {"training.max_steps": 1}), "--output", poor)
    monkeypatch.setattr(graph, "quantise", lambda _, target: shutil.copy(poor / "model.onnx", target))
    command = "export", "--output", tmp_path / "out", "--int8", "--model"
    for model, reason in ((run, "F1 falls from 100.00"), (model_copy, "agreement with the original is only")):
        refused = gpner(*command, model)
        assert refused.status == 1 and reason in refused.err and not list(tmp_path.glob("*out*"))
    assert gpner(*command, model_copy, "--force").status == 0 and (tmp_path / "out/model.onnx").exists()


def test_a_graph_that_differs_from_torch_is_not_published(model, tmp_path, monkeypatch):
    forward = graph._Graph.forward
    monkeypatch.setattr(
        graph._Graph,
        "forward",
        lambda self, ids, capitals, breaks, mask, ends: forward(self, ids, capitals, breaks, mask * 0 + 1, ends),
    )
    result = gpner("export", "--model", model, "--output", tmp_path / "out")
    assert result.status == 1 and "differ from torch's" in result.err and not list(tmp_path.iterdir())


def test_nothing_but_an_export_is_ever_replaced(model_copy, exported, run, tmp_path):
    gpner("export", "--model", model_copy, "--output", model_copy, "--overwrite").refused("in use")
    gpner("export", "--model", model_copy, "--output", exported).refused("--overwrite")
    gpner("export", "--model", exported, "--output", tmp_path / "again").refused("an export already")
    os.truncate(shutil.copytree(exported, tmp_path / "cut") / "model.onnx", 99)
    gpner("predict", "--model", tmp_path / "cut", run.parent / "dev.jsonl").refused("model.onnx", "damaged")
