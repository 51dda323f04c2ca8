import pytest
import torch
import yaml

from globalpointer_ner.config import load_config
from globalpointer_ner.nn.devices import cpu_has_bf16
from globalpointer_ner.training.planning.precision import resolve_precision

from support.learning import make_state
from support.running import EVERY_METHOD, toy_config, train


@pytest.mark.parametrize(
    ("asked", "native", "width", "expected"),
    [
        ("auto", True, 384, "bf16"),
        ("auto", True, 128, "fp32"),
        ("auto", False, 384, "fp32"),
        ("fp32", True, 384, "fp32"),
        ("bf16", False, 128, "bf16"),
    ],
)
def test_auto_is_bf16_only_where_it_is_faster(monkeypatch, asked, native, width, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native}, raising=False)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    assert resolve_precision(asked, torch.device("cpu"), width) == expected


def test_a_torch_that_cannot_list_the_instructions_trains_in_fp32(monkeypatch):
    monkeypatch.delattr(torch.cpu, "get_capabilities", raising=False)
    assert not cpu_has_bf16()


def test_a_run_records_the_precision_that_it_chose(tmp_path, encoder):
    assert yaml.safe_load((train(tmp_path, encoder) / "resolved.yaml").read_text())["training"]["precision"] == "fp32"


@pytest.mark.parametrize("kind", ["labelled", "unlabelled", "parallel"])
def test_bf16_gives_the_gradients_of_fp32(tmp_path, encoder, kind):
    """A teacher's pass without gradients comes first in two of them, and must not leave the pupil's without any."""
    changes = EVERY_METHOD | {"model.dropout": 0, "rdrop.weight": 0, "vat.weight": 0}
    gradients = []
    for precision in ("fp32", "bf16"):
        state = make_state(load_config(toy_config(tmp_path, encoder, changes | {"training.precision": precision})))
        step = state.streams.step(0, {"unlabelled", "parallel"})
        step = step.of([part for part in step.parts if part.kind == kind])
        state.gradients(0, step, state.objective.weights(1.0))
        layers = [each for each in state.objective.model.modules() if isinstance(each, torch.nn.Linear)]
        gradients.append([layer.weight.grad for layer in layers])
    errors = [float((half - full).norm() / full.norm()) for full, half in zip(*gradients, strict=True)]
    assert 0 < max(errors) < 0.1
