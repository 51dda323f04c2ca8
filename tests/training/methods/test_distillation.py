import json
import random
import signal
from itertools import islice

import pytest
import tokenizers
import torch
from torch.distributions import Bernoulli, kl_divergence

import globalpointer_ner as gp
from globalpointer_ner import Document, RawSpan, Recognizer, Span
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting
from globalpointer_ner.training.batching import Part, Step
from globalpointer_ner.training.distillation import teacher, vocabulary
from globalpointer_ner.training.distillation.examples import encode_scored
from globalpointer_ner.training.distillation.mention_swapping import swapped
from globalpointer_ner.training.distillation.student import DistillationPlan, sample
from globalpointer_ner.training.methods.distillation import Distillation
from globalpointer_ner.training.passes import Passes
from globalpointer_ner.training.planning import costs
from globalpointer_ner.training.step import TrainingState

from support.corpus import toy_documents, write_jsonl
from support.encoders import FAMILIES, make_tokenizer
from support.learning import toy_state
from support.running import events, gpner, toy_config, weights


@pytest.fixture
def teacher_saw(monkeypatch):
    """Every text that a teacher is asked to score."""
    seen, raw_spans = [], Recognizer.raw_spans
    monkeypatch.setattr(
        Recognizer, "raw_spans", lambda self, texts, floor: seen.extend(texts) or raw_spans(self, texts, floor)
    )
    return seen


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_land_on_the_same_characters_whatever_the_tokenizer_and_window(family):
    text = " ".join(["Kai works at Bank of Oslo ."] * 12)
    spans = [
        RawSpan(28 * n + start, 28 * n + 25, label, "", n + start)
        for n in range(12)
        for start, label in ((13, "ORG"), (21, "LOC"))
    ]
    unknown, off_the_grid = RawSpan(0, 3, "OTHER", "", 9.0), RawSpan(1, 3, "LOC", "", 9.0)
    tokenizer = Tokenizer(make_tokenizer(family), Splitting(), True)
    settings = ModelSettings(labels=["LOC", "ORG"], max_length=64, max_span=20)
    examples = list(encode_scored([Document(text, (*spans, unknown, off_the_grid))], tokenizer, settings))
    ids = {name: tokenizer.encode([f"at {name}"])[0].ids.tolist()[1:] for name in ("Oslo", "Bank of Oslo")}
    found = set()
    for example in examples:
        for (label, first, last), score in zip(example.gold.tolist(), example.scores.tolist(), strict=True):
            assert ids[["Oslo", "Bank of Oslo"][label]][-1] == example.ids[last] and (last - first >= 2 or not label)
            found.add((settings.labels[label], score))
    assert len(examples) > 1 and found == {(span.label, span.score) for span in spans}


def test_the_term_is_the_two_way_kl_at_the_teachers_spans_and_pushes_the_rest_down(tmp_path, encoder, model):
    state = toy_state(tmp_path, encoder, {"distillation.teacher": str(model)})
    dataset, objective = state.dataset, state.objective
    document = Document("Ann left Oslo .", (RawSpan(0, 3, "PER", "", 4.0), RawSpan(9, 13, "LOC", "", -1.0)))
    part = Part("unlabelled", list(encode_scored([document], dataset.tokenizer, dataset.settings)), [])
    passes = Passes(objective.model, objective.embeddings, dataset, part, Step.of([part]))
    term = Distillation(state.methods["distillation"].settings, dataset).term(passes, 1.0)

    scores, rest = passes.scores[0][0], passes.batch.candidates[0].repeat(3, 1, 1)
    places = torch.tensor([2, 0]), torch.tensor([1, 3]), torch.tensor([0, 0])
    rest[places] = False
    p, q = Bernoulli(logits=torch.tensor([4.0, -1.0])), Bernoulli(logits=scores[places])
    expected = (kl_divergence(p, q) + kl_divergence(q, p)).sum() + (scores.exp() * rest).sum((1, 2)).log1p().sum()
    torch.testing.assert_close(term, expected / 3)


