"""What a release stored must open in every later one. Never regenerate `tests/stored/vN`; add the next version.

Each holds a toy run made by gpner itself: its config, data and encoder, a finished `model`, its `export` (int8 in
`v2` and later), and a run `stopped` at step 3 with every method on. The model of `v3` has a projection, and a threshold
for German. That of `v4` has limits by label, and a BiLSTM `student` beside it; its run has weak labels and a revised
length, and starts from the model.
"""

import json
import shutil

import pytest
import torch

from globalpointer_ner import Recognizer
from globalpointer_ner.config import apply_overrides, load_config
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings
from globalpointer_ner.storage.checkpoints import load_checkpoint, save_checkpoint
from globalpointer_ner.training.clock import Stopwatch
from globalpointer_ner.training.planning.planner import resumed_plan
from globalpointer_ner.training.run_folder import RunFolder

from support.corpus import ROOT, write_jsonl
from support.running import events, gpner, train

STORED = ROOT / "tests/stored"
VECTOR_RATE = "training.vector_learning_rate"
MODELS = [(version, folder) for version in ("v1", "v2", "v3", "v4") for folder in ("model", "export")]


def expected(version):
    return json.loads((STORED / version / "expected.json").read_text())


@pytest.mark.parametrize(("version", "folder"), [*MODELS, ("v4", "student"), ("v4", "student-export")])
def test_a_stored_model_predicts_what_it_did(version, folder):
    both = expected(version)
    own = both.get(folder, both)
    (found,) = Recognizer.load(STORED / version / folder).predict([both["text"]])
    assert [list(entity.key) for entity in found] == own["entities"]
    assert [entity.score for entity in found] == pytest.approx(own["scores"], abs=1e-4)


@pytest.mark.parametrize(
    ("version", "flags"), [("v1", []), ("v1", ["--set", "adversary.rate=0.05"]), ("v2", []), ("v3", []), ("v4", [])]
)
def test_a_stored_config_and_checkpoint_resume(tmp_path, monkeypatch, version, flags):
    monkeypatch.chdir(shutil.copytree(STORED / version, tmp_path / version))
    result = gpner("train", "--config", "config.yaml", "--resume", *flags)
    assert result.status == 0 and "Resuming from step 3" in result.err, result.err
    assert result.err.count("`adversary.relative: False` is no longer a setting") == (version in ("v1", "v2"))
    resumed = next(event for event in events(tmp_path / version / "stopped") if event["step"] == 4)
    # These do not depend on random draws, which may change with torch's version.
    wanted = expected(version)["step 4"]
    assert {name: resumed[name] for name in wanted} == pytest.approx(wanted)


@pytest.mark.parametrize("folder", ["model", "export"])
def test_a_stored_threshold_for_a_language_still_applies(folder):
    recognizer = Recognizer.load(STORED / "v3" / folder)
    assert recognizer.in_language("de").thresholds == pytest.approx(expected("v3")["thresholds in German"])
    assert recognizer.thresholds != pytest.approx(expected("v3")["thresholds in German"])


@pytest.mark.parametrize(
    ("file", "changes", "wanted"),
    [
        ("stopped/resolved.yaml", {}, ("reversal", 0.05, None)),
        ("config.yaml", {"adversary.weight": 0.1}, ("reversal", 0.05, None)),
        ("config.yaml", {}, ("confusion", 0.2, "auto")),
        ("config.yaml", {"adversary.weight": 0.1, "version": 2}, ("confusion", 0.2, "auto")),
    ],
)
def test_a_number_for_lambda_keeps_the_adversary_of_its_version(file, changes, wanted):
    config = load_config(STORED / "v1" / file, changes)
    assert (config.adversary.loss, config.adversary.rate, config.model.projection) == wanted


def test_a_stopped_run_of_an_earlier_format_goes_on_with_the_limits_of_the_model_that_it_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "v3", tmp_path / "v3"))
    saved = shutil.copytree("model", "stopped/model", ignore=shutil.ignore_patterns("checksums.json"))
    settings = tmp_path / "v3" / saved / "gpner.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"nesting": {"PER": ["ORG"]}}))
    assert gpner("train", "--config", "config.yaml", "--resume").status == 0
    assert Recognizer.load(saved).settings.nesting == {"PER": ["ORG"]}


