import json

import pytest
import torch

import globalpointer_ner as gp
from globalpointer_ner.config.loading import config_from
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.earlier_run import with_earlier_run
from globalpointer_ner.training.methods.retention import _overlapping

from support.corpus import toy_documents, write_jsonl
from support.running import gpner, toy_config, train

OLD_LABELS = ["PER", "LOC", "ORG"]
RATES = {"learning_rate": 0.01, "head_learning_rate": 0.01, "max_steps": 60, "batch_tokens": 128}


def marked(text, mention, label):
    start = text.index(mention)
    return gp.Document(text, (gp.Span(start, start + len(mention), label),))


def train_on(tmp_path, start, documents, **sections):
    config = {"output_dir": tmp_path / "run", "data": {"train": documents}, "model": {"start_from": start}}
    return gp.train(config | {"training": RATES} | sections)


def splits_for(start, documents):
    config = config_from({"data": {"train": documents}, "model": {"start_from": start}})
    return with_earlier_run(config, read_splits(config.data, Findings()), Findings())


def old_f1(run):
    return gp.evaluate(run.recognizer, toy_documents(40, seed=1), labels=OLD_LABELS).f1


@pytest.mark.parametrize(("sections", "kept"), [({}, True), ({"retention": None}, False)], ids=["default", "off"])
def test_data_with_only_a_new_label_erases_no_old_one(tmp_path, run, sections, kept):
    texts = [document.text for document in toy_documents(100, seed=4)]
    dates = [marked(text, "today", "DATE") if "today" in text else gp.Document(text, ()) for text in texts]
    trained = train_on(tmp_path, run, dates, **sections)
    assert gp.evaluate(trained.recognizer, dates, labels=["DATE"]).recall == 1
    assert old_f1(trained) == 1 if kept else old_f1(trained) < 0.5


def test_one_correction_is_learned_and_old_and_new_are_scored_before_and_after(tmp_path, run, encoder):
    corrected = write_jsonl(tmp_path / "new.jsonl", [marked("Oslo left .", "Oslo", "PER")])
    changes = {"model": {"start_from": str(run), "encoder": str(encoder)}, "data": {"train": str(corrected)}}
    result = gpner("train", "--config", toy_config(tmp_path, None, changes | {"training": RATES}))
    assert "old dev: F1 100.00 before, 100.00 after" in result.out
    assert "new training text: F1 0.00 before, 100.00 after (1 entities)" in result.out
    assert "dev F1" not in result.out + result.err
    stored = [json.loads((folder / "model/gpner.json").read_text()) for folder in (run, tmp_path / "run")]
    assert all(stored[0][key] == stored[1][key] for key in ("threshold", "calibration"))


def test_another_encoder_beside_start_from_is_refused(tmp_path, run):
    config = toy_config(tmp_path, None, {"model": {"start_from": str(run), "encoder": "another"}})
    gpner("train", "--config", config).refused("model.encoder", "start_from")


def test_the_text_of_every_earlier_run_is_replayed_but_none_that_is_corrected_or_scored(tmp_path, run, model_copy):
    def replayed(start, documents):
        splits = splits_for(start, documents)
        return None if splits.replay_missing else {document.text for document in splits.replay}

    first, dev = ({each.text for each in toy_documents(*own)} for own in ((120, 0), (40, 1)))
    corrected = marked(min(first - dev), ".", "PER")
    assert replayed(run, [corrected]) == first - dev - {corrected.text}
    second = train_on(tmp_path, run, [marked("Oslo left .", "Oslo", "PER")], training={"max_steps": 1})
    assert replayed(second.folder, [corrected]) == first - dev - {corrected.text} | {"Oslo left ."}
    assert replayed(model_copy, [corrected]) is None


def test_a_second_top_up_replays_all_corrections_of_the_first_and_scores_none_of_them(tmp_path, run):
    corrections = [marked(f"Oslo left {number} .", "Oslo", "PER") for number in range(40)]
    assert read_splits(config_from({"data": {"train": corrections}}).data, Findings()).has_dev
    first = train_on(tmp_path, run, corrections, training={"max_steps": 1})
    splits = splits_for(first.folder, [marked("Lima left .", "Lima", "PER")])
    assert {each.text for each in corrections} <= {each.text for each in splits.replay}
    assert {each.text for each in splits.earlier_dev} == {each.text for each in toy_documents(40, seed=1)}


def test_the_dev_of_a_top_up_stays_annotated_only_for_its_own_labels(tmp_path, run):
    dates = [marked(f"Kai left today {number} .", "today", "DATE") for number in range(8)]
    data = {"train": dates[:4], "dev": dates[4:]}
    first = train_on(tmp_path, run, None, data=data, training={"max_steps": 1})
    splits = splits_for(first.folder, [marked("Lima left .", "Lima", "PER")])
    assert [each.labels for each in splits.earlier_dev] == [{"DATE"}] * 4


def test_a_second_top_up_knows_that_the_first_models_text_is_missing(tmp_path, model_copy):
    first = train_on(tmp_path, model_copy, [marked("Oslo left .", "Oslo", "PER")], training={"max_steps": 1})
    splits = splits_for(first.folder, [marked("Lima left .", "Lima", "PER")])
    assert splits.replay_missing and [each.text for each in splits.replay] == ["Oslo left ."]


def test_an_earlier_file_is_at_hand_when_it_has_grown_but_not_when_it_was_replaced(tmp_path, encoder):
    earlier = train(tmp_path, encoder, {"training.max_steps": 1})
    new = [marked("Oslo left .", "Oslo", "PER")]
    grown = splits_for(earlier, write_jsonl(tmp_path / "train.jsonl", [*toy_documents(120), *new]))
    assert not grown.replay_missing and not grown.replay
    assert splits_for(earlier, write_jsonl(tmp_path / "train.jsonl", new)).replay_missing


def test_a_model_without_its_run_is_held_to_its_own_predictions(tmp_path, model_copy):
    new = [marked("we met Kai today .", "today", "DATE"), marked("Ann left Lima today .", "today", "DATE")]
    held, free = (
        old_f1(train_on(tmp_path / name, model_copy, new, retention=retention))
        for name, retention in (("held", {}), ("free", None))
    )
    assert held > 0.95 > free


def test_overlap_with_gold_is_that_of_a_plain_search():
    gold = torch.rand(3, 2, 9, 4, generator=torch.Generator().manual_seed(0)) < 0.03
    gold &= torch.arange(9)[:, None] + torch.arange(4) < 9
    expected = torch.zeros(3, 1, 9, 4, dtype=torch.bool)
    for row, _, first, width in gold.nonzero().tolist():
        for start in range(9):
            for own in range(4):
                expected[row, 0, start, own] |= start <= first + width and first <= start + own
    assert gold.any() and torch.equal(_overlapping(gold), expected)