@pytest.mark.parametrize("targets", ["scores", "tags"])
def test_a_student_learns_from_raw_text_what_its_own_labels_never_show(tmp_path, encoder, model, targets):
    few = [each for each in toy_documents(40) if "Bank" in each.text][:1] + toy_documents(1, seed=3)
    raw = [each.text.replace(" .", " today .") for each in toy_documents(150, seed=7)]
    changes = {
        "data.train": str(write_jsonl(tmp_path / "few", few)),
        "training.max_steps": 60,
        "training.eval_steps": "end",
    }
    changes |= {"data.unlabeled": {"en": str(write_jsonl(tmp_path / "raw", ({"text": text} for text in raw)))}}
    changes["distillation"] = {"teacher": str(model), "targets": targets}
    run = gp.train(toy_config(tmp_path, encoder, changes))
    assert run.summary["dev"]["f1"] > 0.9 and run.summary["dev"]["inner"]["recall"] > 0.5


def test_distill_stops_and_resumes_exactly_and_no_text_is_scored_twice(
    tmp_path, encoder, run, teacher_saw, fake_time, monkeypatch
):
    monkeypatch.setattr(teacher, "seconds_a_token", lambda *_: 1e-4)
    held = toy_documents(40, seed=1)[0].text
    (tmp_path / "a.txt").write_text(f"we met Kai in Ghent\n{held.replace(' .', '.')}\n")
    (tmp_path / "b.txt").write_text("Lena left\n\nLena left\n")
    command = "distill", "--model", run, "--text", tmp_path / "a.txt", tmp_path / "b.txt", "--minutes", 1
    command += "--set", f"model.encoder={encoder}"
    whole = gpner(*command, "--output", tmp_path / "whole")
    assert whole.status == 0 and all(
        word in whole.out for word in ("teacher", "100.00", "student", "words a second", "MB")
    )
    assert "little raw text" in whole.err and "1 raw texts are left out" in whole.err
    assert {"we met Kai in Ghent", "Lena left"} < set(teacher_saw) and held.replace(" .", ".") not in teacher_saw
    assert len(set(teacher_saw)) == len(teacher_saw) and "distillation_loss" in events(tmp_path / "whole")[0]
    gpner(*command, "--output", tmp_path / "whole").refused("--resume", "--overwrite")

    step = TrainingState.step
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrainingState, "step", lambda *given: (signal.raise_signal(signal.SIGINT), step(*given))[1])
        assert gpner(*command, "--output", tmp_path / "stopped").status == 130
    teacher_saw.clear()
    resumed = gpner(*command, "--output", tmp_path / "stopped", "--resume")
    assert resumed.status == 0 and not teacher_saw and weights(tmp_path / "stopped") == weights(tmp_path / "whole")


def test_stored_scores_survive_a_kill_in_mid_line_and_a_users_file_is_never_replaced(tmp_path, model, teacher_saw):
    documents, training = [Document("Ann left Oslo ."), Document("Kai left")], gp.Config(data={"train": "x"}).training
    expected, path = teacher.scored_by(str(model), documents, tmp_path, training), tmp_path / teacher.SCORES_FILE
    path.write_bytes(path.read_bytes()[:-5])
    assert teacher.scored_by(str(model), documents, tmp_path, training) == expected
    assert teacher_saw == ["Kai left", "Ann left Oslo .", "Ann left Oslo ."]
    path.write_text("mine")
    with pytest.raises(gp.GpnerError, match="your own"):
        teacher.scored_by(str(model), documents, tmp_path, training)


def test_a_model_without_its_run_or_an_output_over_the_teacher_is_refused(tmp_path, run, model_copy, encoder):
    (tmp_path / "a.txt").write_text("Lena left\n")
    text = "--text", tmp_path / "a.txt", "--set", f"model.encoder={encoder}"
    gpner("distill", "--model", model_copy, *text, "--output", tmp_path / "out").refused("not a finished run")
    gpner("distill", "--model", run, *text, "--output", run, "--overwrite").refused("distillation.teacher")


