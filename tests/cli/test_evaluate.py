import json
import re
from dataclasses import replace

import pytest

from globalpointer_ner.documents import Document

from support.corpus import toy_documents, write_jsonl
from support.running import gpner


@pytest.fixture
def dev(run):
    return run.parent / "dev.jsonl"


def test_a_model_and_its_predictions_score_the_same(model, tmp_path):
    # Wrong on purpose: predictions keep these tags beside their own entities, and must not be taken for them.
    rows = [{"tokens": ["Kai", "left", "Oslo", "."], "ner_tags": ["B-PER", "O", "B-PER", "O"]}]
    gold = write_jsonl(tmp_path / "gold", rows)
    gpner("predict", "--model", model, gold, "--output", tmp_path / "found")
    for source in (["--model", model], ["--predictions", tmp_path / "found"]):
        result = gpner("evaluate", *source, "--data", gold, "--json", "--seqeval").json()
        assert [result[key] for key in ("f1", "gold", "predicted", "correct")] == [0.5, 2, 2, 1]
        assert result["seqeval"]["f1"] == 0.5 and result["labels"]["PER"]["recall"] == 0.5


def test_a_baseline_may_be_a_model_or_a_file(model, dev, tmp_path):
    silent = write_jsonl(tmp_path / "silent", [Document(each.text, ()) for each in toy_documents(40, seed=1)])
    rival = gpner("evaluate", "--model", model, "--data", dev, "--baseline", silent, "--json").json()["baseline"]
    assert (rival["f1"], rival["difference"]) == (0, 1) and rival["p_value"] < 0.001
    result = gpner("evaluate", "--predictions", silent, "--data", dev, "--baseline", model)
    assert "difference -100.00" in result.out and "Nothing was predicted" in result.err


def test_languages_are_scored_apart(model, dev, tmp_path):
    german = write_jsonl(tmp_path / "de", toy_documents(9, language="de"))
    result = gpner("evaluate", "--model", model, "--data", f"en={dev}", "--data", f"de={german}", "--json").json()
    assert result["languages"]["en"]["f1"] == 1
    assert result["languages"]["de"]["gold"] == sum(len(each.spans) for each in toy_documents(9))


def test_data_without_entities_scores_zero_with_a_warning(model, tmp_path):
    data = write_jsonl(tmp_path / "a", [Document("all is well .", ())])
    result = gpner("evaluate", "--model", model, "--data", data, "--json", "--seqeval", "--report", tmp_path / "a.html")
    assert result.json()["f1"] == 0 and "no entities" in result.err


def test_a_runs_report_knows_what_was_seen_in_training(model, model_copy, dev, tmp_path):
    for folder, knows in ((model, True), (model_copy, False)):
        gpner("evaluate", "--model", folder, "--data", dev, "--report", tmp_path / "a.html")
        assert ("<h2>In training" in (tmp_path / "a.html").read_text()) == knows


def test_what_cannot_be_scored_is_refused(model, dev, tmp_path):
    gpner("evaluate", "--data", dev).refused("--model or --predictions")
    gpner("evaluate", "--model", model, "--data", dev, "--seqeval").refused("dev.jsonl:", "only flat")
    gpner("evaluate", "--predictions", dev, "--data", dev, "--threshold", "per=0.3").refused("no such label", "PER")
    other = write_jsonl(tmp_path / "other", [Document("other", ())])
    gpner("evaluate", "--predictions", other, "--data", dev).refused("dev.jsonl:1", "no prediction has this text")
    gpner("evaluate", "--model", model, "--data", write_jsonl(tmp_path / "bare", [{"text": "a"}])).refused(
        "no labelled"
    )


@pytest.mark.parametrize("saved_as", ["cp1251", "utf-8"])
def test_the_encoding_reaches_predictions_that_are_not_in_utf_8(tmp_path, saved_as):
    (tmp_path / "gold.conll").write_text("Анна B-PER\nушла O\n", encoding="cp1251")
    (tmp_path / "found.conll").write_text("Анна B-PER\nушла O\n", encoding=saved_as)
    files = "--data", tmp_path / "gold.conll", "--predictions", tmp_path / "found.conll"
    assert gpner("evaluate", *files, "--encoding", "cp1251", "--json").json()["f1"] == 1


def test_a_report_never_replaces_the_baseline_or_the_training_data(model, dev, tmp_path):
    kept = write_jsonl(tmp_path / "kept.jsonl", toy_documents(3))
    before = kept.read_bytes()
    for flag in ("--baseline", "--train"):
        gpner("evaluate", "--model", model, "--data", dev, flag, kept, "--report", kept).refused("also an input")
    assert kept.read_bytes() == before


def without(documents, label):
    return [Document(each.text, tuple(span for span in each.spans if span.label != label)) for each in documents]


