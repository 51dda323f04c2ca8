import pickle

import pytest

from globalpointer_ner import Recognizer
from globalpointer_ner.errors import UsageError
from globalpointer_ner.inference import torch_backend

from support.corpus import toy_documents

TEXTS = [each.text for each in toy_documents(20)]


def test_bf16_changes_the_last_digits_and_not_the_entities(model):
    exact, rough = Recognizer.load(model), pickle.loads(pickle.dumps(Recognizer.load(model, precision="bf16")))
    one, other = ([entity for own in each.predict(TEXTS) for entity in own] for each in (exact, rough))
    assert one != other and [entity.key for entity in one] == [entity.key for entity in other]
    assert [entity.score for entity in one] == pytest.approx([entity.score for entity in other], abs=0.02)
    assert rough.token_states(TEXTS)[0].dtype == "float32" and rough.fingerprint != exact.fingerprint


@pytest.mark.parametrize(("present", "width", "expected"), [(True, 32, True), (False, 32, False), (True, 33, False)])
def test_auto_is_bf16_only_where_it_can_pay(model, monkeypatch, present, width, expected):
    monkeypatch.setattr(torch_backend, "has_bf16", lambda _: present)
    monkeypatch.setattr(torch_backend, "LEAST_BF16_WIDTH", width)
    assert Recognizer.load(model, precision="auto").backend.bf16 == expected
    assert not Recognizer.load(model).backend.bf16


def test_an_unknown_precision_is_refused(model):
    with pytest.raises(UsageError, match="bf16"):
        Recognizer.load(model, precision="bfloat16")
