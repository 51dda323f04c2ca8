import numpy as np
import pytest

from globalpointer_ner import Recognizer
from globalpointer_ner.cli.options import parse_threshold
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import ModelError, UsageError
from globalpointer_ner.inference.backend import Backend
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting, read_settings

from support.encoders import make_tokenizer


class Rivals(Backend):
    """Each word is a LOC with probability 0.45, and a PER with 0.35."""

    batch_tokens = 100

    def scores(self, batch):
        scores = np.full((len(batch.ids), 2, *batch.candidates.shape[2:]), -9, dtype=np.float32)
        scores[:, 0, :, 0], scores[:, 1, :, 0] = np.log(0.45 / 0.55), np.log(0.35 / 0.65)
        return scores


def rivals(**settings):
    tokenizer = Tokenizer(make_tokenizer("wordpiece"), Splitting(), False)
    return Recognizer(ModelSettings(labels=["LOC", "PER"], **settings), tokenizer, Rivals())


@pytest.mark.parametrize(
    ("stored", "threshold", "expected"),
    [
        ({}, None, []),
        ({}, 0.3, ["LOC"]),
        ({}, {"PER": 0.3}, ["PER"]),
        ({}, {"PER": 0.3, "*": 0.4}, ["LOC"]),
        ({}, {"*": 0.1, "LOC": 0.9}, ["PER"]),
        ({"PER": -1}, None, ["PER"]),
        ({"PER": -1}, {"LOC": 0.9}, ["PER"]),
        ({"PER": -1}, 0.5, []),
    ],
)
def test_each_label_has_its_threshold_and_a_dropped_span_displaces_none(stored, threshold, expected):
    (found,) = rivals(label_thresholds=stored).predict(["a"], threshold=threshold)
    assert [entity.label for entity in found] == expected


def test_undecoded_spans_include_the_rivals():
    (found,) = rivals().raw_spans(["a"], floor=-1)
    assert [entity.label for entity in found] == ["LOC", "PER"]
    assert rivals(label_thresholds={"PER": np.log(3)}).thresholds == pytest.approx({"LOC": 0.5, "PER": 0.75})


@pytest.mark.parametrize(
    ("threshold", "message"), [({"per": 0.3}, "Did you mean `PER`"), ({"PER": 30}, "probability"), ("0.3", "'0.3'")]
)
def test_a_wrong_threshold_is_refused(threshold, message):
    with pytest.raises(UsageError, match=message):
        rivals().stream([], threshold=threshold)


def test_a_mistyped_label_in_the_settings_is_refused(tmp_path):
    rivals().settings.model_copy(update={"label_thresholds": {"PRE": 1.0}}).save(tmp_path)
    with pytest.raises(ModelError, match="PRE"):
        read_settings(tmp_path)


def test_the_flag_takes_a_number_labels_or_both():
    assert [parse_threshold(each) for each in (None, ["0.4"], ["a=b=.3", "0.6"])] == [None, 0.4, {"a=b": 0.3, "*": 0.6}]
    for wrong in (["PER"], ["PER=30"], ["nan"], ["PER=0.3", "PER=0.4"]):
        with pytest.raises(UsageError, match="threshold"):
            parse_threshold(wrong)
