import math

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from globalpointer_ner import Recognizer
from globalpointer_ner.nn.adversary import LanguageAdversary
from globalpointer_ner.training.methods.adversary import Seen, common_mix_weights, predicted_labels

from support.corpus import toy_documents
from support.learning import first_passes, toy_state
from support.running import events, gpner, toy_config, train


def test_the_learned_adversary_weight_follows_its_update_rule(tmp_path, encoder):
    settings = {"rate": 0.5, "damping": 2, "target": 0.99, "start": 0}
    log = events(train(tmp_path, encoder, {"adversary": settings, "training.max_steps": 30}))
    value = weight = violation = 0
    for event in (event for event in log if "loss" in event):
        assert event["adversary_weight"] == pytest.approx(weight)
        violation = 0.9 * violation + 0.1 * (0.99 - event["adversary_loss"] / math.log(2))
        value = max(0, value + violation / (1 / 0.5 + 30 / 10))
        weight = max(0, value + 2 * violation)
    assert max(event.get("adversary_weight", 0) for event in log) > 0


def test_weighted_languages_have_one_mix_of_labels_in_which_a_label_that_one_lacks_has_next_to_no_part():
    counts = torch.tensor([[8000.0, 1500, 500], [9700, 300, 0]])
    weighted = common_mix_weights(counts) * (counts + 1)
    mixes = weighted / (counts + 1).sum(1, keepdim=True)
    torch.testing.assert_close(mixes, torch.tensor([[8000, 300, 0]] * 2) / 8300, atol=1e-3, rtol=0)


def test_a_rate_of_entities_does_not_give_a_language_away(tmp_path, encoder):
    """The features say only whether a token is an entity, and one language has far more of them."""
    method = toy_state(tmp_path, encoder, {"adversary": {"extra_steps": 300}}).methods["adversary"]
    languages = torch.arange(2).repeat_interleave(1000)
    labels = (torch.arange(2000) % 1000 < torch.tensor([500, 50])[languages]).long()
    torch.manual_seed(0)
    method._rehearse([Seen(labels[:, None].float().expand(-1, 16), languages, labels)])
    guesses = method.classifier.layers(method._standardised(torch.tensor([[0.0], [1.0]]).expand(-1, 16))).softmax(-1)
    # Unweighted, an entity would be the first language's ten times in eleven.
    torch.testing.assert_close(guesses, torch.full((2, 2), 0.5), atol=0.12, rtol=0)


def test_a_token_has_the_label_of_a_plausible_span_that_covers_it():
    scores = torch.full((1, 2, 5, 2), -9.0)
    scores[0, 1, 0, 1], scores[0, 0, 3, 0], scores[0, 0, 4, 0] = 3.0, -1.0, -4.0
    assert predicted_labels(scores, torch.ones_like(scores, dtype=torch.bool)).tolist() == [[2, 2, 0, 1, 0]]


def unlabelled_step(state):
    step = state.streams.step(0, {"unlabelled"})
    return step.of([part for part in step.parts if part.kind == "unlabelled"])


def test_reversal_pushes_the_encoder_to_raise_the_loss_that_the_classifier_lowers(tmp_path, encoder):
    settings = {"weight": 1, "loss": "reversal"}
    state = toy_state(tmp_path, encoder, {"adversary": settings, "model.dropout": 0, "model.projection": None})
    state.methods["adversary"].losses.append(1.0)

    def loss_after_descent(module):
        state.optimiser.zero_grad()
        before = state.gradients(0, unlabelled_step(state), {"adversary": 1.0})["adversary_loss"]
        torch.optim.SGD([each for each in module.parameters() if each.requires_grad], lr=0.01).step()
        return state.gradients(0, unlabelled_step(state), {"adversary": 1.0})["adversary_loss"] - before

    assert loss_after_descent(state.objective.model.encoder) > 0 > loss_after_descent(state.methods["adversary"])


