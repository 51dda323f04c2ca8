import pytest
import torch

from globalpointer_ner.training.methods.self_training import pseudo_label_loss

from support.learning import first_passes, toy_state


def pushes(clean_spans, decoding):
    """How the loss pushes each (label, start, width): 1 for up, -1 for down, 0 for not at all."""
    clean = torch.full((1, 2, 5, 3), -9.0)
    for place, score in clean_spans.items():
        clean[0, *place] = score
    scores = torch.zeros_like(clean, requires_grad=True)
    pseudo_label_loss(scores, clean, torch.ones(1, 1, 5, 3, dtype=torch.bool), decoding).sum().backward()
    return [int(-scores.grad[0, *place].sign()) for place in clean_spans]


def test_confident_spans_are_taught_and_doubtful_ones_left_out():
    assert pushes({(0, 0, 0): 2, (0, 2, 0): -1, (1, 4, 0): -4}, "flat") == [1, 0, -1]


@pytest.mark.parametrize(
    ("decoding", "expected"), [("flat", [1, 0, 0, 0]), ("nested", [1, 1, 1, 0]), ("all", [1, 1, 1, 1])]
)
def test_pseudo_labels_are_what_the_models_decoding_would_give(decoding, expected):
    outer, same_start, inside, crossing = (0, 0, 2), (1, 0, 0), (1, 2, 0), (0, 1, 2)
    assert pushes({outer: 4, same_start: 3, inside: 2, crossing: 1}, decoding) == expected


def test_a_run_takes_pseudo_labels_by_its_own_decoding_and_hides_words(tmp_path, model):
    def term(**changes):
        settings = {"model": {"start_from": str(model), "dropout": 0, "decoding": changes.pop("decoding", "auto")}}
        state = toy_state(tmp_path, None, settings | {"self_training": {"masking": 0, **changes}})
        passes = first_passes(state)
        return state.methods["self_training"].term(passes, 1.0).item()

    assert term(decoding="flat") != term() < term(masking=0.5)
