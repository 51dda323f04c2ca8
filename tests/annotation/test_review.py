import json
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

from globalpointer_ner import Document, Span, read_documents
from globalpointer_ner.annotation import review
from globalpointer_ner.api import folds
from globalpointer_ner.errors import Interrupted

from support.corpus import ROOT, toy_documents, write_jsonl
from support.running import gpner, toy_config

# Each is in a text of its own: what is wrong, the text, its labels as written, and the span that is right.
MISTAKES = [
    ("missing", "Lena left Lima today .", [Span(10, 14, "LOC")], Span(0, 4, "PER")),
    ("wrong label", "Kai left Cairo today .", [Span(0, 3, "PER"), Span(9, 14, "PER")], Span(9, 14, "LOC")),
    ("wrong boundary", "we met Mira Voss .", [Span(7, 11, "PER")], Span(7, 16, "PER")),
    ("spurious", "all is well today .", [Span(7, 11, "LOC")], None),
]
QUICK = ("--folds", 2, "--set", "training.max_steps=4")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory, encoder):
    """A project with four mistakes on lines 1 to 4 and no dev data, and its finished review."""
    folder = tmp_path_factory.mktemp("project")
    changes = {"training.max_steps": 120, "data.dev": [], "data.rename_labels": {"ORG": "BANK"}}
    config = toy_config(folder, encoder, changes)
    wrong = [Document(text, tuple(spans)) for _, text, spans, _ in MISTAKES]
    write_jsonl(folder / "train.jsonl", wrong + toy_documents(200))
    (folder / "run").mkdir()
    (folder / "run" / "notes.txt").write_text("mine")
    before = files(folder)
    return config, gpner("review", "--config", config, "--folds", 2), before


def again(reviewed, *flags):
    return gpner("review", "--config", reviewed[0], "--folds", 2, *flags)


def test_each_kind_of_mistake_is_the_first_of_its_kind_with_its_line_and_its_mend(reviewed):
    rows = reviewed[1].records()

    for line, (kind, text, _, right) in enumerate(MISTAKES, 1):
        row = next(row for row in rows if row["kind"] == kind)
        assert (row["text"], row["location"].rpartition("/")[2]) == (text, f"train.jsonl:{line}")
        mend = right and {"start": right.start, "end": right.end, "label": right.label}
        assert row["suggested"] == (mend and mend | {"text": text[right.start : right.end]})
        assert (row["gold"] is None) == (kind == "missing")
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)


def test_no_file_of_the_users_changes_and_no_model_is_left(reviewed):
    config, _, before = reviewed
    after = files(config.parent)

    assert {path: after[path] for path in before} == before
    new = {str(path.relative_to(config.parent / "run-review")) for path in after.keys() - before}
    assert new - {".lock"} == {"review.json", "fold-1.json", "fold-2.json"}


def test_a_finished_review_answers_again_without_training(reviewed, monkeypatch):
    monkeypatch.delattr(folds.run, "train")

    assert again(reviewed, "--count", 3).records() == reviewed[1].records()[:3]


@pytest.mark.parametrize("form", ["labelstudio", "doccano"])
def test_the_doubted_texts_and_the_rest_are_together_the_data_as_written(reviewed, tmp_path, form):
    fix, rest = tmp_path / "fix.json", tmp_path / "rest.jsonl"
    assert again(reviewed, "--count", 6, "--to", form, "--output", fix, "--rest", rest).status == 0

    def content(path, **options):
        return sorted((each.text, each.spans) for each in read_documents(path, **options))

    doubted = content(fix, tags_field="predictions" if form == "labelstudio" else None)
    assert sorted(doubted + content(rest)) == content(reviewed[0].parent / "train.jsonl")
    advice = {each.text: each.extra["review"] for each in read_documents(fix)}
    assert advice.keys() == {row["text"] for row in reviewed[1].records()[:6]}
    assert advice["Kai left Cairo today ."] == 'wrong label: "Cairo" PER → "Cairo" LOC'


def test_the_report_and_the_rows_go_to_their_files(reviewed, tmp_path):
    result = again(reviewed, "--report", tmp_path / "review.html", "--output", tmp_path / "rows.jsonl")

    assert (result.status, result.out) == (0, "")
    assert (tmp_path / "rows.jsonl").read_text() == reviewed[1].out
    page = json.loads(re.search('id="data">(.*?)</script>', (tmp_path / "review.html").read_text())[1])
    assert [row["location"] for row in page["rows"]] == [row["location"] for row in reviewed[1].records()]
    assert "BANK" not in reviewed[1].out + str(page)  # The config's name for ORG.


def test_a_terminal_gets_a_table(reviewed, monkeypatch):
    terminal = SimpleNamespace(isatty=lambda: True)
    monkeypatch.setattr("globalpointer_ner.cli.review.sys", SimpleNamespace(stdout=terminal))

    assert "Kai left [Cairo] today" in again(reviewed).out


