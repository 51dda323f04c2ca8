import json
import math
import shutil

import pytest
import yaml

from globalpointer_ner import Recognizer
from globalpointer_ner.documents import Document, Span

from support.corpus import toy_documents, write_jsonl
from support.running import events, gpner, gpner_process, toy_config, train, weights


def test_a_run_learns_nested_entities_and_records_itself(run):
    log, record = events(run), json.loads((run / "run.json").read_text())
    assert max(event.get("dev_f1", 0) for event in log) == 1 and log[-2]["loss"] < log[0]["loss"] / 20
    assert record["seed"] == 0 and set(record["data"]) == {"train", "dev"} and "torch" in record["versions"]
    assert yaml.safe_load((run / "resolved.yaml").read_text())["model"]["decoding"] == "nested"
    assert (run / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_model_folder_has_a_card_and_no_pickle_or_absolute_path(model, encoder):
    assert {file.suffix for file in model.iterdir()} == {".json", ".safetensors", ".md"}
    assert not [file.name for file in model.iterdir() if str(encoder.parent).encode() in file.read_bytes()]
    assert all(part in (model / "README.md").read_text() for part in ("LOC, ORG, PER", "train.jsonl", "| 100.0 |"))


def test_another_process_and_hash_seed_gives_the_dev_f1_that_train_printed(tmp_path, encoder):
    config = toy_config(tmp_path, encoder, {"training.max_steps": 6})
    trained = gpner_process("train", "--config", config, PYTHONHASHSEED="1")
    arguments = "--model", tmp_path / "run/model", "--data", tmp_path / "dev.jsonl", "--json"
    f1 = gpner_process("evaluate", *arguments, PYTHONHASHSEED="2", HF_HUB_OFFLINE="1").json()["f1"]
    assert 0 < f1 < 1 and f"dev F1 {100 * f1:.2f}" in trained.out


def test_a_run_is_never_overwritten_unasked_and_other_files_never(tmp_path, encoder):
    run = train(tmp_path, encoder)
    before = weights(run)
    (run / "notes.txt").write_text("mine")
    gpner("train", "--config", tmp_path / "config.yaml").refused("--resume", "--overwrite")
    assert weights(train(tmp_path, encoder, None, "--overwrite")) == before
    assert weights(train(tmp_path, encoder, {"seed": 1}, "--overwrite")) != before
    assert (run / "notes.txt").read_text() == "mine"


def test_dev_and_batches_without_entities_give_finite_losses_and_a_warning(tmp_path, encoder):
    empty = [Document("all is well .", ())] * 200
    files = {"data.train": [*toy_documents(3), *empty], "data.dev": [Document("it rains .", ())]}
    changes = {key: str(write_jsonl(tmp_path / key, documents)) for key, documents in files.items()}
    result = gpner("train", "--config", toy_config(tmp_path, encoder, changes | {"rdrop.weight": "learned"}))
    assert "dev F1 0.00" in result.out and "dev data has no entities" in result.err
    assert all(math.isfinite(value) for event in events(tmp_path / "run") for value in event.values())


def test_a_run_that_predicts_nothing_says_so_and_saves_its_model(tmp_path, encoder):
    result = gpner("train", "--config", toy_config(tmp_path, encoder, {"model.threshold": 500}))
    assert "predicts no entities" in result.err and "learning_rate" in result.err
    assert Recognizer.load(tmp_path / "run").predict(["Ann"]) == [[]]


def test_training_stops_early_and_keeps_the_best_model(tmp_path, encoder):
    run = train(tmp_path, encoder, {"training.max_steps": 500, "training.eval_steps": 10, "training.patience": 2})
    scores, summary = (
        [e["dev_f1"] for e in events(run) if "dev_f1" in e],
        json.loads((run / "summary.json").read_text()),
    )
    assert summary["steps"] < 500 and scores.index(max(scores)) == len(scores) - 3
    assert gpner("evaluate", "--model", run, "--data", tmp_path / "dev.jsonl", "--json").json()["f1"] == max(scores)


@pytest.mark.parametrize(
    "changes", [{"model.head": "efficient"}, {"model.max_span": None}, {"training.precision": "bf16"}], ids=str
)
def test_other_settings_learn_too(tmp_path, encoder, changes):
    assert events(train(tmp_path, encoder, {"training.max_steps": 80, **changes}))[-1]["dev_f1"] > 0.9


def test_training_on_from_a_model_keeps_what_it_knew_and_adds_a_label(tmp_path, model):
    documents = [*toy_documents(60), *[Document("all is well today .", (Span(12, 17, "DATE"),))] * 9]
    changes = {"model": {"start_from": str(model)}, "data.train": str(write_jsonl(tmp_path / "new", documents))}
    changes |= {"training.max_steps": 1, "training.learning_rate": 1e-9, "training.head_learning_rate": 1e-9}
    recognizer = Recognizer.load(train(tmp_path, None, changes))
    assert recognizer.labels == ["LOC", "ORG", "PER", "DATE"]
    known = json.loads((tmp_path / "run/summary.json").read_text())["dev"]["labels"]
    assert all(known[label]["precision"] == 1 and known[label]["recall"] > 0.5 for label in ("LOC", "ORG", "PER"))


def test_evaluate_reads_gold_with_the_renaming_that_trained_the_model(tmp_path, encoder):
    run = train(tmp_path, encoder, {"data.rename_labels": {"LOC": "PLACE"}, "data.drop_labels": ["ORG"]})
    result = gpner("evaluate", "--model", run, "--data", tmp_path / "dev.jsonl", "--json")
    for label, scores in json.loads((run / "summary.json").read_text())["dev"]["labels"].items():
        assert result.json()["labels"][label].items() >= scores.items()
    assert list(result.json()["labels"]) == ["PER", "PLACE"] and "renamed or left out" in result.err


def test_tensorboard_gets_the_logged_losses(tmp_path, encoder):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = train(tmp_path, encoder, {"training.tensorboard": True})
    stored = [scalar.value for scalar in EventAccumulator(str(run / "tensorboard")).Reload().Scalars("loss")]
    assert stored == pytest.approx([event["loss"] for event in events(run) if "loss" in event])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model.encoder": "./nowhere"}, ["nowhere", "config.json"]),
        ({"model.max_length": 131}, ["model.max_length", "at most 130"]),
        ({"model.layers": 2}, ["model.layers", "has 1"]),
        ({"training.device": "cuda:99"}, ["no device `cuda:99`"]),
        ({"rdrop.weight": 1, "model.dropout": 0}, ["rdrop", "dropout"]),
        ({"vat.weight": 1, "data.unlabeled": "missing.txt"}, ["missing.txt", "no such file"]),
        ({"vat.weight": 1, "data.unlabeled": {"de": "/dev/null"}}, ["no text for `de`"]),
        ({"adversary.weight": 1, "data.unlabeled": {}}, ["two languages"]),
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_and_leaves_no_run(tmp_path, encoder, changes, words):
    gpner("train", "--config", toy_config(tmp_path, encoder, changes)).refused(*words)
    assert not list(tmp_path.glob("run/[a-z]*"))


def test_an_encoder_without_tokenizer_files_is_refused(tmp_path, encoder):
    bare = shutil.copytree(encoder, tmp_path / "bare", ignore=shutil.ignore_patterns("tokenizer*"))
    gpner("train", "--config", toy_config(tmp_path, bare)).refused(str(bare), "tokenizer")


def test_a_flat_top_up_of_short_entities_leaves_a_model_nested_and_its_reach_whole(tmp_path, model_copy):
    stored = json.loads((model_copy / "gpner.json").read_text())
    (model_copy / "gpner.json").write_text(json.dumps(stored | {"max_span": 50, "max_length": 128}))
    flat = [each for each in toy_documents(60) if len(each.spans) == 1]
    changes = {"model": {"start_from": str(model_copy)}, "data.train": str(write_jsonl(tmp_path / "flat", flat))}
    changes |= {"training.max_steps": 1, "training.learning_rate": 1e-9, "training.head_learning_rate": 1e-9}
    recognizer = Recognizer.load(train(tmp_path, None, changes))
    assert (recognizer.settings.decoding, recognizer.settings.max_span) == ("nested", 50)
    assert [entity.label for entity in recognizer.predict(["Kai works at Bank of Oslo ."])[0]] == ["PER", "ORG", "LOC"]
    asked = train(tmp_path / "asked", None, changes | {"model.decoding": "flat"})
    assert Recognizer.load(asked).settings.decoding == "flat"


def test_the_record_names_the_hubs_commit_of_the_encoder(tmp_path, encoder):
    commit, cached = "c0ffee" * 6 + "0123", tmp_path / "hub/models--maker--tiny"
    shutil.copytree(encoder, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(commit)
    config = toy_config(tmp_path, "maker/tiny", {"training.max_steps": 1})
    result = gpner_process("train", "--config", config, HF_HUB_CACHE=str(tmp_path / "hub"), HF_HUB_OFFLINE="1")
    assert result.status == 0, result.err
    assert json.loads((tmp_path / "run/run.json").read_text())["encoder_revision"] == commit


def test_eval_steps_end_validates_once(tmp_path, encoder):
    run = train(tmp_path, encoder, {"training.max_steps": 25, "training.eval_steps": "end"})
    assert [event["step"] for event in events(run) if "dev_f1" in event] == [25]


def test_a_dev_share_of_zero_trains_on_every_text_and_claims_no_score(tmp_path, encoder):
    result = gpner("train", "--config", toy_config(tmp_path, encoder, {"data.dev": None, "data.dev_share": 0}))
    texts = len((tmp_path / "train.jsonl").read_text().splitlines())
    assert result.status == 0 and f"{texts} training documents" in result.err and "too little" not in result.err
    assert "dev" not in json.loads((tmp_path / "run/summary.json").read_text())
    assert not (tmp_path / "run/held-out.jsonl").exists()
