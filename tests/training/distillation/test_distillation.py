import json
import random
import signal
from itertools import islice

import pytest
import tokenizers
import torch
from torch.distributions import Bernoulli, kl_divergence

import globalpointer_ner as gp
from globalpointer_ner import Document, Recognizer, Span
from globalpointer_ner.config.schema import Training
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import RunError
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting
from globalpointer_ner.training.batching import Part, Step
from globalpointer_ner.training.distillation import teacher, vocabulary
from globalpointer_ner.training.distillation.augmentation import ScoredAugmentation
from globalpointer_ner.training.distillation.examples import encode_scored
from globalpointer_ner.training.distillation.mention_swapping import swapped
from globalpointer_ner.training.distillation.sampling import sample
from globalpointer_ner.training.distillation.score_cache import SCORES_FILE
from globalpointer_ner.training.distillation.scores import TeacherScores, TeacherSpan
from globalpointer_ner.training.distillation.student import DistillationPlan
from globalpointer_ner.training.distillation.teacher import TeacherSpeed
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


def scored(text, *spans):
    return TeacherScores(text, [TeacherSpan(*span) for span in spans], frozenset({"LOC", "ORG", "PER"}), "en")


def teacher_takes(monkeypatch, seconds_a_token):
    monkeypatch.setattr(TeacherSpeed, "measure", lambda *_: TeacherSpeed(seconds_a_token, exportable=False))


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_land_on_the_same_characters_whatever_the_tokenizer_and_window(family):
    text = " ".join(["Kai works at Bank of Oslo ."] * 12)
    mentions = ((13, "ORG"), (21, "LOC"))
    spans = [(28 * n + start, 28 * n + 25, label, n + start) for n in range(12) for start, label in mentions]
    unknown, off_the_grid = (0, 3, "OTHER", 9.0), (1, 3, "LOC", 9.0)
    tokenizer = Tokenizer(make_tokenizer(family), Splitting(), True)
    settings = ModelSettings(labels=["LOC", "ORG"], max_length=64, max_span=20)
    (examples,) = encode_scored([scored(text, *spans, unknown, off_the_grid)], tokenizer, settings)
    ids = [tokenizer.encode([name])[0].ids.tolist() for name in ("Oslo", "Bank of Oslo")]
    found = set()
    for example in examples:
        assert not len(example.gold)
        for (label, first, last), logit in zip(example.teacher_spans, example.teacher_logits, strict=True):
            assert example.ids[first : last + 1].tolist() == ids[label]
            found.add((settings.labels[label], logit))
    assert len(examples) > 1 and found == {span[2:] for span in spans}


def test_augmented_text_keeps_each_logit_on_its_own_mention_nested_ones_too():
    texts = [
        scored("Ann left Bank of Oslo", (0, 3, "PER", 5.0), (9, 21, "ORG", 4.0), (17, 21, "LOC", 3.0)),
        scored("Velmo asks Kai today", (0, 5, "ORG", 2.0), (11, 14, "PER", 6.0), (15, 20, "LOC", -3.0)),
    ]
    right = {(each.text[s.start : s.end].lower(), s.label, s.logit) for each in texts for s in each.spans}
    splitting = Splitting(breaks=True)
    tokenizer = Tokenizer(make_tokenizer("wordpiece"), splitting, True)
    settings = ModelSettings(labels=["LOC", "ORG", "PER"], splitting=splitting)
    row = [windows[0] for windows in encode_scored(texts, tokenizer, settings)]
    varied = ScoredAugmentation(tokenizer, settings, recase=0.3).vary([row] * 100, random.Random(0))
    for example in varied:
        text, spans = example.scores.text.lower(), example.scores.spans
        assert {(text[span.start : span.end], span.label, span.logit) for span in spans} == right
        assert len(example.teacher_spans) == len(right)
    made = [example.scores.text for example in varied]
    assert all(any(part in text for text in made) for part in ("Oslo Velmo", "Oslo\nVelmo", "ann left", "TODAY"))


def test_the_term_is_the_two_way_kl_at_the_teachers_spans_and_pushes_the_rest_down(tmp_path, encoder, model):
    state = toy_state(tmp_path, encoder, {"distillation.teacher": str(model)})
    dataset, objective = state.dataset, state.objective
    text = scored("Ann left Oslo .", (0, 3, "PER", 4.0), (9, 13, "LOC", -1.0))
    part = Part("unlabelled", next(encode_scored([text], dataset.tokenizer, dataset.settings)), [])
    passes = Passes(objective.model, objective.embeddings, dataset, part, Step.of([part]))
    term = Distillation(state.methods["distillation"].settings, dataset).term(passes, 1.0)

    scores, rest = passes.scores[0][0], passes.batch.candidates[0].repeat(3, 1, 1)
    places = torch.tensor([2, 0]), torch.tensor([1, 3]), torch.tensor([0, 0])
    rest[places] = False
    p, q = Bernoulli(logits=torch.tensor([4.0, -1.0])), Bernoulli(logits=scores[places])
    expected = (kl_divergence(p, q) + kl_divergence(q, p)).sum() + (scores.exp() * rest).sum((1, 2)).log1p().sum()
    torch.testing.assert_close(term, expected / 3)


