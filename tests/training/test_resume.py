import errno
import json
import os
import signal
import subprocess
import sys

import pytest
import torch
from huggingface_hub import metadata_load
from safetensors.torch import load_file, save_file

from globalpointer_ner import Recognizer
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.step import TrainingState

from support.corpus import ROOT, toy_documents, write_jsonl
from support.running import EVERY_METHOD, events, gpner, toy_config, train, weights

CHANGES = EVERY_METHOD | {"training.max_steps": 10, "training.checkpoint_steps": 2, "training.eval_steps": 3}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, encoder):
    return train(tmp_path_factory.mktemp("unbroken"), encoder, CHANGES)


@pytest.fixture
def config(tmp_path, encoder):
    return toy_config(tmp_path, encoder, CHANGES)


def run_with(config, at_step, fault):
    """Trains, and calls `fault` with a monkeypatch just before the step of that number."""
    step = TrainingState.step
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            TrainingState, "step", lambda self, number: (number == at_step - 1 and fault(patch), step(self, number))[1]
        )
        return gpner("train", "--config", config)


def interrupt(config, at_step, number=signal.SIGINT):
    return run_with(config, at_step, lambda _: signal.raise_signal(number))


def resumes_exactly(config, unbroken):
    result, run = gpner("train", "--config", config, "--resume"), config.parent / "run"
    assert result.status == 0, result.err
    assert weights(run) == weights(unbroken) and events(run) == events(unbroken)
    return result.err


def test_a_resume_reads_the_commit_that_the_run_began_with(tmp_path, encoder, hub, unbroken):
    (hub.push("acme/encoder", encoder, "1" * 40) / "README.md").write_text("---\nlicense: mit\n---\n")
    config = toy_config(tmp_path, "acme/encoder", CHANGES)
    assert interrupt(config, 5).status == 130
    newer = hub.push("acme/encoder", encoder, "2" * 40) / "model.safetensors"
    save_file({name: value + 1 for name, value in load_file(newer).items()}, newer, {"format": "pt"})

    resumes_exactly(config, unbroken)
    card = metadata_load(tmp_path / "run/model/README.md")
    assert (card["base_model"], card["license"]) == ("acme/encoder", "mit")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_resume_ends_bit_for_bit_the_same(config, unbroken, number):
    result = interrupt(config, 5, number)
    assert result.status == 130 and "--resume" in result.err
    assert [path.name[-2:] for path in sorted(config.parent.glob("run/checkpoints/*"))] == ["04", "05"]
    assert "Resuming from step 5" in resumes_exactly(config, unbroken)


def test_a_truncated_checkpoint_falls_back_on_the_one_before(config, unbroken):
    interrupt(config, 5)
    os.truncate(config.parent / "run/checkpoints/step-00000005/state.pt", 1000)
    said = resumes_exactly(config, unbroken)
    assert "step-00000005 is damaged" in said and "Resuming from step 4" in said


@pytest.mark.parametrize("at_step", [6, 8], ids=["model", "checkpoint"])
def test_a_full_disk_during_a_save_loses_nothing(config, unbroken, at_step):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    result = run_with(config, at_step, lambda patch: patch.setattr(os, "fsync", full))
    assert result.status == 1 and "No space left" in result.err and "--resume" in result.err
    assert Recognizer.load(config.parent / "run").labels and not list(config.parent.rglob("*.partial"))
    assert f"Resuming from step {at_step - 2}" in resumes_exactly(config, unbroken)


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_good_model(config, unbroken):
    embed = SpanModel.embed
    result = run_with(
        config, 5, lambda patch: patch.setattr(SpanModel, "embed", lambda *args: embed(*args) * torch.nan)
    )
    assert result.status == 1 and "step 5: loss is nan" in result.err and "learning rate" in result.err
    assert Recognizer.load(config.parent / "run").settings.training["step"] == 3
    resumes_exactly(config, unbroken)


def test_resume_starts_afresh_without_a_run_and_does_nothing_after_one(config, unbroken):
    resumes_exactly(config, unbroken)
    written = (config.parent / "run/metrics.jsonl").stat().st_mtime_ns
    assert "nothing to resume" in resumes_exactly(config, unbroken)
    assert (config.parent / "run/metrics.jsonl").stat().st_mtime_ns == written


def test_resume_names_a_changed_setting_or_changed_data(config):
    interrupt(config, 1)
    gpner("train", "--config", config, "--resume", "--set", "vat.weight=1").refused("vat.weight was 0.3 and is now 1")
    write_jsonl(config.parent / "dev.jsonl", toy_documents(40, seed=9))
    gpner("train", "--config", config, "--resume").refused("data.dev has changed")


def test_a_newer_checkpoint_is_refused(config):
    interrupt(config, 1)
    manifest = config.parent / "run/checkpoints/step-00000001/checkpoint.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    gpner("train", "--config", config, "--resume").refused("format version 99", "Upgrade")


def test_elapsed_time_alone_makes_checkpoints(tmp_path, encoder):
    config = toy_config(tmp_path, encoder, {"training.checkpoint_steps": None, "training.checkpoint_minutes": 1e-9})
    interrupt(config, 4)
    assert [path.name[-2:] for path in sorted(tmp_path.glob("run/checkpoints/*"))] == ["03", "04"]


def test_two_runs_cannot_write_to_one_folder(config):
    with RunFolder(config.parent / "run").locked():
        gpner("train", "--config", config, "--overwrite").refused("another run is writing")


def test_kills_at_random_moments_change_nothing(config):
    command = [sys.executable, ROOT / "scripts/kill_and_resume.py", "--config", config, "--kills", "6"]
    done = subprocess.run([*command, "--set", "training.max_steps=30"], capture_output=True, text=True)
    assert done.returncode == 0 and "6 kills" in done.stdout and "identical" in done.stdout, done.stdout + done.stderr
