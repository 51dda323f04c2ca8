import pytest

from globalpointer_ner.errors import DataError

from support.corpus import mentions, read

spacy = pytest.importorskip("spacy", reason="needs the spacy extra")


def test_entities_span_groups_and_unlabelled_docs(tmp_path):
    whole, grouped, partial, bare = spacy.blank("xx").pipe(["🎉 Ann  left"] * 4)
    whole.ents = [whole.char_span(2, 5, "PER")]
    grouped.spans["sc"] = [grouped.char_span(2, 11, "EVENT"), grouped.char_span(2, 5, "PER")]
    partial.set_ents([partial.char_span(2, 5, "PER")], default="missing")
    spacy.tokens.DocBin(docs=[whole, grouped, partial, bare]).to_disk(tmp_path / "a.spacy")

    *labelled, last = read(tmp_path / "a.spacy")

    ann = ("Ann", "PER")
    expected = [([ann], True), ([("Ann  left", "EVENT"), ann], True), ([ann], False)]
    assert [(mentions(each), each.complete) for each in labelled] == expected
    assert (last.text, last.entities) == ("🎉 Ann  left", None)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "a.spacy").write_text("Ann left")
    with pytest.raises(DataError, match=r"a\.spacy: cannot be loaded"):
        read(tmp_path / "a.spacy")
