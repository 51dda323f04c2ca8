"""What a run leaves alone in its process, and which device it takes. test_processes.py starts real processes."""

import pytest
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState, PartialState

from globalpointer_ner.training.distributed import training_device

from support.running import train


@pytest.fixture
def own_accelerate_state():
    yield
    AcceleratorState._reset_state(reset_partial_state=True)


def test_a_run_and_the_callers_accelerator_ignore_each_other(tmp_path, encoder, own_accelerate_state):
    train(tmp_path / "before", encoder, {"training.max_steps": 1})
    assert not PartialState._shared_state
    theirs = Accelerator(cpu=True, mixed_precision="bf16")
    train(tmp_path / "after", encoder, {"training.max_steps": 1})
    assert theirs.mixed_precision == "bf16"


def test_each_run_chooses_its_device_anew_and_several_processes_take_a_gpu_each(monkeypatch):
    current = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", current.append)
    assert [str(training_device(name)) for name in ("cpu", "cuda:1", "cpu", "auto")] == ["cpu", "cuda:1", "cpu", "cuda"]
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert [training_device("auto")] == current == [torch.device("cuda:1")]
    assert training_device("cpu").type == "cpu"