def test_an_earlier_checkpoint_from_before_rdrop_began_resumes_with_its_first_weight(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "v3", tmp_path / "v3"))
    checkpoints = tmp_path / "v3/stopped/checkpoints"
    state = torch.load(checkpoints / "step-00000003/state.pt")
    state["learner"]["methods"]["rdrop"]["multiplier"] |= {"value": 0.0, "violation": 0.0}
    save_checkpoint(checkpoints, 3, state, keep=1)
    assert gpner("train", "--config", "config.yaml", "--resume").status == 0
    assert next(event for event in events(checkpoints.parent) if event["step"] == 4)["rdrop_weight"] == 1


@pytest.mark.parametrize("version", ["v1", "v2", "v3", "v4"])
def test_a_stored_checkpoint_gives_the_adversary_its_state_in_todays_form(version):
    adversary = load_checkpoint(STORED / version / "stopped/checkpoints")["learner"]["methods"]["adversary"]
    assert set(adversary) == {"multiplier", "adam", "recent", "losses"} and adversary["recent"]
    assert all(len(states) == len(languages) == len(labels) for states, languages, labels in adversary["recent"])


def plan_on_resume(changes, chosen=None):
    """The plan with which the stopped run in this folder resumes, had its config these changes and its plan these."""
    folder = RunFolder("stopped")
    stored = json.loads(folder.record_file.read_text())
    stored["config"] = apply_overrides(stored["config"], changes)
    stored["plan"] |= chosen or {}
    folder.record_file.write_text(json.dumps(stored))
    record = folder.record()
    config = record.as_begun(load_config("config.yaml", changes))
    return resumed_plan(record, config, read_splits(config.data, Findings()), Stopwatch())


def test_a_stopped_run_keeps_its_values_of_settings_that_became_constants(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "v3", tmp_path / "v3"))
    usual = plan_on_resume({})
    assert (usual.model.rope, usual.training.clip, usual.training.keep_checkpoints) == (True, 1, 2)
    plan = plan_on_resume({"model.rope": False, "training.clip": 0.5, "training.keep_checkpoints": 5})
    assert (plan.model.rope, plan.training.clip, plan.training.keep_checkpoints) == (False, 0.5, 5)


@pytest.mark.parametrize(
    ("named", "chosen", "rate"), [({}, {}, None), ({VECTOR_RATE: 0.004}, {}, 0.004), ({}, {VECTOR_RATE: 0.001}, 0.001)]
)
def test_a_stopped_run_keeps_the_rate_of_its_vectors(tmp_path, monkeypatch, named, chosen, rate):
    monkeypatch.chdir(shutil.copytree(STORED / "v3", tmp_path / "v3"))
    assert plan_on_resume(named, chosen).training.vector_learning_rate == rate


def test_a_stopped_run_that_cut_no_tokens_still_cuts_none(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "v3", tmp_path / "v3"))
    word_parts = [Document(f"Cairo {number}", (Span(0, 3, "LOC"),)) for number in range(20)]
    write_jsonl(tmp_path / "v3/train.jsonl", word_parts)
    in_word = {"model.whole_words": False}
    assert plan_on_resume({}, in_word).model.splitting.pieces
    assert plan_on_resume({"model.split_tokens": False}, in_word).model.splitting.pieces == {}


def test_training_on_from_a_model_without_rope_adds_none(tmp_path):
    model = shutil.copytree(STORED / "v3/model", tmp_path / "earlier", ignore=shutil.ignore_patterns("checksums.json"))
    (model / "gpner.json").write_text(json.dumps(json.loads((model / "gpner.json").read_text()) | {"rope": False}))
    run = train(tmp_path, "auto", {"model": {"start_from": str(model)}, "training.max_steps": 1})
    assert Recognizer.load(run).settings.rope is False


def test_a_stopped_run_of_the_adversary_on_a_model_without_a_projection_goes_on(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "v3", tmp_path / "v3"))
    earlier = shutil.copytree(STORED / "v2/model", tmp_path / "earlier")
    resolved = tmp_path / "v3/stopped/resolved.yaml"
    resolved.write_text(resolved.read_text().replace("projection: 16", "projection: null"))
    record = tmp_path / "v3/stopped/run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"plan": {}}))
    plan = plan_on_resume({"model.start_from": str(earlier), "model.encoder": "auto"})
    assert "adversary" in plan.methods and plan.model.projection is None
