import pytest

from globalpointer_ner.errors import DataError

from support.corpus import mentions, read

spacy = pytest.importorskip("spacy", reason="needs the spacy extra")


def saved(folder, *docs):
    spacy.tokens.DocBin(docs=docs).to_disk(folder / "a.spacy")
    return folder / "a.spacy"


def test_entities_partly_labelled_and_unlabelled_docs(tmp_path):
    whole, partial, bare = spacy.blank("xx").pipe(["🎉 Ann  left"] * 3)
    whole.ents = [whole.char_span(2, 5, "PER", kb_id="Q1")]
    partial.set_ents([partial.char_span(2, 5, "PER")], default="missing")

    *labelled, last = read(saved(tmp_path, whole, partial, bare))

    assert [(mentions(each), each.complete) for each in labelled] == [
        ([("Ann", "PER")], True),
        ([("Ann", "PER")], False),
    ]
    assert labelled[0].entity_fields == {(2, 5, "PER"): {"kb_id": "Q1"}}
    assert (last.text, last.entities) == ("🎉 Ann  left", None)


@pytest.mark.parametrize("group", ["incorrect_spans", "candidates"])
def test_a_span_group_does_not_stand_in_where_ents_is_empty(tmp_path, group):
    first, second = spacy.blank("xx").pipe(["Ann left"] * 2)
    first.ents = [first.char_span(0, 3, "PER")]
    second.set_ents([], default="outside")
    second.spans[group] = [second.char_span(4, 8, "LOC")]

    assert list(map(mentions, read(saved(tmp_path, first, second)))) == [[("Ann", "PER")], []]
    assert list(map(mentions, read(tmp_path / "a.spacy", tags_field=group))) == [[], [("left", "LOC")]]


def test_the_only_span_group_is_read_but_never_the_incorrect_one(tmp_path):
    (doc,) = spacy.blank("xx").pipe(["Ann left"])
    doc.spans["incorrect_spans"] = [doc.char_span(4, 8, "LOC")]
    assert read(saved(tmp_path, doc))[0].entities is None
    doc.spans["sc"] = [doc.char_span(0, 8, "EVENT"), doc.char_span(0, 3, "PER")]
    assert mentions(read(saved(tmp_path, doc))[0]) == [("Ann left", "EVENT"), ("Ann", "PER")]


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "a.spacy").write_text("Ann left")
    with pytest.raises(DataError, match=r"a\.spacy: cannot be loaded"):
        read(tmp_path / "a.spacy")
