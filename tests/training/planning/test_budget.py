"""Speeds are given here, not measured, so that no test depends on the clock."""

import json
import shutil

import pytest
import torch
import yaml

from globalpointer_ner.config.loading import config_from, load_config
from globalpointer_ner.config.schema import Training
from globalpointer_ner.corpus.splits import Splits, read_splits
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.training import trainer
from globalpointer_ner.training.planning import budget, costs, recipe, speed
from globalpointer_ner.training.planning.budget import Timings
from globalpointer_ner.training.planning.presets import PRESETS, Preset, choose_encoder
from globalpointer_ner.training.trainer import Progress

from support.running import events, gpner, logs_to, toy_config, train, weights

ENGLISH = "This is the end of it , and that was all that they had to say for the day ."
TIMED = {"training.max_steps": None, "training.minutes": 1}


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GPNER_SPEED_DIR", str(tmp_path / "speed"))


def plan(monkeypatch, count=1000, text=ENGLISH, rate=1.5e11, **sections):
    monkeypatch.setattr(costs, "multiply_rate", lambda *_: rate)
    splits = Splits([Document(text)] * count, [], [], {}, [], {}, False, {})
    return recipe.plan_run(config_from({"data": {"train": "unused"}, **sections}), splits)


def rung(chosen, kind="English"):
    return [choice[:2] for choice in PRESETS[kind]].index((chosen["model.encoder"], chosen["model.layers"]))


@pytest.mark.parametrize(
    ("text", "kind"),
    [(ENGLISH, "English"), ("我在北京上班", "Chinese"), ("Das Ende naht", "other"), ("東京に行きます", "other")],
)
def test_the_encoder_suits_the_script(monkeypatch, text, kind):
    assert plan(monkeypatch, text=text)["model.encoder"] in {choice.name for choice in PRESETS[kind]}


@pytest.mark.parametrize("text", ["አበበ ወደ አዲስ አበባ ሄደ", "ភ្នំពេញ", "ວຽງຈັນ", "ଭୁବନେଶ୍ୱର", "කොළඹ නගරය"])
@pytest.mark.parametrize("language", [None, "xx"])
def test_a_script_that_multilingual_bert_cannot_read_gets_xlmr_however_short_the_time(text, language):
    def hurried(documents):
        return choose_encoder(documents, gpu=False, fits=lambda _: False)[:2]

    rare, german = Document(text, language=language), Document("Das Ende naht", language=language)
    assert hurried([rare]) == hurried([rare, german]) == ("FacebookAI/xlm-roberta-base", 2)
    assert "distilbert" in hurried([rare, *[german] * 200])[0]


def test_less_data_more_time_or_a_faster_machine_gets_a_larger_encoder(monkeypatch):
    usual = {"count": 10_000, "training": {"minutes": 3}}
    middle = rung(plan(monkeypatch, **usual))
    for easier in ({"count": 200}, {"training": {"minutes": 60}}, {"rate": 2e12}):
        assert rung(plan(monkeypatch, **usual | easier)) > middle
    assert rung(plan(monkeypatch, **usual, vat={})) < middle


def test_text_in_a_language_without_labels_gets_a_deeper_encoder_with_fixed_embeddings(monkeypatch):
    monkeypatch.setattr(costs, "multiply_rate", lambda *_: 1.5e11)
    labelled, config = [Document("Das Ende naht , und zwar bald .", language="de")] * 30_000, {"data": {"train": "a"}}
    same, other = (
        recipe.plan_run(config_from(config), Splits(labelled, [], [], {name: [text]}, [], {}, False, {}))
        for name, text in (("de", labelled[0]), ("nl", Document("Het einde", language="nl")))
    )
    assert "training.freeze_embeddings" in other.keys() - same.keys()
    assert rung(same, "other") < rung(other, "other")


def test_r_drop_gets_the_time_that_small_data_cannot_use(monkeypatch):
    assert plan(monkeypatch, 100)["rdrop.weight"] == "learned"
    for other in (
        {"count": 100, "rate": 1e10},
        {"count": 10_000, "rate": 1e14},
        {"count": 100, "text": "我在北京上班"},
        {"count": 100, "rdrop": None},
        {"count": 100, "vat": {}},
        {"count": 100, "training": {"epochs": 30}},
    ):
        assert "rdrop.weight" not in plan(monkeypatch, **other), other


def test_what_the_config_names_is_kept(monkeypatch):
    assert plan(monkeypatch, model={"encoder": "mine"}, training={"minutes": 1}) == {}
    chosen = plan(monkeypatch, model={"layers": 4}, training={"minutes": 0.1, "batch_tokens": 512})
    assert chosen == {"model.encoder": "intfloat/e5-small-v2", "model.layers": 4}


def test_a_gpu_gets_the_largest_encoder_and_larger_batches_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    chosen = plan(monkeypatch, 20_000, training={"minutes": 1})
    assert (rung(chosen), chosen["training.batch_tokens"]) == (len(PRESETS["English"]) - 1, 2048)
    assert rung(plan(monkeypatch, 20_000, training={"minutes": 1, "device": "cpu"})) < rung(chosen)