def test_each_labels_difference_is_shown_and_a_real_fall_fails_the_gate(tmp_path):
    documents = toy_documents(200)
    gold = write_jsonl(tmp_path / "gold", documents)
    worse = write_jsonl(tmp_path / "worse", without(documents[:120], "ORG") + documents[120:])
    command = "evaluate", "--data", gold, "--predictions", worse, "--baseline", gold

    labels = gpner(*command, "--json").json()["baseline"]["labels"]
    failed = gpner(*command, "--fail-if-worse")

    low, high = labels["ORG"]["difference_interval"]
    assert low < labels["ORG"]["difference"] < high < 0 == labels["PER"]["difference"]
    assert failed.status == 3 and "ORG -" in failed.err and "PER" not in failed.err
    assert f"{100 * low:+.2f} to {100 * high:+.2f}" in failed.out
    assert gpner("evaluate", "--data", gold, "--predictions", gold, "--baseline", worse, "--fail-if-worse").status == 0
    gpner(*command[:5], "--fail-if-worse").refused("--baseline")


def test_texts_that_were_trained_on_are_scored_apart(model, model_copy, exported, tmp_path):
    new = [
        Document(f"{each.text} {number}", each.spans) for number, each in enumerate(without(toy_documents(9), "PER"))
    ]
    mixed = write_jsonl(tmp_path / "mixed", toy_documents(120) + new)
    alone = gpner("evaluate", "--model", model, "--data", write_jsonl(tmp_path / "new", new), "--json").json()

    result = gpner("evaluate", "--model", model, "--data", mixed, "--json").json()

    assert "unseen" not in alone and result["f1"] > alone["f1"]
    assert (result["trained_on"], result["unseen"]["documents"], result["unseen"]["f1"]) == (120, 9, alone["f1"])
    for published in (model_copy, exported):
        assert re.search(r"trained on 12\d of these", gpner("evaluate", "--model", published, "--data", mixed).out)
    assert "every one" in gpner("evaluate", "--model", model, "--data", model.parents[1] / "train.jsonl").out


def test_labels_with_other_names_are_explained_and_can_be_renamed(tmp_path):
    documents = toy_documents(20)
    lower = [Document(each.text, tuple(replace(s, label=s.label.lower()) for s in each.spans)) for each in documents]
    files = "--data", write_jsonl(tmp_path / "gold", documents), "--predictions", write_jsonl(tmp_path / "found", lower)

    said = gpner("evaluate", *files).err
    flags = said.partition("add: ")[2].split()

    assert "no predicted label (loc, org, per) is among gold's labels (LOC, ORG, PER)" in said
    assert gpner("evaluate", *files, *flags, "--json").json()["f1"] == 1
    assert "--rename-label per=PER" in gpner("evaluate", *files, *flags[:4]).err
    gpner("evaluate", *files, "--rename-label", "per").refused("PERSON=PER")


@pytest.mark.parametrize(
    ("gold", "flags"),
    [
        ("both", []),
        ("both", ["--option", "tag_columns=[2]"]),
        ("both", ["--option", "tag_columns=[2]", "--predictions-option", "tag_columns=[3]"]),
        ("gold", []),
    ],
)
def test_a_file_of_word_gold_and_predicted_is_scored(tmp_path, gold, flags):
    (tmp_path / "both").write_text("Ann B-PER B-PER\nleft O O\nOslo B-LOC B-PER\n\nKai B-PER B-PER\n")
    (tmp_path / "gold").write_text("Ann B-PER\nleft O\nOslo B-LOC\n\nKai B-PER\n")

    result = gpner("evaluate", "--data", tmp_path / gold, "--predictions", tmp_path / "both", *flags, "--json").json()

    assert [result[key] for key in ("gold", "predicted", "correct")] == [3, 3, 2]


def test_reading_options_reach_predictions_that_need_them(tmp_path):
    record = {"body": "Ann left", "entities": [{"start": 0, "end": 3, "label": "PER"}]}
    gold = write_jsonl(tmp_path / "gold", [record])
    own = write_jsonl(tmp_path / "own", [{"text": "Ann left", "entities": record["entities"]}])

    for found in (write_jsonl(tmp_path / "alike", [record]), own):
        assert (
            gpner("evaluate", "--data", gold, "--predictions", found, "--option", "text_field=body", "--json").json()[
                "f1"
            ]
            == 1
        )


def test_a_run_whose_dev_repeats_training_texts_scores_the_others_apart(run):
    summary = json.loads((run / "summary.json").read_text())["dev"]
    trained = {each.text for each in toy_documents(120)}
    unseen = [each for each in toy_documents(40, seed=1) if each.text not in trained]

    assert (summary["trained_on"], summary["unseen"]["documents"]) == (40 - len(unseen), len(unseen))
