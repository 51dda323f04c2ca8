"""Make a table of documents in any format: a row for each, and a column for each of their fields."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.formats.json_values import json_line
from globalpointer_ner.io.sources import read_to_tag
from globalpointer_ner.io.stream_batching import document_batches, reads_a_pipe
from globalpointer_ner.io.tables.rows import Rows

# By the kinds of value that a field holds. Any other mixture is written as text: a list or a mapping as JSON.
_TYPES = {
    frozenset({"bool"}): pa.bool_(),
    frozenset({"int"}): pa.int64(),
    frozenset({"long"}): pa.int64(),
    frozenset({"int", "long"}): pa.int64(),
    frozenset({"float"}): pa.float64(),
    frozenset({"int", "float"}): pa.float64(),
}
# A pipe cannot be read ahead to learn its fields, so the ones that are not gpner's share a column of JSON.
_PIPED = pa.schema(dict.fromkeys(("id", "language", "text", "fields"), pa.string()))


def document_rows(sources: Sequence[Source], findings: Findings) -> Rows:
    piped = any(map(reads_a_pipe, sources))
    schema, count = (_PIPED, None) if piped else _schema_and_count(sources)

    def row(document: Document) -> dict[str, Any]:
        fields = _fields(document, {"fields": document.extra or None} if piped else document.extra)
        return fields | {name: _text(fields.get(name), document, findings) for name in text_columns}

    text_columns = [field.name for field in schema if field.type == pa.string()]
    rows = (list(map(row, batch)) for batch in document_batches(sources, findings))
    return Rows(schema, "text", (pa.RecordBatch.from_pylist(batch, schema) for batch in rows), count)


def _schema_and_count(sources: Sequence[Source]) -> tuple[pa.Schema, int]:
    kinds: dict[str, set[str]] = {}
    count = 0
    for source in sources:
        for document in read_to_tag(source, Findings(), len(sources) > 1):
            count += 1
            for name, value in _fields(document, document.extra).items():
                kinds.setdefault(name, set()).update(() if value is None else [_kind(value)])
    kinds.setdefault("text", set())
    return pa.schema({name: _TYPES.get(frozenset(found), pa.string()) for name, found in kinds.items()}), count


def _fields(document: Document, others: dict[str, Any]) -> dict[str, Any]:
    own = {"id": document.id, "language": document.language, "text": document.text}
    own = {name: value for name, value in own.items() if value is not None}
    return own | {name: value for name, value in others.items() if name not in own}


def _kind(value: Any) -> str:
    """The name of a value's type. A `long` is a whole number that a float would round."""
    if type(value) is int and abs(value) > 2**53:
        return "long" if abs(value) < 2**63 else "huge"
    return type(value).__name__


def _text(value: Any, document: Document, findings: Findings) -> str | None:
    if not isinstance(value, str):
        return None if value is None else json_line(value)
    whole = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if whole != value:
        message = "a table cannot hold half of a surrogate pair, which becomes U+FFFD; jsonl holds everything"
        findings.warn("half a pair", document.location, message)
    return whole
