import json
import random
import signal
from types import SimpleNamespace

import pytest

from globalpointer_ner.config import read_yaml
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.training import clock, summary, trainer
from globalpointer_ner.training.clock import Clock, ScoringTimes, Stopwatch
from globalpointer_ner.training.weak_stages import WeakStages

from support.corpus import toy_documents, write_jsonl
from support.running import events, gpner, toy_config, train, weights

TIMED = {"training.max_steps": None, "training.minutes": 1}


@pytest.mark.parametrize("seed", range(40))
def test_a_run_uses_90_to_105_percent_of_its_minutes_though_the_machine_changes_speed(fake_time, seed):
    draw = random.Random(seed)
    minutes = draw.choice([3, 15, 40])
    budget, step_seconds = 60 * minutes, minutes * draw.uniform(0.02, 0.15)
    changes_at, change = budget * draw.uniform(0.1, 0.7), draw.choice([0.5, 1, 2, 3])
    validation, closing = budget * draw.uniform(0.001, 0.04), budget * draw.uniform(0.005, 0.04)

    def slowness():
        return change if fake_time.now > changes_at else 1

    own = Clock(minutes, Stopwatch(), 10**6, lambda: ScoringTimes(validation * slowness(), closing * slowness()))
    fake_time.now, step, length, revisions = 12.0, 0, clock.Length(10_000, None), 0
    while step < length.steps:
        seconds = step_seconds * slowness() * draw.uniform(0.7, 1.3)
        fake_time.now += seconds
        step += 1
        own.count_step(seconds)
        if step == length.steps or (isinstance(length.eval_steps, int) and step % length.eval_steps == 0):
            fake_time.now += validation * slowness()
        if step < length.steps and own.is_due():
            before, length = length, own.decide(step, length.steps, length.eval_steps, fake_time.now)
            revisions += length.steps != before.steps
    assert 0.9 <= (fake_time.now + closing * slowness()) / budget <= 1.05 and revisions <= 12


def test_a_run_on_a_machine_that_becomes_busy_ends_in_time_and_its_resolved_config_repeats_it(
    tmp_path, encoder, fake_time
):
    fake_time.step_seconds = lambda now: 0.8 if now < 25 else 2.0
    run = train(tmp_path, encoder, TIMED | {"rdrop": {}})
    assert 54 <= fake_time.now + trainer.PLOTTING_SECONDS <= 63
    assert len(read_yaml(run / "resolved.yaml")["training"]["revisions"]) > 1

    fake_time.step_seconds = lambda now: 100.0
    again = gpner("train", "--config", run / "resolved.yaml", "--set", f"output_dir={tmp_path}/again")
    assert (
        again.status == 0 and weights(tmp_path / "again") == weights(run) and events(tmp_path / "again") == events(run)
    )
    shorter = "--set", "training.max_steps=2", "--set", f"output_dir={tmp_path}/short"
    gpner("train", "--config", run / "resolved.yaml", *shorter).refused("revisions")


def test_a_resumed_run_has_only_the_minutes_that_were_left(tmp_path, encoder, fake_time):
    def until_stopped(now):
        if now == 30:
            signal.raise_signal(signal.SIGINT)
        return 3.0

    fake_time.step_seconds = until_stopped
    assert gpner("train", "--config", toy_config(tmp_path, encoder, TIMED)).status == 130
    fake_time.now, fake_time.step_seconds = 1000.0, lambda now: 1.0
    run = train(tmp_path, encoder, TIMED, "--resume")
    assert 54 <= 33 + fake_time.now - 1000 + trainer.PLOTTING_SECONDS <= 63
    again = gpner("train", "--config", run / "resolved.yaml", "--set", f"output_dir={tmp_path}/again")
    assert again.status == 0 and weights(tmp_path / "again") == weights(run)