@pytest.mark.parametrize("flag", ["--output", "--rest", "--report"])
@pytest.mark.parametrize("name", ["train.jsonl", "config.yaml"])
def test_an_input_is_never_written_over(reviewed, flag, name):
    again(reviewed, flag, reviewed[0].parent / name).refused("is also an input")


def test_a_folder_of_the_users_is_refused(reviewed):
    again(reviewed, "--folder", reviewed[0].parent / "run").refused("not a review's", "--folder")


def test_a_stopped_review_continues_within_its_fold_and_changed_data_starts_it_again(tmp_path, encoder, monkeypatch):
    config = toy_config(tmp_path, encoder, {"training.checkpoint_steps": 1})
    whole = gpner("review", "--config", config, *QUICK, "--folder", tmp_path / "whole")

    def stop_in_the_second(on_step, done, count):
        def told(step, total, loss):
            if done and step == 3:
                raise Interrupted("stopped")

        return told

    with monkeypatch.context() as patch:
        patch.setattr(folds, "_across_folds", stop_in_the_second)
        stopped = gpner("review", "--config", config, *QUICK)
    shutil.copytree(tmp_path / "run-review", tmp_path / "half")
    resumed = gpner("review", "--config", config, *QUICK)

    assert stopped.status == 130
    assert "the same command again" in stopped.err
    assert "Fold 1 of 2 is done already" in resumed.err
    assert "Resuming from step 2" in resumed.err
    assert resumed.records() == whole.records() != []

    first, *others = map(json.loads, (tmp_path / "train.jsonl").read_text().splitlines())
    write_jsonl(tmp_path / "train.jsonl", [first | {"entities": [{"start": 0, "end": 2, "label": "LOC"}]}, *others])
    changed = gpner("review", "--config", config, *QUICK, "--folder", tmp_path / "half")

    assert changed.status == 0
    assert "have changed" in changed.err
    assert "done already" not in changed.err
    assert "Resuming" not in changed.err


class Stop(Exception):
    pass


@pytest.fixture
def first_fold(monkeypatch, tmp_path):
    """The config that a review would train its first fold with."""

    def train(config, **_):
        raise Stop(config)

    def of(settings, **options):
        with pytest.raises(Stop) as stop:
            review(settings, folder=tmp_path / "review", **options)
        return stop.value.args[0]

    monkeypatch.setattr(folds.run, "train", train)
    return of


def test_folds_start_from_an_earlier_model_only_if_it_never_saw_their_texts(first_fold, run, model_copy, encoder):
    seen = {"data": {"train": toy_documents(40)}, "rdrop": {}}
    new = {"data": {"train": toy_documents(40, language="de")}}

    afresh = first_fold(seen | {"model": {"start_from": run}})

    assert (afresh.model.start_from, afresh.model.encoder, afresh.rdrop) == (None, str(encoder), None)
    assert first_fold(new | {"model": {"start_from": run}}).model.start_from == str(run)
    assert first_fold(seen | {"model": {"start_from": model_copy}}).model.start_from is None
    assert first_fold(new | {"model": {"start_from": model_copy}}).model.start_from == str(model_copy)
    assert first_fold(new | {"model": {"start_from": ROOT / "tests/stored/v3/model"}}).model.start_from is None


def test_data_too_small_for_folds_is_refused(tmp_path, encoder):
    config, one = toy_config(tmp_path, encoder), Document("Ann left .", (Span(0, 3, "PER"),))

    write_jsonl(tmp_path / "train.jsonl", [one, one])
    gpner("review", "--config", config).refused("only one text", "train.jsonl:1")
    write_jsonl(tmp_path / "train.jsonl", [one, replace(one, text="all is well .", entities=())])
    gpner("review", "--config", config).refused("too few texts have entities")
    assert not (tmp_path / "run-review").exists()


def test_minutes_are_shared_among_the_folds_and_outrank_the_configs_length(first_fold, encoder):
    data = {"data": {"train": toy_documents(40)}}
    named = data | {"model": {"encoder": encoder}, "training": {"epochs": 50}}
    resolved = named | {"training": {"max_steps": 90, "revisions": [[10, 90]]}}

    timed = first_fold(named, minutes=20, folds=4).training

    assert (timed.minutes, timed.epochs) == (pytest.approx(5, abs=0.2), "auto")
    assert (first_fold(named).training.minutes, first_fold(named).training.epochs) == (None, 50)
    assert first_fold(resolved, minutes=5).training.max_steps is None
    assert first_fold(data).training.minutes == pytest.approx(3, abs=0.2)


def test_a_slow_fold_leaves_less_time_to_the_others():
    on_time, slow = (SimpleNamespace(seconds=seconds, predicting_seconds=6) for seconds in (120, 240))

    assert [folds._next_minutes(6, [each], 3) for each in (on_time, slow)] == [1.9, 0.9]
    assert folds._next_minutes(6, [slow, slow], 3) > 0