def test_steps_fill_the_budget_and_noise_changes_no_later_plan(tmp_path, encoder, monkeypatch):
    paces = iter([Timings(3.0, 1e-4, 1e-4, 1.0), Timings(0.1, 1e-4, 1e-4, 1.0)])
    monkeypatch.setattr(budget, "_time", lambda *_: next(paces))
    first = train(tmp_path, encoder, {"training.max_steps": None}, "--minutes", 1)
    steps, validations = (sum(name in event for event in events(first)) for name in ("loss", "dev_f1"))
    assert 30 < budget.START_SECONDS + 3.0 * steps + 1.0 * validations < 60 and validations > 1

    other = train(tmp_path / "other", encoder, TIMED | {"seed": 1, "training.learning_rate": 0.001})
    assert json.loads((other / "run.json").read_text())["plan"] == json.loads((first / "run.json").read_text())["plan"]

    shutil.rmtree(speed.cache_folder())
    again = gpner("train", "--config", first / "resolved.yaml", "--set", f"output_dir={tmp_path}/again")
    assert again.status == 0 and weights(tmp_path / "again") == weights(first)


@pytest.mark.parametrize(
    ("changes", "behind", "kept"),
    [({}, [0.9, 0.9], 3), ({}, [0.9, 1.1], 2), ({}, [1.1, 1.1], 1), ({"training.dev_margin": 0}, [0.9, 0.9], 1)],
)
def test_a_later_model_is_kept_unless_dev_can_tell_that_it_is_worse(
    tmp_path, encoder, monkeypatch, changes, behind, kept
):
    entities = sum(
        len(each.spans) for each in read_splits(load_config(toy_config(tmp_path, encoder)).data, Findings()).dev
    )
    scores, validate = (0.9 - share * 0.4 / entities**0.5 for share in [0, *behind]), trainer.validate

    def scripted(*given):
        real, settings = validate(*given)
        return real | {"f1": next(scores)}, settings

    monkeypatch.setattr(trainer, "validate", scripted)
    monkeypatch.setattr(budget, "_time", lambda *_: Timings(3.5, 1e-9, 1e-9, 1e-9))
    monkeypatch.setattr(budget, "AIM", 0)  # The least that steps get, 12 seconds, has room for three.
    run = train(tmp_path, encoder, TIMED | {"training.eval_steps": 1} | changes)
    summary = json.loads((run / "summary.json").read_text())
    assert (summary["steps"], summary["best_step"]) == (3, kept)


def test_timing_leaves_no_trace_in_the_weights_and_a_resumed_run_keeps_its_plan(tmp_path, encoder, monkeypatch):
    time_steps = budget._time
    monkeypatch.setattr(budget, "MOST_ROUNDS", 1)
    monkeypatch.setattr(budget, "_time", lambda *given: time_steps(*given)._replace(step=3.0, saving=99.0))
    timed = train(tmp_path / "timed", encoder, TIMED | {"rdrop": {}})
    steps = yaml.safe_load((timed / "resolved.yaml").read_text())["training"]["max_steps"]
    expected = weights(train(tmp_path, encoder, {"rdrop": {}, "training.max_steps": steps}))
    assert weights(timed) == expected

    shutil.rmtree(speed.cache_folder())
    (timed / "summary.json").unlink()
    monkeypatch.setattr(budget, "_time", None)
    assert weights(train(tmp_path / "timed", encoder, TIMED | {"rdrop": {}}, "--resume")) == expected


def test_r_drop_that_the_plan_chose_is_trained_repeated_and_resumed(tmp_path, encoder, monkeypatch):
    monkeypatch.setattr(recipe, "choose_encoder", lambda *_: Preset(str(encoder), None, 16, 1, 1))
    monkeypatch.setattr(costs, "multiply_rate", lambda *_: 1e12)
    monkeypatch.setattr(budget, "_time", lambda *_: Timings(3.0, 1e-4, 1e-4, 1.0))
    run = train(tmp_path, "auto", TIMED)
    expected = weights(run)
    assert any("rdrop_divergence" in event for event in events(run))
    again = gpner("train", "--config", run / "resolved.yaml", "--set", f"output_dir={tmp_path}/again")
    assert again.status == 0 and weights(tmp_path / "again") == expected
    (run / "summary.json").unlink()
    assert weights(train(tmp_path, "auto", TIMED, "--resume")) == expected


@pytest.mark.parametrize(
    ("steps", "elapsed", "warned"), [(800, 850, True), (100, 130, True), (100, 500, False), (100, None, False)]
)
def test_a_run_far_off_its_budget_says_so_and_a_teachers_time_counts(caplog, steps, elapsed, warned):
    with logs_to(caplog):
        budget.report_time(Training(minutes=10), 7, Progress(step=7, seconds=steps), elapsed)
    assert ("not as measured" in caplog.text) == warned


def test_named_epochs_outrank_minutes_and_a_budget_too_short_says_so(tmp_path, encoder, monkeypatch):
    result = gpner("train", "--config", toy_config(tmp_path, encoder), "--minutes", 9)
    assert "sets the run's length" in result.err and events(tmp_path / "run")[-1]["step"] == 6
    monkeypatch.setattr(budget, "_time", lambda *_: Timings(1.0, 1.0, 1.0, 1.0))
    result = gpner("train", "--config", toy_config(tmp_path / "short", encoder, TIMED), "--minutes", 0.1)
    assert result.status == 0 and "Give it more minutes" in result.err
    gpner("train", "--config", tmp_path / "config.yaml", "--minutes", 0).refused("training.minutes")


def test_a_tokenizer_that_needs_sentencepiece_names_the_package(tmp_path, monkeypatch):
    (folder := tmp_path / "encoder").mkdir()
    (folder / "config.json").write_text('{"model_type": "xlm-roberta"}')
    (folder / "sentencepiece.bpe.model").write_bytes(b"\n\x0e\n\x05<unk>\x15\0\0\0\0\x18\x02")
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [])
    gpner("train", "--config", toy_config(tmp_path, folder)).refused("pip install sentencepiece protobuf")
