import json
import signal
from dataclasses import replace

import pytest

import globalpointer_ner as gp
from globalpointer_ner.training.batching import Streams
from globalpointer_ner.training.step import TrainingState

from support.corpus import toy_documents, write_jsonl
from support.running import gpner, toy_config, train, weights

EVERYTHING = list({each.text: each for each in toy_documents(900)}.values())
DEV = [each for each in EVERYTHING if each.text.startswith("Kai")]
REST = [each for each in EVERYTHING if each not in DEV]
# Gold never shows these names, and the weak source takes the word "today" for a place.
ONLY_WEAK = ("Cairo", "Ghent", "Lena", "Omar")
GOLD = [each for each in REST if not any(name in each.text for name in ONLY_WEAK)]


def mistaken(document):
    start = document.text.find("today")
    return replace(document, entities=(*document.spans, gp.Span(start, start + 5, "LOC"))) if start > 0 else document


def data(tmp_path, gold=GOLD, dev=DEV):
    tmp_path.mkdir(exist_ok=True)
    weak = {"path": str(write_jsonl(tmp_path / "weak.jsonl", map(mistaken, EVERYTHING))), "weak": True}
    own = [str(write_jsonl(tmp_path / "gold.jsonl", gold))] if gold else []
    return {"data.train": [*own, weak], "data.dev": str(write_jsonl(tmp_path / "own-dev.jsonl", dev)) if dev else None}


def test_a_model_learns_what_only_weak_labels_show_and_not_what_gold_corrects(tmp_path, encoder):
    config = toy_config(tmp_path, encoder, data(tmp_path) | {"training.max_steps": 150})
    result = gpner("train", "--config", config)
    model = gp.Recognizer.load(tmp_path / "run")
    found = model.predict(["we met Lena today .", "it rains in Cairo ."])
    assert [[(entity.text, entity.label) for entity in own] for own in found] == [[("Lena", "PER")], [("Cairo", "LOC")]]

    entities = sum(len(each.spans) for each in DEV)
    source = json.loads((tmp_path / "run/summary.json").read_text())["weak"][str(tmp_path / "weak.jsonl")]
    assert (source["gold"], source["f1"]) == (entities, pytest.approx(1))
    assert f"weak.jsonl: F1 100.00 on dev, and the model {100 * source['model_f1']:.2f}" in result.out


def test_a_little_gold_is_repeated_among_many_weak_texts(tmp_path, encoder, monkeypatch):
    gold, seen, step = [each for each in GOLD if each.spans][:1], [], Streams.step

    def watching(self, number, streams=(), weak=False):
        made = step(self, number, streams, weak)
        seen.extend(example.source for part in made.parts if part.weak for example in part.examples)
        return made

    monkeypatch.setattr(Streams, "step", watching)
    unvaried = {"training.join": 0, "training.recase": 0, "training.relayout": 0, "training.max_steps": 60}
    train(tmp_path, encoder, data(tmp_path, gold) | unvaried)
    texts = {each.text for each in gold}
    assert len(gold) / len(REST) < 0.03
    assert 0.08 < sum(each.text in texts for each in seen) / len(seen) < 0.2


@pytest.mark.parametrize("stop_at", [2, 7])
def test_a_run_resumes_exactly_before_and_after_relabelling(tmp_path, encoder, stop_at):
    changes = data(tmp_path) | {"training.max_steps": 12}
    expected, step = weights(train(tmp_path / "whole", encoder, changes)), TrainingState.step

    def stopping(self, number):
        if number == stop_at:
            signal.raise_signal(signal.SIGINT)
        return step(self, number)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrainingState, "step", stopping)
        assert gpner("train", "--config", toy_config(tmp_path, encoder, changes)).status == 130
    assert weights(train(tmp_path, encoder, changes, "--resume")) == expected


def test_without_gold_a_model_is_trained_and_no_score_is_claimed(tmp_path, encoder):
    result = gpner("train", "--config", toy_config(tmp_path, encoder, data(tmp_path, [], [])))
    assert result.status == 0 and "no honest score" in result.err and "F1" not in result.out + result.err
    assert "dev" not in json.loads((tmp_path / "run/summary.json").read_text())
    assert gp.Recognizer.load(tmp_path / "run").labels == ["LOC", "ORG", "PER"]


def test_a_label_that_only_weak_sources_have_is_learned_and_not_scored(tmp_path, encoder):
    def people(documents):
        return [replace(each, entities=tuple(s for s in each.spans if s.label == "PER")) for each in documents]

    run = train(tmp_path, encoder, data(tmp_path, people(GOLD), people(DEV)) | {"training.max_steps": 150})
    assert list(json.loads((run / "summary.json").read_text())["dev"]["labels"]) == ["PER"]
    (found,) = gp.Recognizer.load(run).predict(["it rains in Cairo ."])
    assert [(entity.text, entity.label) for entity in found] == [("Cairo", "LOC")]


def test_weak_labels_cannot_score_a_model(tmp_path, encoder):
    config = toy_config(tmp_path, encoder, {"data.dev.weak": True})
    gpner("train", "--config", config).refused("`weak` is for sources of `train`")
