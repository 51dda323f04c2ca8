"""Speeds are given here, not measured, so that no test depends on the clock."""

from types import SimpleNamespace

import pytest
import torch

from globalpointer_ner.config.loading import config_from
from globalpointer_ner.corpus.splits import Splits, read_splits
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.clock import Stopwatch
from globalpointer_ner.training.earlier_run import with_earlier_run
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.planning import costs, encoder_choice
from globalpointer_ner.training.planning.encoder_choice import choose_preset
from globalpointer_ner.training.planning.few_labels import choose_head, prior_threshold
from globalpointer_ner.training.planning.length import plan_batch_tokens
from globalpointer_ner.training.planning.methods import plan_methods
from globalpointer_ner.training.planning.planner import make_plan
from globalpointer_ner.training.planning.presets import PRESETS, Preset, choose_encoder

from support.corpus import toy_documents
from support.running import events, gpner, toy_config, train, weights

ENGLISH = "This is the end of it , and that was all that they had to say for the day ."


def data(train, other=()):
    return Splits(train, [], [], {each.language: [each] for each in other}, [], {}, False, {})


def plan(monkeypatch, count=1000, text=ENGLISH, rate=1.5e11, **sections):
    """The choices that are made before anything is downloaded."""
    monkeypatch.setattr(costs, "multiply_rate", lambda *_: rate)
    config, splits = config_from({"data": {"train": "unused"}, **sections}), data([Document(text)] * count)
    preset = choose_preset(config, splits)
    methods = plan_methods(config, splits, Findings())
    return SimpleNamespace(preset=preset, methods=methods, batch=plan_batch_tokens(config, splits, preset))


def size_rank(chosen):
    return PRESETS["English"].index(chosen.preset)


def toy_plan(monkeypatch, encoder, data=None, **sections):
    monkeypatch.setattr(encoder_choice, "choose_encoder", lambda *_: Preset(str(encoder), None, 16, 1, 1))
    config = config_from({"data": {"train": toy_documents(60), "language": "en", **(data or {})}, **sections})
    return make_plan(config, read_splits(config.data, Findings()), Stopwatch())


@pytest.mark.parametrize(
    ("text", "kind"),
    [(ENGLISH, "English"), ("我在北京上班", "Chinese"), ("Das Ende naht", "other"), ("東京に行きます", "other")],
)
def test_the_encoder_suits_the_script(monkeypatch, text, kind):
    assert plan(monkeypatch, text=text).preset in PRESETS[kind]


@pytest.mark.parametrize("text", ["አበበ ወደ አዲስ አበባ ሄደ", "ភ្នំពេញ", "ວຽງຈັນ", "ଭୁବନେଶ୍ୱର", "කොළඹ නගරය"])
@pytest.mark.parametrize("language", [None, "xx"])
def test_a_script_that_multilingual_bert_cannot_read_gets_xlmr_however_short_the_time(text, language):
    def hurried(documents):
        return choose_encoder(documents, gpu=False, fits=lambda _: False)[:2]

    rare, german = Document(text, language=language), Document("Das Ende naht", language=language)
    assert hurried([rare]) == hurried([rare, german]) == ("FacebookAI/xlm-roberta-base", 2)
    assert "distilbert" in hurried([rare, *[german] * 200])[0]


def test_less_data_more_time_or_a_faster_machine_gets_a_larger_encoder(monkeypatch):
    usual = {"count": 10_000, "training": {"minutes": 3}}
    middle = size_rank(plan(monkeypatch, **usual))
    for easier in ({"count": 200}, {"training": {"minutes": 60}}, {"rate": 2e12}):
        assert size_rank(plan(monkeypatch, **usual | easier)) > middle
    assert size_rank(plan(monkeypatch, **usual, vat={})) < middle


def test_text_in_a_language_without_labels_gets_a_deeper_encoder_with_fixed_embeddings(monkeypatch, encoder):
    monkeypatch.setattr(costs, "multiply_rate", lambda *_: 1.5e11)
    labelled = [Document("Das Ende naht , und zwar bald .", language="de")] * 30_000
    config = config_from({"data": {"train": "a"}})
    same = choose_preset(config, data(labelled, labelled[:1]))
    other = choose_preset(config, data(labelled, [Document("Het einde", language="nl")]))
    assert PRESETS["other"].index(same) < PRESETS["other"].index(other)
    for language, frozen in (("en", False), ("nl", True)):
        raw = {"unlabeled": {language: [Document("Het einde")]}}
        assert toy_plan(monkeypatch, encoder, raw).training.freeze_embeddings == frozen


def test_small_data_gets_r_drop_only_if_the_config_names_it(monkeypatch):
    assert "rdrop" not in plan(monkeypatch, 100).methods
    assert "rdrop" in plan(monkeypatch, 100, rdrop={}).methods


def test_what_the_config_names_is_kept(monkeypatch):
    hurried = plan(monkeypatch, model={"layers": 4}, training={"minutes": 0.1})
    assert (hurried.preset.name, hurried.preset.layers, hurried.batch) == ("intfloat/e5-small-v2", 4, 256)
    assert plan(monkeypatch, training={"minutes": 0.1, "batch_tokens": 512}).batch == 512


