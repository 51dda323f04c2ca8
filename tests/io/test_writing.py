import csv
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from globalpointer_ner.documents import Document, Entity, Span, outer_first
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.writing import CANNOT_HOLD, write_documents

from support.corpus import read, toy_documents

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


@pytest.mark.parametrize("form", CANNOT_HOLD)
@given(st.lists(documents(), min_size=1, max_size=4))
def test_writing_then_reading_gives_the_same_documents(tmp_path, form, written):
    found = read(write(written, form, tmp_path), offsets="utf16" if form == "doccano" else "exclusive")
    assert [(each.text, each.entities) for each in found] == [(each.text, each.entities) for each in written]


@pytest.mark.parametrize("form", CANNOT_HOLD)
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


@pytest.mark.parametrize("form", CANNOT_HOLD)
def test_whatever_a_format_loses_is_reported(tmp_path, form):
    cases = [
        Document("Ann", (Entity(0, 3, "PER", "Ann", 0.5),), "a"),
        Document("Ann", (), "a", "en"),
        Document("Ann", (), "a", extra={"source": "mail"}),
        Document("Ann", (), "a", extra={"label": "spam"}),
        Document("Ann", None, "a"),
        Document("Ann \ud83c", (), "a"),
        Document("Ann", (Span(0, 3, "first name"),), "a"),
        Document("Ann", (Span(0, 3, "a\tb"),), "a"),
        Document("Ann", (Span(0, 3, "a|B-c"),), "a"),
    ]
    for document in cases:
        findings = Findings()
        assert (read(write([document], form, tmp_path, findings)) != [document]) == bool(findings), document
