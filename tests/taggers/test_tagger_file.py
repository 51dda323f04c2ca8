import os

import pytest

from globalpointer_ner import Entity, GpnerError, Recognizer, Tagger, load_tagger
from globalpointer_ner.taggers.combining import TaggerList, members
from globalpointer_ner.taggers.words import WordTagger

from support.taggers import tagger_file

TEXT = "Mira Voss left Oslo ."


def found(tagger, text=TEXT, **options):
    return [(entity.text, entity.label) for entity in tagger.predict([text], **options)[0]]


def test_a_model_loads_as_a_recognizer_which_is_a_tagger(run):
    tagger = load_tagger(run)
    assert isinstance(tagger, Recognizer)
    assert isinstance(tagger, Tagger)


def test_a_file_with_one_model_gives_that_models_results(tmp_path, model):
    tagger = load_tagger(tagger_file(tmp_path, f"- gpner: {os.path.relpath(model, tmp_path)}"))
    recognizer = Recognizer.load(model)
    for threshold in (None, 0.001, {"PER": 0.99999}):
        assert tagger.predict([TEXT, ""], threshold=threshold) == recognizer.predict([TEXT, ""], threshold=threshold)
    assert tagger.thresholds == recognizer.thresholds


def test_the_earlier_tagger_wins_an_overlap_and_members_keep_both(tmp_path, model):
    tagger = load_tagger(tagger_file(tmp_path, f"- patterns: {{Surname: 'V\\w+'}}\n- gpner: {model}"))
    assert found(tagger) == [("Voss", "Surname"), ("Oslo", "LOC")]
    assert ("Mira Voss", "PER") in found(members(tagger)[1])


def test_thresholds_and_kept_labels_go_by_the_new_names(tmp_path, model):
    entry = f"- gpner: {model}\n  rename_labels: {{PER: person}}\n  keep_labels: [person]\n  threshold: 0.9999999999"
    tagger = load_tagger(tagger_file(tmp_path, entry))
    assert tagger.thresholds == {"person": 0.9999999999}
    assert found(tagger) == []
    assert found(tagger, threshold={"person": 0.5}) == [("Mira Voss", "person")]
    with pytest.raises(GpnerError, match="threshold for `PER`"):
        tagger.predict([], threshold={"PER": 0.5})


def test_a_word_file_is_read_beside_the_tagger_file_as_windows_saves_it(tmp_path):
    (tmp_path / "cities.txt").write_bytes("\ufeffOslo \r\n\r\nNew  Town\r\n".encode())
    tagger = load_tagger(tagger_file(tmp_path, "- words: {City: cities.txt, 7: [no, 1999]}\n  ignore_case: true"))
    expected = [("OSLO", "City"), ("new town", "City"), ("no", "7"), ("1999", "7")]
    assert found(tagger, "OSLO, new town, no 1999") == expected


def test_a_word_file_may_be_one_column_of_a_spreadsheet(tmp_path):
    (tmp_path / "names.CSV").write_text('"Voss, Mira",\nKai Berg;;\n,\n')
    tagger = load_tagger(tagger_file(tmp_path, "- words: {PER: names.CSV}"))
    assert found(tagger, "Voss, Mira met Kai Berg") == [("Voss, Mira", "PER"), ("Kai Berg", "PER")]


@pytest.mark.parametrize("row", ["Kai Berg,7", "Kai Berg;7", '"Berg, Kai";7'])
def test_a_word_file_with_several_columns_is_refused_with_its_line(tmp_path, row):
    (tmp_path / "names.csv").write_text(f"Mira Voss\n{row}\n")
    with pytest.raises(GpnerError, match=r"names\.csv:2: has several columns"):
        load_tagger(tagger_file(tmp_path, "- words: {PER: names.csv}"))


def test_the_fingerprint_follows_the_word_file(tmp_path):
    fingerprints = []
    for words in ("Oslo", "Oslo", "Lima"):
        (tmp_path / "cities.txt").write_text(words)
        fingerprints.append(load_tagger(tagger_file(tmp_path, "- words: {City: cities.txt}")).fingerprint)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


def test_a_text_that_one_tagger_fails_on_stays_unlabelled():
    class FailsOnQuestions(Tagger):
        labels = ("X",)
        fingerprint = ""

        def tag(self, documents, *, threshold=None):
            return (None if "?" in document.text else [] for document in documents)

    tagger = TaggerList([WordTagger({"City": ["Oslo"]}), FailsOnQuestions()])
    assert tagger.predict(["Oslo?", "Oslo"]) == [None, [Entity(0, 4, "City", "Oslo", 1.0)]]


@pytest.mark.parametrize(
    ("entries", "line", "words"),
    [
        ("- patterns:\n    A: a\n    B: '(b'", 4, "not a valid regular expression"),
        ("- patterns:\n    A:\n    - a\n    - '[b'", 5, "not a valid regular expression"),
        ('- patterns: {A: "\\bOslo"}', 2, "single quotes"),
        ("- words: {A: [a]}\n- word: {A: [a]}", 3, "Did you mean `words`"),
        ("- words: {A: [a]}\n  ignorecase: true", 3, "Did you mean `ignore_case`"),
        ("- words: {A: [a]}\n  patterns: {A: a}", 2, "both"),
        ("- words: {A: Oslo}", 2, "there is no file"),
        ("- words: {A: [1.10]}", 2, "quotes"),
        ("- words: {A: [a]}\n  rename_labels: {B: C}", 2, "no label `B`"),
        ("- gpner: ./missing", 2, "no such model folder"),
        ("- words", 2, "a kind with its settings"),
        ("", 1, "no list of `taggers`"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, entries, line, words):
    path = tagger_file(tmp_path, entries)
    with pytest.raises(GpnerError) as caught:
        load_tagger(path)
    assert str(caught.value).startswith(f"{path}:{line}: ")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [("Oslo".encode("utf-16"), "not UTF-8"), (b"\n \n", "no words"), (b"Oslo\tLOC\n", "several columns")],
)
def test_a_word_file_that_would_match_nothing_is_refused(tmp_path, content, words):
    (tmp_path / "cities.txt").write_bytes(content)
    with pytest.raises(GpnerError, match=words):
        load_tagger(tagger_file(tmp_path, "- words: {City: cities.txt}"))
