import csv
import gzip
import json
import random
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import globalpointer_ner
from globalpointer_ner.documents import Document, Entity, Span, outer_first
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.formats.registry import WRITERS
from globalpointer_ner.io.writing import write_documents

from support.corpus import mentions, read, toy_documents

PIECES = [
    "Ann",
    "Köln",
    "北京",
    "مرحبا",
    "🎉",
    "e\u0301",
    "=1+1",
    "#",
    '"',
    ",",
    ";",
    "|",
    "'",
    "-DOCSTART-",
    "O",
    "B-X",
    "7",
]
GAPS = [" ", " ", "", "\n", "\r\n", "\t", "\u2028", "\u3000", "\u200b"]


@st.composite
def documents(draw):
    text, edges = draw(st.sampled_from(["", " ", "\ufeff"])), []
    for piece, gap in draw(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(GAPS)), max_size=6)):
        edges.append((len(text), len(text) + len(piece)))
        text += piece + gap
    labels = st.sampled_from(["PER", "creative-work", "地名", "=X", "NP", "O"])
    chosen = (
        draw(st.lists(st.tuples(st.sampled_from(edges), st.sampled_from(edges), labels), max_size=4)) if edges else []
    )
    spans = {Span(min(one) if one < other else min(other), max(*one, *other), label) for one, other, label in chosen}
    return Document(text, tuple(outer_first(spans)))


def write(documents, form, folder, findings=None):
    shutil.rmtree(folder / "out", ignore_errors=True)
    write_documents(documents, form, folder / "out", Findings() if findings is None else findings)
    return folder / "out"


@pytest.mark.parametrize("form", WRITERS)
@given(st.lists(documents(), min_size=1, max_size=4))
def test_writing_then_reading_gives_the_same_documents(tmp_path, form, written):
    found = read(
        write(written, form, tmp_path),
        offsets="utf16" if form == "doccano" else "exclusive",
        tags_field="predictions" if form == "labelstudio" else None,
    )
    assert [(each.text, each.entities) for each in found] == [(each.text, each.entities) for each in written]


@pytest.mark.parametrize("form", WRITERS)
@given(
    st.floats(0, 1),
    st.integers(0, 12),
    st.binary(max_size=4) | st.sampled_from([b"\n", b'"', b"[", b"\t", b"-1", b"null"]),
)
def test_a_damaged_file_raises_only_our_error(tmp_path, form, place, length, inserted):
    path = write(toy_documents(4), form, tmp_path)
    file = path / "000001.ann" if form == "brat" else path
    content = file.read_bytes()
    start = int(place * len(content))
    file.write_bytes(content[:start] + inserted + content[start + length :])
    try:
        found = read(path)
    except DataError as error:
        assert str(path) in error.location
    else:
        assert all(0 <= span.start < span.end <= len(each.text) for each in found for span in each.spans)


def test_no_csv_cell_is_a_formula(tmp_path):
    written = [Document(text, (Span(1, 2, "=L"),), id="+i", language="@l") for text in ("=-1", "+=1", "\t@x", " =1")]
    with write(written, "csv", tmp_path).open(newline="", encoding="utf-8-sig") as stream:
        cells = [cell for row in csv.reader(stream) for cell in row]
    assert "'=-1" in cells and not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert read(tmp_path / "out") == written


# For each part of a document, the words with which a writer may name its loss.
LOSSES = {
    "text": ["surrogate"],
    "spans": ["label, which", "unlabelled", "pre-annotations"],
    "scores": ["scores", "pre-annotations"],
    "id": ["ids", "an id"],
    "language": ["languages"],
    "group": ["article", "a group"],
    "extra": ["record's other fields", "clashes", "only some"],
    "entity_fields": ["entity's other fields"],
    "coverage": ["partly labelled"],
}
EXTRAS = [{"from": "mail"}, {"label": "spam"}, {"text": "other"}, {"doc_id": 4}, {"n": None}, {"spans": [[0, 1, "X"]]}]


def random_document(generator):
    def sometimes(*values, default=None):
        return generator.choice(values) if generator.random() < 0.15 else default

    words = generator.choices(
        [*PIECES, "U.S.", "https://a.example/b.txt", "s3://a/b", "##ma", "[CLS]"], k=generator.randrange(5)
    )
    text, edges = "", []
    for word in words:
        edges.append((len(text), len(text) + len(word)))
        text += word + sometimes(*GAPS[3:], default=" ")
    text = sometimes(text + "\ud83c", text.rstrip(), default=text)
    spans = {}
    for _ in range(generator.randrange(4) if edges else 0):
        first, last = sorted(generator.choices(edges, k=2))
        span = Span(first[0], last[1], sometimes("first name", "a|b", "O", "NP", "=X", default="PER"))
        spans[span.key] = sometimes(Entity(*span.key, text[span.start : span.end], generator.random()), default=span)
    extra = sometimes(*EXTRAS, {"tokens": words}, default={})
    entities = None if sometimes(True) and "spans" not in extra else tuple(outer_first(spans.values()))
    return Document(
        text,
        entities,
        id=sometimes("a", 7, "007", "a\nb"),
        language=sometimes("en"),
        group=sometimes("article 1", default="4" if "doc_id" in extra else None),
        extra=extra if "spans" not in extra or entities else {},
        labels=sometimes(frozenset({"PER", "LOC"})),
        complete=sometimes(False, default=True),
        entity_fields={key: {"id": "T1", "kb_id": "Q1"} for key in spans if entities and sometimes(True)},
    )