def test_confusion_is_the_cross_entropy_with_a_uniform_guess_and_trains_no_classifier():
    classifier, states = LanguageAdversary(5, 8, 3), torch.randn(7, 5, requires_grad=True)
    (confusion := classifier.confusion(states)).sum().backward()
    assert states.grad.all() and all(parameter.grad is None for parameter in classifier.parameters())
    expected = cross_entropy(classifier.layers(states), torch.full((7, 3), 1 / 3), reduction="none")
    torch.testing.assert_close(confusion, expected)


@pytest.mark.parametrize("loss", ["confusion", "reversal"])
def test_the_push_on_the_model_follows_the_task_loss_and_the_classifiers_does_not(tmp_path, encoder, loss):
    state = toy_state(tmp_path, encoder, {"adversary.loss": loss, "model.dropout": 0})
    method, norms = state.methods["adversary"], []
    weights = [next(module.parameters()) for module in (state.objective.model.projection, method.classifier)]
    for task_loss in (0.5, 0.005):
        method.losses.clear()
        method.losses.append(task_loss)
        passes = first_passes(state)
        norms.append([float(each.norm()) for each in torch.autograd.grad(method.term(passes, 1.0), weights)])
    assert [large / small for large, small in zip(*norms, strict=True)] == pytest.approx([100, 1], rel=1e-3)


def test_unlabelled_text_teaches_the_classifier_and_does_not_move_the_model(tmp_path, encoder):
    state = toy_state(tmp_path, encoder, {"adversary": {}})
    method = state.methods["adversary"]
    method.losses.append(1.0)
    state.gradients(0, unlabelled_step(state), {"adversary": 1.0})
    assert all(each.grad.any() for each in method.parameters())
    assert not any(each.grad is not None and each.grad.any() for each in state.objective.model.parameters())


def test_the_head_reads_the_narrow_features_that_the_probe_gets_in_a_model_and_its_export(tmp_path, encoder):
    run = train(tmp_path, encoder, {"adversary": {}, "training.max_steps": 60})
    assert gpner("export", "--model", run, "--output", tmp_path / "export").status == 0
    texts = [document.text for document in toy_documents(5)]
    model, export = (Recognizer.load(folder) for folder in (run, tmp_path / "export"))
    assert model.backend.model.head.pointers.in_features == model.token_states(texts)[0].shape[1] == 16
    np.testing.assert_allclose(export.token_states(texts)[0], model.token_states(texts)[0], atol=1e-3)
    keys = [[[each.key for each in own] for own in tagger.predict(texts)] for tagger in (model, export)]
    assert any(keys[0]) and keys[0] == keys[1]

    more = {"model": {"start_from": str(run)}, "adversary": {}}
    assert Recognizer.load(train(tmp_path / "more", None, more)).settings.projection == 16


def test_an_earlier_model_gains_no_projection_as_its_head_could_not_read_one(tmp_path, model):
    changes = {"model": {"start_from": str(model)}, "adversary": {}}
    gpner("train", "--config", toy_config(tmp_path, None, changes)).refused("adversary", "`model.projection: null`")
    assert Recognizer.load(train(tmp_path, None, changes | {"model.projection": None})).settings.projection is None
    config = toy_config(tmp_path / "asked", None, changes | {"model.projection": 8})
    gpner("train", "--config", config).refused("model.projection", "start_from")


def test_extra_steps_train_the_classifier_and_nothing_else(tmp_path, encoder):
    losses, encoders = [], []
    for extra in (0, 40):
        changes = {"adversary": {"weight": 0, "extra_steps": extra, "start": 0}, "model.dropout": 0}
        changes |= {"training.learning_rate": 1e-5, "training.head_learning_rate": 1e-5}  # So that the features stay.
        state = toy_state(tmp_path, encoder, changes)
        losses.append([state.step(0)["adversary_loss"] for _ in range(3)])
        encoders.append(state.objective.current_model().state_dict())
    assert losses[0][0] == losses[1][0] and losses[1][-1] < 0.8 * losses[0][-1]
    torch.testing.assert_close(*encoders, atol=0, rtol=0)