@pytest.mark.parametrize("prefix", ["", "bilstm:"])
def test_a_student_learns_from_raw_text_what_its_own_labels_never_show(tmp_path, encoder, model, prefix):
    few = [each for each in toy_documents(40) if "Bank" in each.text][:1] + toy_documents(1, seed=3)
    raw = [each.text.replace(" .", " today .") for each in toy_documents(150, seed=7)]
    changes = {
        "data.train": str(write_jsonl(tmp_path / "few", few)),
        "training.max_steps": 60,
        "training.eval_steps": "end",
    }
    changes |= {"data.unlabeled": {"en": str(write_jsonl(tmp_path / "raw", ({"text": text} for text in raw)))}}
    changes["distillation"] = {"teacher": str(model)}
    run = gp.train(toy_config(tmp_path, f"{prefix}{encoder}", changes))
    assert run.summary["dev"]["f1"] > 0.9 and run.summary["dev"]["inner"]["recall"] > 0.5


def test_distill_stops_and_resumes_exactly_and_no_text_is_scored_twice(
    tmp_path, encoder, run, teacher_saw, fake_time, monkeypatch
):
    teacher_takes(monkeypatch, 1e-4)
    held = toy_documents(40, seed=1)[0].text
    (tmp_path / "a.txt").write_text(f"we met Kai in Ghent\n{held.replace(' .', '.')}\n")
    (tmp_path / "b.txt").write_text("Lena left\n\nLena left\n")
    command = "distill", "--model", run, "--text", tmp_path / "a.txt", tmp_path / "b.txt", "--minutes", 1
    command += "--set", f"model.encoder=bilstm:{encoder}"
    whole = gpner(*command, "--output", tmp_path / "whole")
    assert whole.status == 0 and all(
        word in whole.out for word in ("teacher", "100.00", "student", "words a second", "MB")
    )
    assert "little raw text" in whole.err and "1 raw texts are left out" in whole.err
    assert {"we met Kai in Ghent", "Lena left"} < set(teacher_saw) and held.replace(" .", ".") not in teacher_saw
    assert len(set(teacher_saw)) == len(teacher_saw) and "distillation_loss" in events(tmp_path / "whole")[0]
    gpner(*command, "--output", tmp_path / "whole").refused("--resume", "--overwrite")

    step = TrainingState.step

    def interrupted(state, number):
        if number == 7:  # After the clock has set the run's length.
            signal.raise_signal(signal.SIGINT)
        return step(state, number)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrainingState, "step", interrupted)
        assert gpner(*command, "--output", tmp_path / "stopped").status == 130
    teacher_saw.clear()
    resumed = gpner(*command, "--output", tmp_path / "stopped", "--resume")
    assert resumed.status == 0 and not teacher_saw and weights(tmp_path / "stopped") == weights(tmp_path / "whole")


def test_stored_scores_survive_a_kill_in_mid_line_and_a_users_file_is_never_replaced(tmp_path, model, teacher_saw):
    documents, training = [Document("Ann left Oslo ."), Document("Kai left")], gp.Config(data={"train": "x"}).training
    expected, path = teacher.scored_by(str(model), documents, tmp_path, training), tmp_path / SCORES_FILE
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


def test_labelled_data_that_would_cost_the_student_a_label_is_refused(tmp_path, run):
    people = write_jsonl(tmp_path / "people.jsonl", [Document("we met Ann", (Span(7, 10, "PER"),))])
    with pytest.raises(gp.GpnerError, match="LOC, ORG"):
        gp.distill(run, ["Lena left"], tmp_path / "out", settings={"data.train": str(people), "data.dev": str(people)})


def test_a_sample_of_a_stream_fits_its_allowance_and_does_not_depend_on_order():
    texts = [f"text number {n}" for n in range(2000)]
    chosen, backwards = (sample(map(Document, each), {"text number 7"}, 500) for each in (texts * 2, texts[::-1]))
    assert chosen == backwards and len({each.text for each in chosen}) == len(chosen) == 100


