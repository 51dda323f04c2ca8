import json
import math

import pytest
import torch

from globalpointer_ner.config import load_config
from globalpointer_ner.nn.losses import sigmoid_kl
from globalpointer_ner.training import consistency, loop
from globalpointer_ner.training.objective import Objective

from support.corpus import toy_documents, write_jsonl
from support.encoders import save_encoder
from support.learning import make_learner, step_gradients
from support.running import EVERY_METHOD, events, gpner, toy_config, train, weights

NO_DROPOUT = {key: value for key, value in EVERY_METHOD.items() if not key.startswith(("rdrop", "vat"))}
NO_DROPOUT |= {"model.dropout": 0, "self_training.masking": 0, "adversary.weight": 0.5}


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
    assert last["adversary_target"] == pytest.approx(0.9 * math.log(2))
    assert (run / "adversary.png").exists() and list(map(len, weights(run))) == list(map(len, weights(model.parent)))


@pytest.mark.parametrize(("target", "expected"), [(1e-9, [0, 0.1, 0.2, 0.3, 0.3, 0.3]), (1e9, [0] * 6)])
def test_the_learned_rdrop_weight_rises_only_while_the_divergence_is_over_its_target(
    tmp_path, encoder, target, expected
):
    settings = {"weight": "learned", "target": target, "rate": 0.1, "max_weight": 0.3, "start": 0, "ramp": 0}
    log = events(train(tmp_path, encoder, {"rdrop": settings}))
    assert [event["rdrop_weight"] for event in log if "loss" in event] == pytest.approx(expected, abs=1e-4)


def test_the_learned_adversary_weight_follows_its_update_rule(tmp_path, encoder):
    log = events(train(tmp_path, encoder, {"adversary": {"rate": 0.5, "damping": 2}, "training.max_steps": 20}))
    value = weight = 0
    for event in (event for event in log if "loss" in event):
        assert event["adversary_weight"] == pytest.approx(weight)
        violation = 0.9 * math.log(2) - event["adversary_loss"]
        value = max(0, value + 0.5 * violation)
        weight = max(0, value + 2 * violation)
    assert max(event.get("adversary_weight", 0) for event in log) > 0


def test_rdrop_gives_dropout_to_an_encoder_that_has_none(tmp_path):
    config = toy_config(tmp_path, save_encoder(tmp_path / "modern", "modernbert"), {"rdrop.weight": 1})
    assert "has no dropout" in gpner("train", "--config", config).err
    assert events(tmp_path / "run")[-2]["rdrop_divergence"] > 0


def test_vat_finds_a_worse_direction_than_chance_and_leaves_no_gradients(tmp_path, model):
    learner = make_learner(load_config(toy_config(tmp_path, None, {"model": {"start_from": str(model)}})))
    network = learner.objective.model.eval()
    batch = learner.objective._tensors(learner.objective.prepared.labelled[:16])
    embeddings = network.embed(batch.ids, batch.capitals)

    def score(moved):
        return network.score(network.states(moved, batch.attention), batch.candidates.shape[-1])

    clean = score(embeddings).detach()
    offset = consistency.virtual_adversary(score, embeddings, clean, batch.content, batch.candidates, 0.05)
    sizes = offset.norm(dim=(1, 2), keepdim=True)
    noise = torch.randn_like(offset) * batch.content[..., None]
    noise *= sizes / noise.norm(dim=(1, 2), keepdim=True)

    found, by_chance = (sigmoid_kl(clean, score(embeddings + each), batch.candidates).sum() for each in (offset, noise))
    assert found > 5 * by_chance > 0
    assert all(parameter.grad is None for parameter in network.parameters()) and not offset[~batch.content].any()
    torch.testing.assert_close(sizes.flatten(), 0.05 * (embeddings * batch.content[..., None]).norm(dim=(1, 2)))


