import importlib
import pickle
import shutil
import subprocess
import sys
from importlib import metadata

import pytest

from globalpointer_ner import GpnerError, Recognizer
from globalpointer_ner.errors import logger

from support.corpus import ROOT

spacy = pytest.importorskip("spacy", reason="needs the spacy extra")
# Registers the factory, also where gpner is not installed.
importlib.import_module("globalpointer_ner.integrations.spacy_component")

STORED = ROOT / "tests" / "stored" / "v1"
TEXTS = ["Mira Voss works at Bank of Oslo.", "", "  ", "we met Ann today. " * 20]


def pipeline(model=STORED / "export", **settings):
    nlp = spacy.blank("en")
    nlp.add_pipe("gpner", config={"model": str(model), **settings})
    return nlp


def keys(spans):
    return [(span.start_char, span.end_char, span.label_) for span in spans]


def named(spans):
    return [(span.text, span.label_) for span in spans]


@pytest.fixture(scope="module")
def expected():
    return Recognizer.load(STORED / "export").predict(TEXTS)


def same(docs, expected):
    return [keys(doc.spans["gpner"]) for doc in docs] == [[each.key for each in own] for own in expected]


def test_spans_hold_every_entity_and_ents_the_outer_ones(expected):
    docs = list(map(pipeline(), TEXTS))
    assert same(docs, expected) and len(expected[0]) == 3
    assert named(docs[0].ents) == [("Mira Voss", "PER"), ("Bank of Oslo", "ORG")]
    (copy,) = spacy.tokens.DocBin().from_bytes(spacy.tokens.DocBin(docs=docs[:1]).to_bytes()).get_docs(docs[0].vocab)
    assert list(copy.spans["gpner"].attrs["scores"]) == pytest.approx([each.score for each in expected[0]])


def test_pipe_gives_the_model_whole_batches(expected, monkeypatch):
    sizes, predict = [], Recognizer.predict
    monkeypatch.setattr(Recognizer, "predict", lambda *given, **k: sizes.append(len(given[1])) or predict(*given, **k))
    assert same(pipeline().pipe(TEXTS * 2, batch_size=5), expected * 2) and sizes == [5, 3]


def test_an_entity_inside_a_token_is_widened_and_reported(caplog, monkeypatch):
    monkeypatch.setattr(logger, "propagate", True)
    nlp = pipeline()
    doc = nlp(spacy.tokens.Doc(nlp.vocab, ["we", "met", "Ann today", "."]))
    assert named(doc.ents) == [("Ann today", "PER")] and doc.spans["gpner"].attrs["misaligned"] == [[7, 10, "PER"]]
    assert "1 of 1 entities miss" in caplog.text


@pytest.mark.parametrize(
    ("overwrite", "ents"),
    [(False, ["Mira Voss", "works", "Bank", "Oslo"]), (True, ["Mira Voss", "works", "Bank of Oslo"])],
)
def test_entities_of_earlier_components_stay_unless_told_otherwise(overwrite, ents):
    nlp = pipeline(overwrite_ents=overwrite)
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "RULE", "pattern": word} for word in ("works", "Bank")])
    assert [span.text for span in nlp(TEXTS[0]).ents] == ents


def test_settings_reach_the_model():
    nlp = pipeline(spans_key="sc", threshold={"PER": 1 - 1e-15})
    doc = nlp(TEXTS[0])
    assert named(doc.spans["sc"]) == [("Bank of Oslo", "ORG"), ("Oslo", "LOC")]
    assert nlp.pipe_labels == {"gpner": ["LOC", "ORG", "PER"]}
    with pytest.raises(GpnerError, match="no such model folder"):
        pipeline(STORED / "absent")("Ann")


def test_a_saved_pipeline_outlives_the_model_that_it_was_made_from(expected, tmp_path):
    model = shutil.copytree(STORED / "export", tmp_path / "model")
    (model / "notes.txt").write_text("private")
    nlp = pipeline(model)
    nlp.to_disk(tmp_path / "saved")
    as_bytes, pickled = nlp.to_bytes(), pickle.dumps(nlp)
    shutil.rmtree(model)
    moved = (tmp_path / "saved").rename(tmp_path / "moved")
    spacy.load(moved).to_disk(moved)
    for copy in (spacy.load(moved), pipeline(model).from_bytes(as_bytes), pickle.loads(pickled)):
        assert same(copy.pipe(TEXTS), expected)
    assert not list(moved.rglob("notes.txt"))


def test_saving_a_torch_model_over_an_export_leaves_no_graph_behind(expected, tmp_path):
    pipeline().to_disk(tmp_path)
    pipeline(STORED / "model").to_disk(tmp_path)
    assert not list(tmp_path.rglob("*.onnx")) and same(spacy.load(tmp_path).pipe(TEXTS), expected)


@pytest.mark.skipif(not metadata.entry_points(group="spacy_factories", name="gpner"), reason="needs gpner installed")
def test_a_program_that_never_imports_gpner_loads_a_pipeline_and_runs_it_in_two_processes(tmp_path):
    pipeline().to_disk(tmp_path / "saved")
    (tmp_path / "program.py").write_text(
        "import spacy, sys\n"
        "if __name__ == '__main__':\n"
        "    nlp = spacy.load(sys.argv[1])\n"
        "    docs = [nlp('we met Kai today.'), *nlp.pipe(['we met Ann today.'] * 4, n_process=2, batch_size=1)]\n"
        "    print(*(doc.spans['gpner'][0] for doc in docs))"
    )
    command = [sys.executable, tmp_path / "program.py", tmp_path / "saved"]
    assert subprocess.check_output(command, text=True, timeout=300) == "Kai Ann Ann Ann Ann\n"


def test_spacys_evaluation_scores_ents_and_the_span_group():
    nlp = pipeline()
    gold = nlp.make_doc(TEXTS[0])
    gold.ents = [gold.char_span(0, 9, "PER")]
    examples = [spacy.training.Example(nlp.make_doc(TEXTS[0]), gold)]

    scores = nlp.evaluate(examples)
    assert (scores["ents_p"], scores["ents_r"]) == (0.5, 1) and "spans_gpner_f" not in scores
    gold.spans["gpner"] = [*gold.ents, gold.char_span(27, 31, "LOC")]
    scores = nlp.evaluate(examples)
    assert (scores["spans_gpner_p"], scores["spans_gpner_r"]) == (pytest.approx(2 / 3), 1)
