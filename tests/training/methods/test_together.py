import json
import math

import pytest
import torch
from safetensors.torch import load_file

from globalpointer_ner.config import Config
from globalpointer_ner.training import trainer
from globalpointer_ner.training.methods import METHODS

from support.learning import toy_state
from support.running import EVERY_METHOD, events, train, weights


@pytest.mark.parametrize("name", ["rdrop", "vat", "adversary", "translation_consistency", "self_training"])
def test_a_methods_term_reaches_the_encoders_gradient_in_proportion_to_its_weight(tmp_path, encoder, name):
    state = toy_state(tmp_path, encoder, {name: {}})
    if name == "adversary":
        state.methods[name].losses.append(1.0)  # Its weight counts in units of the recent task loss.
    step, gradients = state.streams.step(0, state.methods[name].reads), []
    for weight in (0.0, 1.0, 3.0):
        state.optimiser.zero_grad()
        state.gradients(0, step, {name: weight})
        layers = state.objective.model.encoder.encoder.parameters()
        gradients.append(torch.cat([parameter.grad.flatten() for parameter in layers]))
    own, thrice = gradients[1] - gradients[0], gradients[2] - gradients[0]
    assert own.norm() > 1e-3 * gradients[0].norm()
    assert (thrice - 3 * own).norm() < 0.01 * own.norm()


def test_each_methods_section_has_its_line_in_the_table():
    sections = {name for name, field in Config.model_fields.items() if field.default is None}
    assert sections <= set(METHODS)


def test_weight_zero_reproduces_plain_training_and_any_other_does_not(tmp_path, encoder):
    plain = weights(train(tmp_path / "plain", encoder))
    assert weights(train(tmp_path / "zero", encoder, {"rdrop.weight": 0, "vat.weight": 0})) == plain
    assert weights(train(tmp_path / "on", encoder, {"rdrop.weight": 0.3})) != plain


@pytest.mark.parametrize("changes", [{}, {"training.precision": "bf16", "training.accumulation": 2}], ids=str)
def test_every_method_at_once_logs_its_terms_and_saves_no_adversary(tmp_path, encoder, model, changes):
    run = train(tmp_path, encoder, EVERY_METHOD | changes)
    names = ["rdrop_divergence", "vat_divergence", "adversary_loss", "translation_divergence", "self_training_loss"]
    last = events(run)[-2]
    assert all(0 < last[name] < math.inf for name in names) and {"rdrop_weight", "adversary_weight"} <= set(last)
    assert last["adversary_target"] == pytest.approx(0.94 * math.log(2))
    assert (run / "adversary.png").exists()
    added = {name.split(".")[0] for name in load_file(run / "model/head.safetensors")}
    assert added == {name.split(".")[0] for name in load_file(model / "head.safetensors")} | {"projection"}


@pytest.mark.parametrize("name", ["adversary", "translation_consistency"])
def test_no_model_from_before_a_method_for_languages_began_is_kept(tmp_path, encoder, monkeypatch, name):
    validate, falling = trainer.validate, iter([0.9, 0.8, 0.7, 0.6, 0.5, 0.4])

    def ever_worse(*arguments):
        scores, settings = validate(*arguments)
        return scores | {"f1": next(falling)}, settings

    monkeypatch.setattr(trainer, "validate", ever_worse)
    run = train(tmp_path, encoder, {f"{name}.start": 0.5, "training.eval_steps": 1, "training.patience": 1})
    summary = json.loads((run / "summary.json").read_text())
    assert (summary["best_step"], summary["steps"]) == (4, 5)
