import json

import pytest

from globalpointer_ner import evaluate, load_tagger

from support.running import gpner
from support.serving import app_server, client
from support.taggers import fake_llm, tagger_file

GOLD = [
    {"text": "Ann left Oslo", "entities": [[0, 3, "PER"], [9, 13, "LOC"]]},
    {"text": "Lima is far", "entities": [[0, 4, "LOC"]]},
    {"text": "Kai stays", "entities": [[0, 3, "PER"]]},
]


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def gold(tmp_path):
    return write_records(tmp_path / "gold.jsonl", GOLD)


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "cities.txt").write_text("Oslo\nLima\n")
    return tagger_file(tmp_path, "- words: {LOC: cities.txt}")


def test_predict_takes_a_tagger_file(rules, gold):
    records = gpner("predict", "--model", rules, gold).records()
    assert [[entity["text"] for entity in record["entities"]] for record in records] == [["Oslo"], ["Lima"], []]


def test_a_table_gains_a_tagger_files_entities(rules, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n1,to Oslo\n")
    assert '""start"": 3, ""end"": 7' in gpner("predict", "--model", rules, tmp_path / "in.csv", "--to", "table").out


def test_a_word_list_is_never_written_over(rules, gold, tmp_path):
    gpner("predict", "--model", rules, gold, "--output", tmp_path / "cities.txt").refused("is also an input")


def test_evaluate_takes_a_tagger_file_as_model_and_as_baseline(rules, gold, model, tmp_path):
    result = gpner("evaluate", "--model", rules, "--data", gold, "--json", "--report", tmp_path / "page.html").json()
    assert (result["precision"], result["recall"]) == (1.0, 0.5)
    compared = gpner("evaluate", "--model", model, "--baseline", rules, "--data", gold, "--json").json()
    assert compared["baseline"]["f1"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("setting", ["", "threshold: 0.5", "keep_labels: [PER]", "rename_labels: {PER: person}"])
def test_a_model_in_a_tagger_file_says_which_texts_it_was_trained_on(model, tmp_path, setting):
    taggers = tagger_file(tmp_path, f"- gpner: {model}\n  {setting}")
    assert evaluate(taggers, model.parents[1] / "train.jsonl").scores["trained_on"] == 120


def test_python_takes_a_tagger_or_its_file(rules, gold):
    result = evaluate(load_tagger(rules), gold, baseline=load_tagger(rules)).to_json()
    assert result["f1"] == result["baseline"]["f1"] == evaluate(rules, gold).f1 == pytest.approx(2 / 3)


def test_an_unlabelled_prediction_is_reported_and_its_entities_are_missed(gold, tmp_path):
    predictions = write_records(tmp_path / "predictions.jsonl", [{"text": GOLD[0]["text"]}, *GOLD[1:]])
    result = gpner("evaluate", "--predictions", predictions, "--data", gold, "--json")
    assert (result.json()["unlabelled"], result.json()["recall"]) == (1, 0.5)
    assert "left 1 of 3 texts unlabelled" in result.err


def test_a_server_outlives_a_runaway_pattern_and_a_failed_answer(tmp_path, monkeypatch):
    pytest.importorskip("openai")
    from globalpointer_ner.server import create_app

    monkeypatch.setattr("globalpointer_ner.taggers.patterns.BASE_SECONDS", 0.1)
    with fake_llm() as llm:
        good = llm.answer
        llm.answer = lambda text: "?" if text == "Secret" else good(text)
        entries = f"- patterns: {{Code: '(a|aa)+$'}}\n- llm: {{url: '{llm.url}', model: small}}\n  labels: [LOC]"
        with app_server(create_app(load_tagger(tagger_file(tmp_path, entries)))) as address, client(address) as http:
            texts = ("a" * 60 + "!", "Secret", "Oslo aa")
            runaway, failed, usual = (http.post("/predict", json={"texts": [text]}) for text in texts)
    assert runaway.is_error
    assert failed.json()["predictions"][0]["entities"] is None
    assert [entity["label"] for entity in usual.json()["predictions"][0]["entities"]] == ["LOC", "Code"]