def test_the_minutes_cover_relabelling_and_each_round_gets_its_steps(tmp_path, encoder, fake_time, monkeypatch):
    weak = [Document(f"{each.text} {number}", each.entities) for number, each in enumerate(toy_documents(100, seed=5))]
    relabel, relabelled_after = WeakStages.relabel, []

    def slow_relabel(self, *arguments):
        fake_time.now += 15
        relabelled_after.append(len(events(tmp_path / "run")))
        relabel(self, *arguments)

    monkeypatch.setattr(WeakStages, "relabel", slow_relabel)
    monkeypatch.setattr(trainer, "tagging_seconds", lambda _, documents: 15.0 * (len(documents) == len(weak)))
    fake_time.step_seconds = lambda now: 0.5
    sources = [str(tmp_path / "train.jsonl"), {"path": str(write_jsonl(tmp_path / "weak.jsonl", weak)), "weak": True}]
    run = train(tmp_path, encoder, TIMED | {"data.train": sources, "training.eval_steps": "end"})
    assert 54 <= fake_time.now + trainer.PLOTTING_SECONDS <= 63
    steps = events(run)[-1]["step"]
    assert [step / steps for step in relabelled_after] == pytest.approx([1 / 3, 2 / 3], abs=0.1)


def test_the_minutes_cover_the_scores_before_and_after_training_on(tmp_path, run, fake_time, monkeypatch):
    scores = summary._scores

    def slow_scores(recognizer, documents):
        fake_time.now += 0.2 * len(documents)
        return scores(recognizer, documents)

    monkeypatch.setattr(summary, "_scores", slow_scores)
    monkeypatch.setattr(trainer, "tagging_seconds", lambda _, documents: 0.2 * len(documents))
    fake_time.step_seconds = lambda now: 2.0
    new = write_jsonl(tmp_path / "new.jsonl", [Document("Oslo left .", (Span(0, 4, "PER"),))])
    train(tmp_path, None, TIMED | {"model": {"start_from": str(run)}, "data": {"train": str(new)}})
    assert 54 <= fake_time.now + trainer.PLOTTING_SECONDS <= 63


def test_named_steps_outrank_minutes_and_a_budget_too_short_says_so(tmp_path, encoder, fake_time):
    result = gpner("train", "--config", toy_config(tmp_path, encoder), "--minutes", 9)
    assert "sets the run's length" in result.err and events(tmp_path / "run")[-1]["step"] == 6
    result = gpner("train", "--config", toy_config(tmp_path / "short", encoder, TIMED), "--minutes", 0.1)
    assert result.status == 0 and "Give it more minutes" in result.err
    gpner("train", "--config", tmp_path / "config.yaml", "--minutes", 0).refused("training.minutes")


@pytest.mark.parametrize(
    ("changes", "behind", "kept"),
    [({}, [0.9, 0.9], 3), ({}, [0.9, 1.1], 2), ({}, [1.1, 1.1], 1), ({"training.dev_margin": 0}, [0.9, 0.9], 1)],
)
def test_a_later_model_is_kept_unless_dev_can_tell_that_it_is_worse(
    tmp_path, encoder, monkeypatch, changes, behind, kept
):
    errors_behind, validate = iter([0, *behind]), trainer.validate

    def scripted(*given):
        real, settings = validate(*given)
        return real | {"f1": 0.9 - next(errors_behind) * 0.4 / real["gold"] ** 0.5}, settings

    monkeypatch.setattr(trainer, "validate", scripted)
    run = train(tmp_path, encoder, {"training.max_steps": 3, "training.eval_steps": 1} | changes)
    assert json.loads((run / "summary.json").read_text())["best_step"] == kept


@pytest.mark.parametrize("lengths", [[], [9], [50_000], [5] * 900 + [120] * 300 + [900] * 20, list(range(400))])
def test_tagging_is_timed_on_a_few_texts_of_like_length_and_scaled_to_all(fake_time, lengths):
    samples = []

    def decoded_raw_spans(texts, _):
        samples.append(list(map(len, texts)))
        fake_time.now += sum(samples[-1]) / 1000
        return []

    documents = [Document("a" * length) for length in lengths]
    assert clock.tagging_seconds(SimpleNamespace(decoded_raw_spans=decoded_raw_spans), documents) == pytest.approx(
        sum(lengths) / 1000
    )
    assert sum(samples[0]) <= 2 * clock.TIMED_CHARACTERS
    assert max(samples[0], default=0) <= 1.1 * min(samples[0], default=0)
