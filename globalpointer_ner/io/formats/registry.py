"""Every format that is read or written. A new one is a file beside this one, and a row here."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from globalpointer_ner.documents import Document
from globalpointer_ner.io.files import File
from globalpointer_ner.io.format_limits import (
    EXTRA,
    HALF_PAIRS,
    IDS,
    LANGUAGES,
    OWN_LABEL,
    SCORES,
    SPACES,
    TABS,
    UNLABELLED,
)
from globalpointer_ner.io.formats import (
    argilla,
    brat,
    columns,
    conll_u,
    conll_writer,
    doccano,
    hub,
    json_values,
    label_studio,
    line_tags,
    prodigy,
    pubtator,
    spacy_docs,
    span_records,
    span_table,
    text,
    token_records,
    webanno,
)
from globalpointer_ner.io.reading import Raw, Reading


class Writer(NamedTuple):
    """`write` takes an open file, or a folder's path. An output with this `suffix` needs no `--to`."""

    write: Callable[[Iterable[Document], Any], None]
    cannot_hold: tuple[str, ...] = ()
    suffix: str | None = None
    to_folder: bool = False


class FileFormat(NamedTuple):
    """`names` are values of the `format` option, its own first. Formats may share a name or a suffix."""

    names: tuple[str, ...]
    suffixes: tuple[str, ...]
    fits: Callable[[File, Reading], bool]
    read: Callable[[File, Reading], Iterable[Document | Raw]]
    writer: Writer | None = None
    holds_records: bool = False


class RecordFormat(NamedTuple):
    """A tool's records, in any file that holds records. `read` gives None for one that is left out or held."""

    names: tuple[str, ...]
    fits: Callable[[Any, Reading], bool]
    read: Callable[[Any, str, Reading], Document | None]
    writer: Writer | None = None


_JSON = (".json", ".jsonl", ".jsonlines", ".ndjson")
_CONLL = (".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bmes")
_PLAIN = (EXTRA, UNLABELLED, HALF_PAIRS)

# The first row that fits is taken, so the particular comes before the general.
FORMATS: tuple[FileFormat | RecordFormat, ...] = (
    FileFormat(("tags",), (), line_tags.fits, line_tags.read),
    FileFormat(("parquet", "datasets"), (".parquet", ".arrow"), hub.fits, hub.read, holds_records=True),
    FileFormat(("docbin", "spacy"), (".spacy",), spacy_docs.fits, spacy_docs.read),
    FileFormat(("brat",), (".ann",), brat.fits, brat.read,
               Writer(brat.write, (SCORES, IDS, LANGUAGES, *_PLAIN, SPACES), to_folder=True)),
    FileFormat(("jsonl", "json"), _JSON, json_values.fits, json_values.read,
               Writer(span_records.write, suffix=".jsonl"), holds_records=True),
    FileFormat(("webanno", "tsv"), (".tsv",), webanno.fits, webanno.read),
    FileFormat(("pubtator",), (".pubtator",), pubtator.fits, pubtator.read),
    FileFormat(("conllu", "conll", "tsv"), (*_CONLL, ".tsv"), conll_u.fits, conll_u.read),
    FileFormat(("conll", "csv", "tsv"), (*_CONLL, ".csv", ".tsv"), columns.fits, columns.read,
               Writer(conll_writer.write_conll, (SCORES, *_PLAIN, TABS), ".conll")),
    FileFormat(("csv", "tsv"), (".csv", ".tsv"), span_table.fits, span_table.read,
               Writer(span_table.write, _PLAIN, ".csv"), holds_records=True),
    FileFormat(("text",), (".md", ".html", ".htm"), text.fits, text.read),

    RecordFormat(("labelstudio",), label_studio.fits, label_studio.read, Writer(label_studio.write)),
    RecordFormat(("argilla",), argilla.fits, argilla.read),
    RecordFormat(("tokens", "genia", "gliner"), token_records.fits, token_records.read),
    RecordFormat(("doccano",), doccano.fits, doccano.read, Writer(doccano.write, (SCORES, OWN_LABEL))),
    RecordFormat(("prodigy",), prodigy.fits, prodigy.read),
    RecordFormat(("spacy", "cluener", "cmeee"), span_records.fits, span_records.read),
)  # fmt: skip

NAMES = tuple(dict.fromkeys(name for row in FORMATS for name in row.names))