def planned(monkeypatch, raw, *, language="en", rate=1e11, minutes=15, model=None):
    """The settings for a teacher that takes a millisecond a token, and `raw` texts of 5 tokens."""
    teacher_takes(monkeypatch, 1e-3)
    monkeypatch.setattr(costs, "multiply_rate", lambda *_: rate)
    training = {"minutes": minutes, "device": "cpu"}
    config = gp.Config(data={"train": "x"}, model=model or {}, training=training, distillation={"teacher": "y"})
    words = {"en": "the end", "de": "Das Ende", "zh": "北京"}[language]
    plan = DistillationPlan(config, Splits([Document(words, language=language)] * 100, [], [], {}, [], {}, False, {}))
    return plan.settings(plan.choose_text(Document(f"{words} {n}") for n in range(raw)))


def test_the_student_is_a_bilstm_given_enough_text_or_no_time_for_a_transformer(monkeypatch):
    e5 = "intfloat/e5-small-v2"
    assert planned(monkeypatch, 31_000)["model.encoder"] == f"bilstm:{e5}"
    little = planned(monkeypatch, 2_000)
    assert (little["model.encoder"], little["model.layers"]) == (e5, 3)
    hurried = planned(monkeypatch, 2_000, language="de", rate=1e10, minutes=1)
    assert hurried["model.encoder"] == "bilstm:distilbert/distilbert-base-multilingual-cased"
    named = planned(monkeypatch, 100, model={"encoder": "mine"})
    assert not {"model.encoder", "model.head_size"} & named.keys()


def test_no_text_is_scored_that_the_teacher_or_the_student_has_no_time_for(monkeypatch):
    # The teacher gets 27 of the 60 seconds, and scoring and learning together 58.2.
    assert len(planned(monkeypatch, 9000, rate=1e15, minutes=1)["data.unlabeled"]["en"]) == 5400
    learning = 2 * 6 * (12 * 768**2 * 2 + costs.TOKEN_OVERHEAD) / (costs.EFFICIENCY * 1e11)
    named = planned(monkeypatch, 9000, language="de", minutes=1, model={"encoder": "mine"})
    assert len(named["data.unlabeled"]["de"]) == int(58.2 / (1e-3 + learning) / 5)


def test_an_export_is_counted_on_only_where_it_saves_more_than_it_costs():
    speed = TeacherSpeed(1e-3, exportable=True)
    assert [speed.seconds(tokens) for tokens in (10_000, 200_000)] == pytest.approx([10, 130])
    for budget in (60, 900):
        assert speed.seconds(speed.tokens_within(budget)) == pytest.approx(0.45 * budget, abs=0.01)


def test_much_text_is_scored_by_an_int8_export_and_by_torch_if_that_fails(tmp_path, model, monkeypatch):
    documents = [Document(each.text) for each in toy_documents(20)]

    def entities(name):
        (tmp_path / name).mkdir()
        found = teacher.scored_by(str(model), documents, tmp_path / name, Training(device="cpu"))
        return {(n, span.key): span.logit for n, each in enumerate(found) for span in each.spans if span.logit > 1}

    def refuse(*_, **__):
        raise RunError("it differs")

    on_torch = entities("little")
    monkeypatch.setattr(teacher, "EXPORT_TOKENS", 10)
    in_int8 = entities("much")
    assert in_int8 != on_torch and in_int8 == pytest.approx(on_torch, abs=0.5)
    monkeypatch.setattr(teacher, "export_model", refuse)
    assert entities("refused") == on_torch


def test_an_exported_teacher_scores_on_the_cpu_for_a_student_on_a_gpu(exported, tmp_path):
    (found,) = teacher.scored_by(str(exported), [Document("we met Ann today .")], tmp_path, Training(device="cuda"))
    assert [span.key for span in found.spans if span.logit > 0] == [(7, 10, "PER")]


def test_swapped_texts_keep_the_frame_and_take_mentions_of_the_same_label():
    documents = [
        Document("Ann left Bank of Oslo", (Span(0, 3, "PER"), Span(9, 21, "ORG"), Span(17, 21, "LOC"))),
        Document("ask Kai", (Span(4, 7, "PER"),)),
    ]
    made = {each.text for each in islice(swapped(documents, random.Random(0)), 50)}
    assert made == {"Ann left Bank of Oslo", "Kai left Bank of Oslo", "ask Ann", "ask Kai"}


def test_a_trimmed_vocabulary_predicts_the_same_and_still_spells_other_alphabets(model_copy, monkeypatch):
    monkeypatch.setattr(vocabulary, "MIN_SAVING", 0)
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