def parts(document):
    return {
        "text": document.text,
        "spans": document.entities and [span.key for span in document.entities],
        "scores": sorted(span.score for span in document.spans if isinstance(span, Entity)),
        "id": document.id,
        "language": document.language,
        "group": document.group,
        "extra": {name: value for name, value in document.extra.items() if name != "Comments"},
        "entity_fields": document.entity_fields,
        "coverage": (document.labels, document.complete),
    }


@pytest.mark.parametrize("form", WRITERS)
def test_a_document_comes_back_equal_or_the_writer_names_what_it_lost(tmp_path, form):
    generator = random.Random(0)
    for _ in range(300):
        written = [random_document(generator) for _ in range(generator.randint(1, 3))]
        findings = Findings()
        found = read(write(written, form, tmp_path, findings))
        said = " ".join(finding.message for finding in findings)
        assert len(found) == len(written), written
        for before, after in zip(map(parts, written), map(parts, found), strict=True):
            # brat names its files, which a reader takes for ids.
            changed = [
                part
                for part in before
                if before[part] != after[part] and (form, part, before[part]) != ("brat", "id", None)
            ]
            assert not [part for part in changed if not any(words in said for words in LOSSES[part])], (before, after)


@pytest.mark.parametrize("form", WRITERS)
def test_a_plain_document_loses_nothing(tmp_path, form):
    findings = Findings()
    write([Document("Ann left", (Span(0, 3, "PER"),))], form, tmp_path, findings)
    assert len(findings) == (form == "labelstudio")


def test_jsonl_keeps_the_ids_that_relations_point_to(tmp_path):
    entities = [
        {"id": 5, "start_offset": 0, "end_offset": 3, "label": "PER"},
        {"id": 6, "start_offset": 8, "end_offset": 13, "label": "LOC"},
    ]
    (tmp_path / "in").write_text(
        json.dumps({"text": "Ann left Oslo", "entities": entities, "relations": [{"from_id": 5, "to_id": 6}]})
    )
    record = json.loads(write(read(tmp_path / "in"), "jsonl", tmp_path).read_text())
    assert [(each["id"], each["start"]) for each in record["entities"]] == [(5, 0), (6, 9)] and record["relations"]


@pytest.mark.parametrize(
    "content",
    ["U.S.\tB-LOC\nwon't\tO\n1,5\tO\n", json.dumps({"tokens": ["U.S.", "won't", "1,5"], "tags": ["B-LOC", "O", "O"]})],
)
def test_conll_keeps_the_given_words(tmp_path, content):
    (tmp_path / "in").write_text(content)
    (gold,) = read(tmp_path / "in")
    predicted = replace(gold, entities=(Entity(0, 3, "LOC", "U.S", 0.9),))
    for document in (gold, predicted):
        findings = Findings()
        assert write([document], "conll", tmp_path, findings).read_text().split("\n")[1:4] == [
            "U.S.\tB-LOC",
            "won't\tO",
            "1,5\tO",
        ]
        assert any("whole word" in each.message for each in findings) == (document is predicted)


def test_doccano_gets_the_same_keys_on_every_row_and_a_word_on_overlaps(tmp_path):
    written = [
        Document("🎉 Ann", (Span(2, 5, "PER"),), 1),
        Document("Bank Oslo", (Span(0, 9, "ORG"), Span(5, 9, "LOC")), extra={"n": 2}),
    ]
    findings = Findings()
    first, second = map(json.loads, write(written, "doccano", tmp_path, findings).read_text().splitlines())
    assert list(first) == list(second) and None not in (*first.values(), *second.values())
    assert any("allows overlapping" in each.message for each in findings)


@pytest.mark.parametrize(("name", "start"), [("a.jsonl.gz", b'{"text"'), ("a.conll.gz", b"# text = ")])
def test_an_output_named_gz_is_compressed(tmp_path, name, start):
    globalpointer_ner.write_documents([Document("Ann", (Span(0, 3, "PER"),))], tmp_path / name)
    assert gzip.decompress((tmp_path / name).read_bytes()).startswith(start)
    assert list(map(mentions, read(tmp_path / name))) == [[("Ann", "PER")]]
