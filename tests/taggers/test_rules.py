import random
import re

import pytest

from globalpointer_ner.errors import RunError
from globalpointer_ner.taggers import patterns
from globalpointer_ner.taggers.patterns import PatternTagger
from globalpointer_ner.taggers.words import WordTagger

from support.running import logs_to


def mentions(tagger, text):
    [entities] = tagger.predict([text])
    assert all(text[entity.start : entity.end] == entity.text for entity in entities)
    return [entity.text for entity in entities]


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        (["Ann"], "Anna, Ann's friend Joann, and Ann", ["Ann", "Ann"]),
        (["New York", "New York City", "York"], "New York City and New York Cityscape", ["New York City", "New York"]),
        (["New York", "York Minster"], "New York Minster", ["York Minster"]),
        (["北京", "北京大学", "IBM"], "2031年去北京大学和北京的IBM公司", ["北京大学", "北京", "IBM"]),
        (["กรุงเทพ", "ก"], "ไปกรุงเทพกัน", ["กรุงเทพ"]),
        (["New York"], "New\r\n  York, New\u00a0York, New\n\nYork", ["New\r\n  York", "New\u00a0York"]),
        (["Café", "Jose"], "Cafe\u0301 José Jose\u0301 Café", ["Cafe\u0301", "Café"]),
        (["서우", "부산"], "서울 부산에서", ["부산"]),
        (["C++", "O'Neil"], "🎉 \ud83d C++, O’Neil", ["C++", "O’Neil"]),
        (["Oslo"], "oslo OSLO", []),
        (["Oslo"], "", []),
    ],
)
def test_words_are_whole_and_the_longest_wins(words, text, expected):
    assert mentions(WordTagger({"X": words}), text) == expected


def test_offsets_survive_letters_whose_length_changes_with_case():
    tagger = WordTagger({"X": ["istanbul", "STRASSE", "οδός", "Işık"]}, ignore_case=True)
    assert mentions(tagger, "İİ ß İstanbul Straße ΟΔΌΣ IŞIK") == ["İstanbul", "Straße", "ΟΔΌΣ", "IŞIK"]


def test_a_word_under_two_labels_gets_the_first_and_is_reported(caplog):
    with logs_to(caplog):
        [[entity]] = WordTagger({"City": ["Lima"], "Bean": ["Lima"]}).predict(["Lima"])
    assert entity.label == "City"
    assert "such as City and Bean" in caplog.text
    assert "Lima" not in caplog.text


def test_words_agree_with_a_search_for_each_one():
    rng = random.Random(0)
    for _ in range(200):
        words = {" ".join(rng.choices(["a", "b", "ab"], k=rng.randint(1, 3))) for _ in range(4)}
        text = " ".join(rng.choices(["a", "b", "ab", "ba", ","], k=15))
        places = [match.span(1) for word in words for match in re.finditer(rf"\b(?=({word})\b)", text)]
        expected = []
        for start, end in sorted(places, key=lambda place: (place[0] - place[1], place[0])):
            if all(end <= first or last <= start for first, last in expected):
                expected.append((start, end))
        [found] = WordTagger({"X": words}).predict([text])
        assert [(entity.start, entity.end) for entity in found] == sorted(expected)


def test_a_match_is_never_empty_and_has_no_whitespace_at_its_ends():
    assert mentions(PatternTagger("N", r"[\d ]*"), "call 12 34 now or later") == ["12 34"]


@pytest.mark.parametrize("texts", [["a" * 60 + "!"], ["a" * 19 + "!"] * 300], ids=["one text", "many slow texts"])
def test_a_runaway_pattern_is_stopped(texts, monkeypatch):
    monkeypatch.setattr(patterns, "BASE_SECONDS", 0.1)
    with pytest.raises(RunError, match="the pattern for Code takes too long"):
        PatternTagger("Code", r"(a|aa)+$").predict(texts)
