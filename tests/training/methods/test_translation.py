import pytest
import torch

from globalpointer_ner.training.methods.span_projection import match_tokens

from support.corpus import toy_documents, write_jsonl
from support.learning import toy_state
from support.running import events, gpner, train


def test_tokens_are_matched_only_when_each_is_the_others_nearest():
    first = torch.eye(4)[None]
    second = torch.tensor([[[0, 0, 1, 0], [1, 0, 0, 0], [0.6, 0, 0, 0.8], [0, 1, 0, 0]]])
    content = torch.tensor([[True, True, True, False]])
    partners, matched = match_tokens(first, second, content, content)
    assert partners[0, :3].tolist() == [2, 0, 0] and matched.tolist() == [[True, True, False, False]]


def test_translation_consistency_begins_at_its_start(tmp_path, encoder):
    settings = {"start": 0.5}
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
            "translation_consistency": {"weight": weight, "start": 0.3},
            "data.parallel": [sides],
        }
        run = train(tmp_path / str(weight), encoder, changes | {"training.max_steps": 200, "training.eval_steps": 200})
        result = gpner(
            "agreement", "--model", run, *(f"{name}={path}" for name, path in sides.items()), "--json"
        ).json()
        scores.append(result["languages"]["xx"]["agreement_with_entities"])
    assert scores[0] + 0.3 < scores[1]


@pytest.mark.parametrize(
    ("weight", "disagreement", "expected"), [("learned", 1.0, 2.0), ("learned", 0.0, 0.125), (0.3, 1.0, 0.3)]
)
def test_the_weight_is_learned_from_the_disagreement_unless_it_is_given(
    tmp_path, encoder, weight, disagreement, expected
):
    state = toy_state(tmp_path, encoder, {"translation_consistency.weight": weight})
    method = state.methods["translation_consistency"]
    for _ in range(200):
        method.after_step({"loss": 1.0, "translation_divergence": disagreement}, state.streams.step(0))
    assert method.weight(1.0) == pytest.approx(expected)
