import json
from statistics import fmean

import numpy as np
import pytest

from globalpointer_ner import Recognizer
from globalpointer_ner.documents import Document
from globalpointer_ner.training.methods.entity_rate import HIGHEST, LENIENCE, LOWEST, PLAUSIBLE, EntityRate, Tally

from support.corpus import toy_documents, write_jsonl
from support.running import events, gpner, train


def settled(labelled_rate, drift=0.0, tokens=400, seed=0):
    """The threshold after many batches in which a tenth of the tokens score evenly between -4 and 4, plus the drift."""
    generator, rate = np.random.default_rng(seed), EntityRate(labelled_rate)
    for step in range(300):
        scores = generator.uniform(-4, 4, tokens // 10) + (drift if step > 50 else 0)
        rate.update(Tally(tokens, int((scores > rate.threshold).sum()), int((scores > PLAUSIBLE).sum())))
    return rate.threshold


@pytest.mark.parametrize("tokens", [400, 40_000])
@pytest.mark.parametrize(("labelled_rate", "expected"), [(0.01, HIGHEST), (0.056, -0.5), (0.5, PLAUSIBLE)])
def test_the_threshold_gives_the_labelled_rate_unless_that_is_implausible(labelled_rate, expected, tokens):
    assert settled(labelled_rate, tokens=tokens) == pytest.approx(expected, abs=0.3)


def test_the_rate_is_held_while_the_model_grows_bolder_or_shyer_within_limits():
    assert settled(0.5, drift=0.6, tokens=40_000) == pytest.approx(PLAUSIBLE + 0.6, abs=0.2)
    # In small batches the limit rests on 200 plausible spans, so one run may be 0.4 off. Their mean is not.
    assert fmean(settled(0.5, drift=0.6, seed=seed) for seed in range(40)) == pytest.approx(PLAUSIBLE + 0.6, abs=0.1)
    assert settled(0.5, drift=-1) == LOWEST


@pytest.mark.parametrize("hold_rate", [True, False])
def test_a_run_stores_the_threshold_that_it_learnt_for_each_new_language(tmp_path, encoder, hold_rate):
    changes = {"self_training.hold_rate": hold_rate, "data.unlabeled.en": str(tmp_path / "train.jsonl")}
    run = train(tmp_path, encoder, changes)
    stored = Recognizer.load(run).settings.language_thresholds
    assert stored == ({"de": events(run)[-2]["threshold_de"] - LENIENCE} if hold_rate else {})


def test_each_language_is_tagged_with_its_own_threshold(tmp_path, model):
    plain = Recognizer.load(model)
    (folder := tmp_path / "model").mkdir()
    for file in set(model.iterdir()) - {model / "checksums.json"}:
        (folder / file.name).write_bytes(file.read_bytes())
    plain.settings.model_copy(update={"language_thresholds": {"de": 1000.0}}).save(folder)
    recognizer, gold = Recognizer.load(folder), toy_documents(1)[0]
    (found,) = plain.predict([gold.text])
    documents = [Document(gold.text, language=name) for name in ("en", "de", None, "DE-at", "en")]
    assert found and [len(own) for own in recognizer.tag(documents)] == [len(found), 0, len(found), 0, len(found)]
    assert all(recognizer.tag(documents, threshold=0.5))

    path = write_jsonl(tmp_path / "gold.jsonl", [gold])
    for flags, count in (((), len(found)), (("--language", "de"), 0)):
        assert len(gpner("predict", "--model", folder, path, *flags).records()[0]["entities"]) == count
    scores = gpner("evaluate", "--model", folder, "--data", f"en={path}", "--data", f"de={path}", "--json").json()
    assert [scores["languages"][name]["predicted"] for name in ("en", "de")] == [len(found), 0]
    result = gpner("agreement", "--model", folder, f"en={path}", f"de={path}", "--json")
    assert json.loads(result.out)["languages"]["de"]["agreement"] == 0