def test_a_gpu_gets_the_largest_encoder_and_larger_batches_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    chosen = plan(monkeypatch, 20_000, training={"minutes": 1})
    assert (size_rank(chosen), chosen.batch) == (len(PRESETS["English"]) - 1, 2048)
    assert size_rank(plan(monkeypatch, 20_000, training={"minutes": 1, "device": "cpu"})) < size_rank(chosen)


def test_a_plan_leaves_nothing_open_and_reads_back_equal(monkeypatch, encoder):
    sides = {name: toy_documents(5, 2, name) for name in ("en", "de")}
    made = toy_plan(monkeypatch, encoder, {"parallel": [sides]}, translation_consistency={}, training={"device": "cpu"})
    assert '"auto"' not in made.model_dump_json()
    assert Plan.model_validate_json(made.model_dump_json()).model_dump() == made.model_dump()


@pytest.mark.parametrize(("entities", "margin", "patience"), [(29, 1.0, None), (100, 0.04, 5)])
def test_dev_chooses_a_model_only_as_far_as_its_entities_allow(monkeypatch, encoder, entities, margin, patience):
    dev = [Document(f"Ann left at {number}", (Span(0, 3, "PER"),)) for number in range(entities)]
    training = toy_plan(monkeypatch, encoder, {"dev": dev}, training={"epochs": 3}).training
    assert (training.dev_margin, training.patience) == (margin, patience)


def test_a_timed_run_with_a_learned_weight_is_repeated_and_resumed(tmp_path, encoder, monkeypatch, fake_time):
    monkeypatch.setattr(encoder_choice, "choose_encoder", lambda *_: Preset(str(encoder), None, 16, 1, 1))
    monkeypatch.setattr(costs, "multiply_rate", lambda *_: 1e12)
    timed = {"training.max_steps": None, "training.minutes": 1, "rdrop.weight": "learned"}
    run = train(tmp_path, "auto", timed)
    expected = weights(run)
    assert any("rdrop_divergence" in event for event in events(run))
    again = gpner("train", "--config", run / "resolved.yaml", "--set", f"output_dir={tmp_path}/again")
    assert again.status == 0 and weights(tmp_path / "again") == expected
    (run / "summary.json").unlink()
    assert weights(train(tmp_path, "auto", timed, "--resume")) == expected


def test_a_tokenizer_that_needs_sentencepiece_names_the_package(tmp_path, monkeypatch):
    (folder := tmp_path / "encoder").mkdir()
    (folder / "config.json").write_text('{"model_type": "xlm-roberta"}')
    (folder / "sentencepiece.bpe.model").write_bytes(b"\n\x0e\n\x05<unk>\x15\0\0\0\0\x18\x02")

    def without_sentencepiece(*_, **__):
        raise ValueError("You need to have sentencepiece or tiktoken installed to convert a slow tokenizer")

    monkeypatch.setattr("transformers.AutoTokenizer.from_pretrained", without_sentencepiece)
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [])
    gpner("train", "--config", toy_config(tmp_path, folder)).refused("pip install sentencepiece protobuf")


@pytest.mark.parametrize(
    ("labels", "examples", "head", "threshold"),
    [(13, 50, "efficient", -1.5), (4, 50, "globalpointer", -1.5), (10, 1000, "globalpointer", 0.0)],
)
def test_few_examples_get_a_lower_threshold_and_with_many_labels_the_efficient_head(labels, examples, head, threshold):
    documents = [Document("Ann", (Span(0, 3, str(label)),)) for label in range(labels)] * examples
    assert (choose_head(documents), prior_threshold(documents)) == (head, threshold)


def test_a_top_up_gets_lower_rates_and_enough_steps_unless_it_has_all_the_earlier_data(run):
    def planned(documents):
        config = config_from({"data": {"train": documents, "dev": toy_documents(9, 1)}, "model": {"start_from": run}})
        splits = with_earlier_run(config, read_splits(config.data, Findings()), Findings())
        return make_plan(config, splits, Stopwatch()).training

    few, everything = planned(toy_documents(3)), planned(toy_documents(120))
    assert (few.learning_rate, few.head_learning_rate) == (
        everything.learning_rate / 4,
        everything.head_learning_rate / 4,
    )
    assert (few.max_steps, everything.max_steps) == (100, None)


@pytest.mark.parametrize(
    ("language", "count", "training", "recase"),
    [("de", 40, {}, 0.5), ("de", 40, {"recase": 0.2}, 0.2), ("de", 10_000, {}, 0.2), ("en", 40, {}, 0.2)],
)
def test_little_text_outside_english_is_recased_more(encoder, language, count, training, recase):
    config = config_from({"data": {"train": "unused"}, "model": {"encoder": str(encoder)}, "training": training})
    documents = [Document("Ann left for Oslo .", (Span(0, 3, "PER"),), language=language)] * count
    assert make_plan(config, data(documents), Stopwatch()).training.recase == recase
