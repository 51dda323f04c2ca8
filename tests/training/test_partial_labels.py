import json
import random
from dataclasses import replace

import pytest
import yaml

import globalpointer_ner as gp

from support.corpus import toy_documents, write_jsonl
from support.running import gpner, logs_to, toy_config


def keeping(documents, wanted):
    return [replace(each, entities=tuple(filter(wanted, each.spans))) for each in documents]


def only(documents, *labels):
    return keeping(documents, lambda span: span.label in labels)


@pytest.fixture
def settings(tmp_path, encoder):
    changes = {"training.max_steps": 60, "training.eval_steps": "end", "training.recase": 0, "training.relayout": 0}
    return yaml.safe_load(toy_config(tmp_path, encoder, changes).read_text())


def test_a_label_that_a_source_does_not_cover_is_not_taught_as_absent(settings, caplog):
    people, places = only(toy_documents(30), "PER"), only(toy_documents(150, seed=2), "LOC", "ORG")
    settings["model"]["threshold"] = 0
    settings["data"]["train"] = [people, places]
    with logs_to(caplog):
        assert gp.train(settings).summary["dev"]["labels"]["PER"]["f1"] > 0.95
    assert "treats PER as not annotated" in caplog.text
    caplog.clear()
    settings["data"]["train"] = [{"documents": own, "labels": ["PER", "LOC", "ORG"]} for own in (people, places)]
    with logs_to(caplog):
        assert gp.train(settings, overwrite=True).summary["dev"]["labels"]["PER"]["recall"] < 0.5
    assert "has no" not in caplog.text


def test_what_a_source_does_not_cover_is_not_scored_there(model, tmp_path):
    path = write_jsonl(tmp_path / "a", [*only(toy_documents(20), "PER"), *toy_documents(9, seed=3)])
    assert gp.evaluate(model, path).precision < 0.9
    result = gpner("evaluate", "--model", model, "--data", path, "--option", "labels=[PER]", "--json")
    assert list(result.json()["labels"]) == ["PER"] and result.json()["f1"] == 1 and "warning" not in result.err


def test_check_warns_of_a_missing_common_label_but_not_of_a_rare_one_or_a_small_file(tmp_path):
    def said(first, second):
        return gpner("check", write_jsonl(tmp_path / "a", first), write_jsonl(tmp_path / "b", second), "--all").out

    assert "has no ORG" in said(toy_documents(100), only(toy_documents(100), "PER", "LOC"))
    assert "has no ORG" not in said(toy_documents(100), only(toy_documents(5), "PER", "LOC"))
    assert "has no ORG" not in said(toy_documents(10), only(toy_documents(100), "PER", "LOC"))


def test_a_mistyped_label_is_pointed_out(tmp_path):
    out = gpner("check", write_jsonl(tmp_path / "a", toy_documents(9)), "--option", "labels=[PERS]").out
    assert "PERS, which no source has. Did you mean `PER`?" in out


def test_unmarked_entities_are_found_and_nothing_is_fitted_to_the_gaps(settings):
    generator = random.Random(0)
    train, dev = (keeping(toy_documents(300, seed), lambda _: generator.random() < 1 / 3) for seed in (0, 1))
    settings["training"]["max_steps"] = 150
    whole, recalls = toy_documents(40, seed=2), []
    for complete in (True, False):
        settings["data"] |= {
            "train": {"documents": train, "complete": complete},
            "dev": {"documents": dev, "complete": False},
        }
        run = gp.train(settings, overwrite=True)
        found = run.recognizer.decoded_raw_spans([each.text for each in whole], 0)
        recalls.append(gp.Evaluation(whole, list(found)).recall)
    stored = json.loads((run.model / "gpner.json").read_text())
    assert stored["threshold"] <= 0 and stored["calibration"] == {"scale": 1, "shift": -stored["threshold"]}
    assert recalls[0] < 0.5 and recalls[1] > 0.8 and gp.evaluate(run.recognizer, whole).f1 > 0.9
