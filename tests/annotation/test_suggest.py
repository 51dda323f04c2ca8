import shutil

import pytest

from globalpointer_ner import Recognizer, read_documents, write_documents
from globalpointer_ner.annotation import suggest
from globalpointer_ner.io.formats.registry import WRITERS

from support.corpus import ROOT, toy_documents, write_jsonl
from support.running import gpner, toy_config

NEW = ["Voss Mira of Town .", "Berg left Said at New .", "Bank Kai Lima works ."]
PLAIN = "all is well . all is well ."


@pytest.fixture
def pool(tmp_path):
    path = tmp_path / "pool.txt"
    path.write_text("\n".join([PLAIN, "", *NEW, NEW[0], " "]) + "\n")
    return path


def texts(result):
    return [record["text"] for record in result.records()]


def test_doubtful_texts_come_first_once_each_and_as_predictions(run, pool):
    result = gpner("suggest", "--model", run, pool, "--count", 9)
    predicted = {record["id"]: record for record in gpner("predict", "--model", run, pool).records()}

    assert sorted(texts(result)[:3]) == sorted(NEW)
    assert texts(result)[3:] == [PLAIN]
    assert "only 4 different texts" in result.err
    assert any(record["entities"] for record in result.records())
    for record in result.records():
        expected = predicted[record["id"]]
        assert record == expected | {"entities": [pytest.approx(each, abs=1e-3) for each in expected["entities"]]}
    assert texts(gpner("suggest", "--model", run, pool, "--count", 2)) == texts(result)[:2]


def test_the_runs_own_texts_are_left_out_however_they_are_spaced(run, tmp_path):
    known = [each.text.replace(" .", ".").upper() for each in (*toy_documents(120), *toy_documents(40, seed=1))]
    (tmp_path / "pool.txt").write_text("\n".join([*known, NEW[0]]))

    result = gpner("suggest", "--model", run / "model", tmp_path / "pool.txt")

    assert texts(result) == [NEW[0]]
    assert "160 are labelled already" in result.err


def test_a_runs_relative_paths_are_found_from_another_folder_and_its_data_is_protected(tmp_path, encoder, monkeypatch):
    project = tmp_path / "project"
    changes = {"output_dir": "runs/a", "data.train": "train.jsonl", "training.max_steps": 1}
    config = toy_config(project, encoder, changes)
    monkeypatch.chdir(project)
    assert gpner("train", "--config", config).status == 0
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pool.txt").write_text("\n".join([toy_documents(1)[0].text, NEW[0]]))
    command = ("suggest", "--model", "project/runs/a", "pool.txt")

    assert texts(gpner(*command)) == [NEW[0]]
    gpner(*command, "--output", "project/train.jsonl").refused("is also an input")
    (project / "train.jsonl").unlink()
    lost = gpner(*command)
    assert "train.jsonl" in lost.err
    assert texts(lost) == [NEW[0]]


def test_labelled_texts_may_be_named(model_copy, pool, tmp_path):
    export = write_jsonl(tmp_path / "export.jsonl", [{"text": NEW[0], "entities": []}, {"text": NEW[1]}])
    (tmp_path / "sent.txt").write_text(NEW[2])

    named = gpner("suggest", "--model", model_copy, pool, "--labelled", export, "--labelled", tmp_path / "sent.txt")

    assert texts(named) == [NEW[1], PLAIN]


def test_a_model_outside_its_run_knows_its_training_texts_unless_it_is_too_old(model_copy, pool, tmp_path):
    (tmp_path / "pool.txt").write_text("\n".join([*(each.text for each in toy_documents(120)), NEW[0]]))
    result = gpner("suggest", "--model", model_copy, pool)

    assert texts(result) == [NEW[0]] and "--labelled" not in result.err
    assert "--labelled" in gpner("suggest", "--model", ROOT / "tests/stored/v3/model", pool).err


@pytest.mark.parametrize("order", [1, -1])
def test_a_pools_labelled_records_are_left_out_unless_all_have_labels(run, tmp_path, order):
    done = [{"text": text, "entities": []} for text in NEW]
    mixed = write_jsonl(tmp_path / "mixed.jsonl", [*done, {"text": PLAIN}][::order])
    tagged = gpner("suggest", "--model", run, write_jsonl(tmp_path / "tagged.jsonl", done))

    assert texts(gpner("suggest", "--model", run, mixed)) == [PLAIN]
    assert sorted(texts(tagged)) == sorted(NEW)
    assert "Every record of the pool has labels" in tagged.err


@pytest.mark.parametrize("form", WRITERS)
def test_it_writes_every_format(run, pool, tmp_path, form):
    assert gpner("suggest", "--model", run, pool, "--count", 3, "--to", form, "--output", tmp_path / "out").status == 0

    write_documents(suggest(run, pool, 3), tmp_path / "expected", form)
    options = {"tags_field": "predictions"} if form == "labelstudio" else {}
    written, expected = (read_documents(tmp_path / name, format=form, **options) for name in ("out", "expected"))
    assert [(each.text, each.spans) for each in written] == [(each.text, each.spans) for each in expected]
    assert sorted(each.text for each in written) == sorted(NEW)


def test_python_takes_a_recogniser_and_documents(model):
    chosen = suggest(Recognizer.load(model), [{"text": text} for text in (PLAIN, *NEW)], 3, labelled=[{"text": NEW[0]}])

    assert sorted(each.text for each in chosen) == sorted([PLAIN, *NEW[1:]])


def test_bad_input_is_refused(run, pool, tmp_path):
    (tmp_path / "blank.txt").write_text("\n \n")
    kept = shutil.copy(pool, tmp_path / "kept.txt")

    gpner("suggest", "--model", run, tmp_path / "blank.txt").refused("blank.txt", "has no text")
    gpner("suggest", "--model", run, pool, tmp_path / "nowhere.txt").refused("nowhere.txt")
    gpner("suggest", "--model", run, pool, "--count", 0).refused("--count")
    gpner("suggest", "--model", run, pool, "--to", "xml").refused("xml")
    gpner("suggest", "--model", run, pool, "--output", pool).refused("is also an input")
    gpner("suggest", "--model", run, pool, "--labelled", kept, "--output", kept).refused("is also an input")


def test_texts_with_only_weak_labels_are_still_worth_labelling(tmp_path, encoder):
    weak = write_jsonl(tmp_path / "weak.jsonl", toy_documents(20, language="de"))
    config = toy_config(tmp_path, encoder, {"data.train": {"path": str(weak), "weak": True}, "training.max_steps": 1})
    assert gpner("train", "--config", config).status == 0

    assert len(suggest(tmp_path / "run", [{"text": each.text} for each in read_documents(weak)], 5)) == 5
