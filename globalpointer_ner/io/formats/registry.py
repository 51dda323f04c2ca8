"""Every format that is read or written. A new one is a file beside this one, and a row here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from globalpointer_ner.documents import Document
from globalpointer_ner.io import format_limits as limits
from globalpointer_ner.io.files import File
from globalpointer_ner.io.formats import (
    argilla,
    azure,
    brat,
    columns,
    conll_u,
    conll_writer,
    doccano,
    hub,
    inline,
    json_values,
    jsonl_writer,
    label_studio,
    line_tags,
    prodigy,
    pubtator,
    rasa,
    spacy_docs,
    span_records,
    span_table,
    text,
    token_records,
    webanno,
    xml_files,
)
from globalpointer_ner.io.reading import RawRecord, Reading


@dataclass(frozen=True)
class FileFormat:
    """A kind of file. `names` are values of the `format` option, its own first. Others may share them."""

    names: tuple[str, ...]
    suffixes: tuple[str, ...]
    fits: Callable[[File, Reading], bool]
    read: Callable[[File, Reading], Iterable[Document | RawRecord]]
    holds_records: bool = False


@dataclass(frozen=True)
class RecordFormat:
    """A tool's records, in any file that holds records. `read` gives None for one that is left out or held."""

    names: tuple[str, ...]
    fits: Callable[[Any, Reading], bool]
    read: Callable[[Any, str, Reading], Document | None]


@dataclass(frozen=True)
class Writer:
    """A format that is written. `write` takes an open file, or a folder's path. Its `suffixes` stand for `--to`."""

    write: Callable[[Iterable[Document], Any], None]
    cannot_hold: tuple[limits.Limit, ...]
    suffixes: tuple[str, ...] = ()
    to_folder: bool = False


_JSON = (".json", ".jsonl", ".jsonlines", ".ndjson")
_CONLL = (".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bmes")

# In both tables the first row that fits is taken, so the particular comes before the general.
FILE_FORMATS = (
    FileFormat(("tags",), (), line_tags.fits, line_tags.read),
    FileFormat(("parquet", "datasets", "arrow"), hub.SUFFIXES, hub.fits, hub.read, holds_records=True),
    FileFormat(("docbin", "spacy"), (".spacy",), spacy_docs.fits, spacy_docs.read),
    FileFormat(("brat",), (".ann",), brat.fits, brat.read),
    FileFormat(("azure",), (".json",), azure.fits, azure.read),
    FileFormat(("jsonl", "json"), _JSON, json_values.fits, json_values.read, holds_records=True),
    FileFormat(("xmi",), (".xmi",), xml_files.fits_xmi, xml_files.read_xmi),
    FileFormat(("i2b2",), (), xml_files.fits_standoff, xml_files.read_standoff),
    FileFormat(("rasa",), (".md",), rasa.fits, rasa.read),
    FileFormat(("webanno", "tsv"), (".tsv",), webanno.fits, webanno.read),
    FileFormat(("pubtator",), (".pubtator",), pubtator.fits, pubtator.read),
    FileFormat(("conllu", "conll", "tsv"), (*_CONLL, ".tsv"), conll_u.fits, conll_u.read),
    FileFormat(("conll", "csv", "tsv"), (*_CONLL, ".csv", ".tsv"), columns.fits, columns.read),
    FileFormat(("csv", "tsv"), (".csv", ".tsv"), span_table.fits, span_table.read, holds_records=True),
    FileFormat(("inline",), (), inline.fits, inline.read),
    FileFormat(("text",), (".md", ".html", ".htm"), text.fits, text.read),
)
RECORD_FORMATS = (
    RecordFormat(("labelstudio",), label_studio.fits, label_studio.read),
    RecordFormat(("argilla",), argilla.fits, argilla.read),
    RecordFormat(("doccano",), doccano.fits, doccano.read),
    RecordFormat(("tokens", "genia", "gliner"), token_records.fits, token_records.read),
    RecordFormat(("prodigy",), prodigy.fits, prodigy.read),
    RecordFormat(("spacy", "cluener", "cmeee"), span_records.fits, span_records.read),
)
NAMES = tuple(
    dict.fromkeys(
        [name for each in FILE_FORMATS for name in each.names]
        + [name for each in RECORD_FORMATS for name in each.names]
    )
)

_NOT_JSON = (limits.OTHER_FIELDS, limits.ENTITY_FIELDS, limits.COVERAGE, limits.SURROGATES)
WRITERS = {
    "jsonl": Writer(jsonl_writer.write, (limits.CLASHING_FIELDS,), _JSON),
    "conll": Writer(
        conll_writer.write,
        (
            *_NOT_JSON,
            limits.SCORES,
            limits.NUMERIC_IDS,
            limits.ODD_NAMES,
            limits.SEPARATORS_IN_LABELS,
            limits.PARTS_OF_WORDS,
        ),
        (".conll", ".iob", ".iob2", ".bio"),
    ),
    "csv": Writer(span_table.write, (*_NOT_JSON, limits.NUMERIC_IDS, limits.GROUPS, limits.UNLABELLED), (".csv",)),
    "brat": Writer(
        brat.write,
        (
            *_NOT_JSON,
            limits.SCORES,
            limits.IDS,
            limits.LANGUAGES,
            limits.GROUPS,
            limits.UNLABELLED,
            limits.SPACES_IN_LABELS,
        ),
        to_folder=True,
    ),
    "doccano": Writer(
        doccano.write,
        (
            limits.SCORES,
            limits.ENTITY_FIELDS,
            limits.CLASHING_FIELDS,
            limits.DOCCANO_FIELDS,
            limits.SOME_UNLABELLED,
            limits.SOME_FIELDS,
            limits.OVERLAPS,
        ),
    ),
    "labelstudio": Writer(label_studio.write, (limits.PRE_ANNOTATIONS, limits.ENTITY_FIELDS, limits.CLASHING_FIELDS)),
}
