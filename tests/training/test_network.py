import pytest
import torch

from globalpointer_ner.training.network import as_words

from support.corpus import write_jsonl
from support.learning import toy_state


@pytest.mark.parametrize("label", ["WORK_OF_ART", "WorkOfArt", "work-of-art", "_work.of art"])
def test_a_labels_name_is_read_as_words(label):
    assert as_words(label) == "work of art"


def state_with_labels(tmp_path, encoder, labels):
    records = [{"text": "we met Ann", "entities": [{"start": 7, "end": 10, "label": label}]} for label in labels]
    records = [each | {"text": each["text"] + " ." * number} for number, each in enumerate(records)]
    path = str(write_jsonl(tmp_path / "named.jsonl", records))
    return toy_state(tmp_path, encoder, {"data.train": path, "data.dev": path, "model.head": "efficient"})


def test_a_new_efficient_head_gives_a_labels_own_name_that_label(tmp_path, encoder):
    state = state_with_labels(tmp_path, encoder, ["bank", "rains", "today", "works"])
    with state.recognizer() as recognizer:
        labels = recognizer.labels
        found = [max(spans, key=lambda span: span.score).label for spans in recognizer.raw_spans(labels, -100)]
    assert found == labels


@pytest.mark.parametrize("labels", [["A"], ["_", "+", "x" * 5000]], ids=["one label", "names that say nothing"])
def test_any_names_give_a_finite_head(tmp_path, encoder, labels):
    head = state_with_labels(tmp_path, encoder, labels).objective.model.head
    assert all(torch.isfinite(parameter).all() for parameter in head.parameters())