@pytest.mark.parametrize(
    ("methods", "change"),
    [(NO_DROPOUT, {"training.accumulation": 3}), (EVERY_METHOD, {"training.gradient_checkpointing": True})],
    ids=["accumulation", "checkpointing"],
)
def test_saving_memory_changes_no_gradient(tmp_path, encoder, methods, change):
    plain, saving = (
        step_gradients(load_config(toy_config(tmp_path, encoder, methods | each))) for each in ({}, change)
    )
    torch.testing.assert_close(saving, plain, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("fitting", [3, 0])
def test_running_out_of_memory_splits_the_batch_or_names_the_setting(tmp_path, encoder, monkeypatch, fitting):
    expected, forward = events(train(tmp_path / "roomy", encoder, {"model.dropout": 0})), Objective.forward

    def cramped(self, part, *rest):
        if len(part.examples) > fitting:
            raise torch.OutOfMemoryError("out of memory")
        return forward(self, part, *rest)

    monkeypatch.setattr(Objective, "forward", cramped)
    result = gpner("train", "--config", toy_config(tmp_path, encoder, {"model.dropout": 0}))
    if fitting:
        assert "Out of memory; going on" in result.err
        assert events(tmp_path / "run")[-2]["loss"] == pytest.approx(expected[-2]["loss"], rel=1e-3)
    else:
        assert result.status == 1 and "model.max_length" in result.err


def test_tokens_are_matched_only_when_each_is_the_others_nearest():
    first = torch.eye(4)[None]
    second = torch.tensor([[[0, 0, 1, 0], [1, 0, 0, 0], [0.6, 0, 0, 0.8], [0, 1, 0, 0]]])
    content = torch.tensor([[True, True, True, False]])
    partners, matched = consistency.match_tokens(first, second, content, content)
    assert partners[0, :3].tolist() == [2, 0, 0] and matched.tolist() == [[True, True, False, False]]


@pytest.mark.parametrize("statistic", ["presence", "counts", "tokens"])
def test_translation_consistency_trains_with_each_statistic(tmp_path, encoder, statistic):
    settings = {"statistic": statistic, "start": 0.5}
    log = [
        event for event in events(train(tmp_path, encoder, {"translation_consistency": settings})) if "loss" in event
    ]
    assert [event.get("translation_divergence", 0) > 0 for event in log] == [False] * 3 + [True] * 3


def test_translation_consistency_teaches_a_language_that_has_no_labels(tmp_path, encoder):
    english, letters = [each.text for each in toy_documents(60, seed=4)], {}
    coded = [
        " ".join(letters.setdefault(w, "abcdefghijklmnopqrstuvwxyz0123456789"[len(letters)]) for w in t.split())
        for t in english
    ]
    sides = {
        name: str(write_jsonl(tmp_path / name, ({"text": t} for t in own)))
        for name, own in (("en", english), ("xx", coded))
    }
    scores = []
    for weight in (0, 1):
        changes = {
            "translation_consistency": {"weight": weight, "statistic": "counts", "start": 0.3},
            "data.parallel": [sides],
        }
        run = train(tmp_path / str(weight), encoder, changes | {"training.max_steps": 120, "training.eval_steps": 120})
        result = gpner(
            "agreement", "--model", run, *(f"{name}={path}" for name, path in sides.items()), "--json"
        ).json()
        scores.append(result["languages"]["xx"]["agreement_with_entities"])
    assert scores[0] + 0.3 < scores[1]


def test_no_model_from_before_the_translations_began_is_kept(tmp_path, encoder, monkeypatch):
    validate, falling = loop.validate, iter([0.9, 0.8, 0.7, 0.6, 0.5, 0.4])

    def ever_worse(*arguments):
        scores, settings = validate(*arguments)
        return scores | {"f1": next(falling)}, settings

    monkeypatch.setattr(loop, "validate", ever_worse)
    run = train(tmp_path, encoder, {"translation_consistency": {}, "training.eval_steps": 1, "training.patience": 1})
    summary = json.loads((run / "summary.json").read_text())
    assert (summary["best_step"], summary["steps"]) == (4, 5)


def test_the_reference_side_is_held_fixed():
    reference, translated = torch.randn(2, 1, 3, 4).unbind()
    consistency.translation_divergence(reference.requires_grad_(), translated.requires_grad_()).sum().backward()
    assert reference.grad is None and translated.grad.all()