def test_a_sample_of_a_stream_fits_its_allowance_and_does_not_depend_on_order():
    texts = [f"text number {n}" for n in range(2000)]
    chosen, backwards = (sample(map(Document, each), {"text number 7"}, 500) for each in (texts * 2, texts[::-1]))
    assert chosen == backwards and len({each.text for each in chosen}) == len(chosen) == 100


def test_no_text_is_scored_or_made_that_the_student_has_no_time_to_learn(monkeypatch):
    monkeypatch.setattr(teacher, "seconds_a_token", lambda *_: 1e-3)
    training = {"minutes": 1, "device": "cpu"}
    config = gp.Config(data={"train": "x"}, training=training, distillation={"teacher": "y"})
    splits = Splits([Document("Das Ende naht", language="de")] * 1000, [], [], {}, [], {}, False, {})

    def planned(rate):
        monkeypatch.setattr(costs, "multiply_rate", lambda *_: rate)
        tuition = DistillationPlan(config, splits)
        settings = tuition.settings(tuition.choose_text(Document(f"Satz Nummer {n}") for n in range(9000)))
        return len(settings["data.unlabeled"]["de"]), settings["distillation.swaps"]

    # A text has 5 tokens. The teacher gets 27 seconds at most, and scoring and learning together 51.
    assert planned(1e15) == (5400, "auto")
    learning = 2 * 6 * (12 * 768**2 * 2 + costs.TOKEN_OVERHEAD) / (costs.EFFICIENCY * 1e11)
    assert planned(1e11) == (int(51 / (1e-3 + learning) / 5), 0)


def test_ample_text_is_cut_for_a_larger_student(monkeypatch):
    monkeypatch.setattr(teacher, "seconds_a_token", lambda *_: 1e-4)
    monkeypatch.setattr(costs, "multiply_rate", lambda *_: 1e11)
    config = gp.Config(data={"train": "x"}, training={"minutes": 5, "device": "cpu"}, distillation={"teacher": "y"})
    splits = Splits([Document("This is the end", language="en")], [], [], {}, [], {}, False, {})
    tuition = DistillationPlan(config, splits)
    settings = tuition.settings(tuition.choose_text(Document(f"{'this is it ' * 100}{n}") for n in range(1000)))
    assert settings["model.layers"] == 3 and 330 < len(settings["data.unlabeled"]["en"]) < 1000


def test_swapped_texts_keep_the_frame_and_take_mentions_of_the_same_label():
    documents = [
        Document("Ann left Bank of Oslo", (Span(0, 3, "PER"), Span(9, 21, "ORG"), Span(17, 21, "LOC"))),
        Document("ask Kai", (Span(4, 7, "PER"),)),
    ]
    made = {each.text for each in islice(swapped(documents, random.Random(0)), 50)}
    assert made == {"Ann left Bank of Oslo", "Kai left Bank of Oslo", "ask Ann", "ask Kai"}


def test_a_trimmed_vocabulary_predicts_the_same_and_still_spells_other_alphabets(model_copy, monkeypatch):
    monkeypatch.setattr(vocabulary, "LEAST_SAVING", 0)
    stored = json.loads((model_copy / "tokenizer.json").read_text())
    pieces = stored["model"]["vocab"]
    pieces["北京"] = pieces.pop("dient")  # A piece from the middle, so that the later ones move up.
    (model_copy / "tokenizer.json").write_text(json.dumps(stored))
    (model_copy / "checksums.json").unlink()
    texts = [each.text for each in toy_documents(20)]
    before = Recognizer.load(model_copy).predict(texts)

    vocabulary.trim_vocabulary(model_copy, texts)
    trimmed = tokenizers.Tokenizer.from_file(str(model_copy / "tokenizer.json"))
    assert set(pieces) - set(trimmed.get_vocab()) == {"北京"} and trimmed.encode("北京").tokens[1:-1] == ["北", "京"]
    assert Recognizer.load(model_copy).predict(texts) == before
