import copy

import pytest

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.sources import read_labelled, source_files

MIRA = Document("Mira left", (Span(0, 4, "PER"),))


@pytest.mark.parametrize(
    "given",
    [
        MIRA,
        {"text": "Mira left", "entities": [{"start": 0, "end": 4, "label": "PER"}]},
        {"tokens": ["Mira", "left"], "ner_tags": ["B-PER", "O"]},
        ("Mira left", {"entities": [(0, 4, "PER")]}),
    ],
)
def test_documents_and_records_are_read_from_memory_as_often_as_asked(given):
    source = Source(documents=iter([given]))

    assert read_labelled([source, source], Findings()) == [MIRA, MIRA]
    assert read_labelled([source], Findings())[0].location == "<memory>:1"
    assert source_files(source) == []


def test_the_documents_are_neither_dumped_nor_copied():
    source = Source(documents=[MIRA])

    assert source.model_dump(exclude_defaults=True) == {"path": "<memory>"}
    assert copy.deepcopy(source).documents is source.documents


def test_a_given_document_has_its_offsets_checked():
    with pytest.raises(DataError, match="<memory>:2: PER offsets 0:9 do not fit"):
        read_labelled([Source(documents=[MIRA, Document("Mira", (Span(0, 9, "PER"),))])], Findings())


def test_a_path_object_is_a_path(tmp_path):
    assert Source.model_validate(tmp_path) == Source(path=tmp_path) == Source(path=str(tmp_path))
