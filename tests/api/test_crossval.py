import pytest

import globalpointer_ner as gp
from globalpointer_ner.api import folds
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.errors import Findings

from support.corpus import toy_documents, write_jsonl
from support.running import gpner, toy_config

SETTINGS = {"training.max_steps": 30, "training.eval_steps": "end"}


@pytest.fixture(scope="module")
def validated(tmp_path_factory, encoder):
    """A config, the JSON of its cross-validation with a curve, and the config of each model that it trained."""
    config = toy_config(tmp_path_factory.mktemp("project"), encoder, SETTINGS)
    trained = []
    train = folds.run.train
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(folds.run, "train", lambda own, **options: trained.append(own) or train(own, **options))
        result = gpner("crossval", "--config", config, "--folds", 2, "--curve", "--json").json()
    return config, result, trained


def test_every_labelled_text_is_scored_once(validated):
    _, result, _ = validated
    documents = toy_documents(120) + toy_documents(40, seed=1)

    assert (result["documents"], result["gold"]) == (160, sum(len(each.spans) for each in documents))
    assert 0.3 < result["f1_interval"][0] < result["f1"] <= result["f1_interval"][1]


def test_no_model_learns_from_its_fold_or_is_tuned_on_it(validated):
    splits = (read_splits(config.data, Findings()) for config in validated[2][:2])
    first, second = ({each.text for each in [*own.train, *own.dev]} for own in splits)

    assert first.isdisjoint(second)
    assert first | second == {each.text for each in toy_documents(120) + toy_documents(40, seed=1)}


def test_the_curve_rises_in_size_to_the_headline_and_is_drawn(validated):
    config, result, trained = validated
    sizes = [point["documents"] for point in result["curve"]]
    given = [len(own.data.train[0].documents) for own in trained]

    assert sizes == [round(sum(given[at : at + 2]) / 2) for at in (4, 2, 0)] and sizes[0] < sizes[1] < sizes[2] == 80
    assert result["curve"][-1]["f1"] == result["f1"]
    assert result["curve"][-1]["gain"] == pytest.approx(result["f1"] - result["curve"][1]["f1"])
    assert (config.parent / "run-crossval" / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert not (config.parent / "run").exists()


def test_it_answers_again_without_training_as_a_table_and_from_python(validated, monkeypatch, tmp_path):
    config, result, _ = validated
    monkeypatch.delattr(folds.run, "train")

    files = "--plot", tmp_path / "curve.svg", "--report", tmp_path / "report.html"
    shown = gpner("crossval", "--config", config, "--folds", 2, *files).out

    assert f"F1 {100 * result['f1']:.2f} (95% interval" in shown and "training documents" in shown
    assert "<svg" in (tmp_path / "curve.svg").read_text() and (tmp_path / "report.html").exists()
    assert gp.crossval(config, folds=2).to_json() == {k: v for k, v in result.items() if k not in ("curve", "plot")}


def test_one_long_document_is_predicted_in_passages_at_its_own_offsets(tmp_path, encoder):
    text = ""
    spans = []
    for document in toy_documents(150):
        spans += [gp.Span(len(text) + each.start, len(text) + each.end, each.label) for each in document.spans]
        text += document.text + "\n"
    config = toy_config(tmp_path, encoder, SETTINGS | {"data.dev": [], "training.max_steps": 60})
    write_jsonl(tmp_path / "train.jsonl", [gp.Document(text, tuple(spans))])

    evaluation = gp.crossval(config, folds=2).evaluation

    assert evaluation.counts.gold == len(spans) and evaluation.f1 > 0.6
    assert all(text[each.start : each.end] == each.text for each in evaluation.predictions[0])


def test_weak_labels_are_learned_from_and_never_scored(tmp_path, encoder):
    gold = toy_documents(30)
    weak = {"documents": gold + toy_documents(30, language="de"), "weak": True}
    settings = {"output_dir": tmp_path / "run", "model": {"encoder": encoder}, "training": {"max_steps": 2}}
    trained = []
    train = folds.run.train
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(folds.run, "train", lambda own, **options: trained.append(own) or train(own, **options))
        result = gp.crossval(settings | {"data": {"train": [{"documents": gold}, weak]}}, folds=2)

    splits = read_splits(trained[0].data, Findings())
    assert len(result.evaluation.documents) == 30 and splits.weak.texts
    assert {each.text for each in splits.taught}.isdisjoint(each.text for each in splits.test)
    with pytest.raises(gp.GpnerError, match="needs gold labels"):
        gp.crossval(settings | {"data": {"train": weak}})


def test_changed_unlabelled_text_starts_it_again(tmp_path, encoder, monkeypatch):
    config = toy_config(tmp_path, encoder, {"self_training": {}, "data.parallel": [], "training.max_steps": 2})
    trained = []
    train = folds.run.train
    monkeypatch.setattr(folds.run, "train", lambda own, **options: trained.append(own) or train(own, **options))

    gp.crossval(config, folds=2)
    gp.crossval(config, folds=2)
    assert len(trained) == 2

    write_jsonl(tmp_path / "de.jsonl", toy_documents(40, 3, "de"))
    gp.crossval(config, folds=2)
    assert len(trained) == 4


def test_bad_requests_are_refused_before_any_training(validated, monkeypatch):
    config = validated[0]
    monkeypatch.delattr(folds.run, "train")

    gpner("crossval", "--config", config, "--folds", 1).refused("--folds")
    gpner("crossval", "--config", config, "--minutes", 0).refused("above 0")
    gpner("crossval", "--config", config, "--plot", "curve.txt").refused("curve.txt", ".png")
    gpner("crossval", "--config", config, "--report", config).refused("is also an input")
    gpner("crossval", "--config", config, "--folder", config.parent).refused("not a crossval's")
