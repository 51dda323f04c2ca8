"""The kinds that wrap another library's model, each against that library's own results."""

import json
import re

import pytest
import torch
from transformers import pipeline

from globalpointer_ner import GpnerError, load_tagger

from support.corpus import toy_documents
from support.encoders import FAMILIES
from support.running import gpner
from support.taggers import save_classifier, tagger_file

TEXTS = [document.text for document in toy_documents(12)]
HARD = ["", " \n", "🎉Ann🎉 \ud83d [SEP] Cafe\u0301, (Velmo Co.), 2031年去北京", "Oslo" * 200]


def mentions(entities):
    return [entity.text for entity in entities]


def test_short_texts_get_what_the_transformers_pipeline_gives(tmp_path):
    folder = save_classifier(tmp_path, ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"])
    texts = [text.removesuffix(" .") for text in TEXTS]
    results = pipeline("ner", str(folder), aggregation_strategy="first", device="cpu")(texts)
    expected = [[(each["start"], each["end"], each["entity_group"]) for each in result] for result in results]
    assert sum(map(len, expected)) > 20
    assert [[entity.key for entity in found] for found in load_tagger(folder).predict(texts)] == expected


@pytest.mark.parametrize("tags", [("B-LOC", "I-LOC"), ("B-LOC", "L-LOC"), ("I-LOC", "I-LOC"), ("LOC", "LOC")])
def test_every_entity_of_a_long_text_is_found_in_any_tag_scheme(tmp_path, tags):
    folder = save_classifier(tmp_path, ["O", *dict.fromkeys(tags)], word_tags={"new": tags[0], "town": tags[1]})
    text = "".join(f"{'we met ' * (number % 5)}New Town, " for number in range(80))
    [found] = load_tagger(folder).predict([text])
    assert [entity.key for entity in found] == [(*match.span(), "LOC") for match in re.finditer("New Town", text)]


def test_a_threshold_moves_a_token_classifier_both_ways(tmp_path):
    tagger = load_tagger(save_classifier(tmp_path, ["O", "B-LOC"], word_tags={"oslo": "B-LOC"}))
    assert mentions(tagger.predict(["in Oslo"])[0]) == ["Oslo"]
    assert mentions(tagger.predict(["in Oslo"], threshold=0.001)[0]) == ["in", "Oslo"]
    assert mentions(tagger.predict(["in Oslo"], threshold={"LOC": 0.999})[0]) == []


@pytest.mark.parametrize("family", FAMILIES)
def test_entities_are_whole_words_with_any_tokenizer(tmp_path, family):
    tagger = load_tagger(save_classifier(tmp_path, ["S-A", "S-B"], family))
    text = " Zyxwv  left\nCafe\u0301 for Qqq42 "
    assert mentions(tagger.predict([text])[0]) == text.split()
    for text, entities in zip(HARD, tagger.predict(HARD), strict=True):
        tagged = "".join(text[entity.start : entity.end] for entity in entities)
        assert re.findall(r"\w", tagged) == re.findall(r"\w", text)


def test_punctuation_is_no_entity_and_splits_none(tmp_path):
    word_tags = {"k": "B-PER", ".": "B-PER", "voss": "I-PER", "北": "B-PER"}
    tagger = load_tagger(save_classifier(tmp_path, ["O", "B-PER", "I-PER"], word_tags=word_tags))
    assert mentions(tagger.predict(["1. K. Voss, 北北"])[0]) == ["K. Voss", "北", "北"]


def test_evaluate_takes_a_token_classifier_by_itself_and_in_a_file(tmp_path):
    folder = save_classifier(tmp_path / "ner", ["O", "B-city"], word_tags={"oslo": "B-city"})
    gold = tmp_path / "gold.jsonl"
    gold.write_text(json.dumps({"text": "in Oslo", "entities": [[3, 7, "LOC"]]}))
    file = tagger_file(tmp_path, "- transformers: ner\n  rename_labels: {city: LOC}")
    result = gpner("evaluate", "--model", file, "--baseline", folder, "--data", gold, "--json").json()
    assert (result["f1"], result["baseline"]["f1"]) == (1.0, 0.0)


def test_a_bare_encoder_is_refused(encoder):
    with pytest.raises(GpnerError, match="not a token-classification model"):
        load_tagger(encoder)


def test_a_spacy_pipeline_gives_its_entities_and_spans_past_its_own_length_limit(tmp_path):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "New Town"}])
    nlp.add_pipe("span_ruler").add_patterns([{"label": "Word", "pattern": "Town"}])
    nlp.to_disk(tmp_path / "pipeline")
    tagger = load_tagger(tagger_file(tmp_path, "- spacy: pipeline\n  rename_labels: {GPE: LOC}"))
    text = "we go to New Town " * 1000 + " " * nlp.max_length + "\ud83d New Town"
    *hard, found = tagger.predict([*HARD, text])
    assert hard == [[]] * len(HARD)
    places = [match.span() for match in re.finditer("New Town", text)]
    assert [entity.key for entity in found] == [
        key for start, end in places for key in ((start, end, "LOC"), (start + 4, end, "Word"))
    ]
    assert tagger.fingerprint


def test_a_spacy_pipeline_that_is_missing_or_finds_no_entities_is_refused(tmp_path):
    pytest.importorskip("spacy").blank("en").to_disk(tmp_path / "blank")
    for name, words in (("xx_not_installed", "spacy download"), ("blank", "no entity labels")):
        with pytest.raises(GpnerError, match=words):
            load_tagger(tagger_file(tmp_path, f"- spacy: {name}"))


def test_gliner_gives_its_own_results_and_reads_a_long_text_to_its_end(tmp_path, encoder):
    gliner = pytest.importorskip("gliner")
    torch.manual_seed(0)
    config = {"model_name": str(encoder), "hidden_size": 16, "max_width": 3, "max_len": 30}
    gliner.GLiNER.from_config(config).save_pretrained(tmp_path / "tiny", safe_serialization=True)
    own = gliner.GLiNER.from_pretrained(str(tmp_path / "tiny")).inference(TEXTS, ["city", "person"], threshold=0.1)
    expected = [[(each["start"], each["end"], each["label"]) for each in result] for result in own]
    tagger = load_tagger(tagger_file(tmp_path, "- gliner: tiny\n  labels: [city, person]\n  threshold: 0.1"))
    assert all(expected)
    assert [[entity.key for entity in found] for found in tagger.predict(TEXTS)] == expected
    text = " ".join(TEXTS * 3)
    empty, found = tagger.predict(["", text])
    assert empty == []
    assert len(" ".join(mentions(found))) > 0.9 * len(text)
    assert tagger.fingerprint
