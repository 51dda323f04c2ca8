import json
import logging
import random
import signal
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml

import globalpointer_ner as gp
from globalpointer_ner import progress
from globalpointer_ner.cli import allocator
from globalpointer_ner.config import load_config
from globalpointer_ner.errors import ConfigError, DataError, UsageError

from support.corpus import toy_documents, write_jsonl
from support.running import gpner, toy_config, train, weights


@pytest.fixture
def settings(tmp_path, encoder):
    return yaml.safe_load(toy_config(tmp_path, encoder).read_text())


def as_dataset(documents):
    from datasets import Dataset

    spans = ([{"start": s.start, "end": s.end, "label": s.label} for s in each.spans] for each in documents)
    return Dataset.from_dict({"text": [each.text for each in documents], "entities": list(spans)})


@pytest.mark.parametrize("suffix", ["jsonl", "conll", "csv"])
def test_documents_come_back_as_they_were_written(tmp_path, suffix):
    documents = toy_documents(20)
    gp.write_documents(documents, tmp_path / f"a.{suffix}")
    back = gp.read_documents(tmp_path / f"a.{suffix}", language="en")
    assert [(each.text, set(each.spans), each.language) for each in back] == [
        (each.text, set(each.spans), "en") for each in documents
    ]


def test_bad_arguments_are_explained(tmp_path, model):
    with pytest.raises(UsageError, match="name a format"):
        gp.write_documents([], tmp_path / "a.data")
    with pytest.raises(ConfigError, match="Did you mean `encoding`"):
        gp.read_documents("a.conll", encodin="utf-8")
    with pytest.raises(ConfigError, match="Did you mean `epochs`"):
        gp.train({"data": {"train": toy_documents(3)}, "training": {"epoch": 1}})
    with pytest.raises(DataError, match="no labelled documents"):
        gp.evaluate(model, [gp.Document("Ann")])
    with pytest.raises(UsageError, match="no documents"):
        gp.evaluate(model, [])


@pytest.mark.parametrize("hold", [list, iter, as_dataset])
def test_documents_in_memory_train_what_their_file_does_and_the_run_can_be_repeated(tmp_path, encoder, settings, hold):
    settings["data"] |= {"train": hold(toy_documents(120)), "dev": hold(toy_documents(40, seed=1))}
    run = gp.train(settings | {"output_dir": tmp_path / "memory"})
    assert weights(run.folder) == weights(train(tmp_path, encoder))
    again = gp.train(load_config(run.folder / "resolved.yaml", {"output_dir": tmp_path / "again"}))
    assert weights(again.folder) == weights(run.folder) and again.summary["dev"] == run.summary["dev"]


def test_a_recogniser_and_documents_score_as_the_command_does(model, tmp_path):
    documents = toy_documents(40, seed=5)
    documents[0] = replace(documents[0], entities=(gp.Span(0, 2, "PER"),))
    scores = gp.evaluate(gp.Recognizer.load(model), documents)
    printed = gpner("evaluate", "--model", model, "--data", write_jsonl(tmp_path / "a", documents), "--json").json()
    assert (scores.precision, scores.recall, scores.f1) == (printed["precision"], printed["recall"], printed["f1"])
    assert scores.f1 < 1 and scores.labels["PER"].f1 == printed["labels"]["PER"]["f1"]


@pytest.mark.parametrize(
    "mapping", [{"rename_labels": {"PER": "LOC", "LOC": "PER"}}, {"keep_labels": ["PER"]}], ids=["swap", "keep"]
)
def test_validation_the_final_test_and_evaluate_map_labels_alike(tmp_path, settings, mapping):
    settings["data"] |= mapping | {"test": settings["data"].pop("dev"), "dev_share": 0.3}
    settings["training"]["max_steps"] = 30
    run = gp.train(settings)
    assert run.summary["test"]["f1"] > 0.5 and run.summary["test"]["trained_on"] > 0
    assert gp.evaluate(run.recognizer, settings["data"]["test"], language="en").scores == run.summary["test"]
    assert gp.evaluate(run.model, run.folder / "held-out.jsonl").f1 == run.summary["dev"]["f1"]
    unseen = gp.evaluate(run.recognizer, [gp.Document("today", (gp.Span(0, 5, "DATE"),))])
    assert ("DATE" in unseen.labels) == ("keep_labels" not in mapping)


def test_a_call_leaves_the_process_as_it_found_it(settings, monkeypatch):
    def state():
        loggers = [logging.getLogger(name) for name in (None, "globalpointer_ner", "transformers", "datasets")]
        return (
            torch.get_num_threads(),
            (torch.get_rng_state().tolist(), random.getstate(), np.random.get_state()[1].tolist()),
            [(each.level, list(each.handlers), each.propagate) for each in loggers],
            [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        )

    settings["data"]["dev"] = as_dataset(toy_documents(9))
    settings["training"]["threads"] = 2
    monkeypatch.setattr(allocator.ctypes, "CDLL", lambda *_: pytest.fail("the allocator was changed"))
    before = state()
    gp.evaluate(gp.train(settings).model, toy_documents(9), threads=2)
    assert state() == before


def test_a_notebook_gets_a_progress_bar(settings, monkeypatch):
    shown = []
    handle = SimpleNamespace(update=lambda bundle, raw: shown.append(bundle["text/html"]))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=lambda *_, **__: handle))
    shell = SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell, version_info=(9, 0)))
    gp.train(settings)
    assert '<progress value="6" max="6">' in shown[-1]


def test_a_terminal_gets_a_progress_bar(settings, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    run = gp.train(settings)
    assert "Step 6 of 6" in capsys.readouterr().err and json.dumps(run.summary)


def test_no_time_is_estimated_from_the_first_result_alone(monkeypatch):
    lines = []
    monkeypatch.setattr(progress, "_display", lambda _: (lambda done, total, words: lines.append(words), 0.0))
    with progress.progress_bar("Tagged") as report:
        for done in range(3):
            report(done, 800, "")
    assert ["left" in line for line in lines] == [False, True]


@pytest.mark.parametrize(
    ("done", "total", "count"),
    [(1, None, "1 text"), (2, None, "2 texts"), (1, 1, "1 of 1 text"), (1, 2, "1 of 2 texts")],
)
def test_progress_counts_one_in_the_singular(monkeypatch, done, total, count):
    lines = []
    monkeypatch.setattr(progress, "_display", lambda _: (lambda done, total, words: lines.append(words), 0.0))
    with progress.progress_bar("Tagged", "texts") as report:
        report(0, total, "")
        report(done, total, "")
    assert lines == [f"Tagged {count}"]
