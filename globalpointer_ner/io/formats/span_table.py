"""CSV with a column of text, and a row for each entity or a cell that lists them."""

import ast
import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TextIO

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.files import File
from globalpointer_ner.io.formats.records import make_document
from globalpointer_ner.io.formats.span_lists import ENDS, LABEL_FIELDS, MENTIONS, STARTS, has_labelled_places
from globalpointer_ner.io.formats.span_records import span_to_record
from globalpointer_ner.io.formats.token_records import TAG_FIELDS
from globalpointer_ner.io.offsets import Mark
from globalpointer_ner.io.places import with_entities
from globalpointer_ner.io.reading import Raw, Reading
from globalpointer_ner.io.tables import Table, as_header, read_table

COLUMNS = ("document", "id", "language", "text", "start", "end", "label", "mention", "score")
# A spreadsheet would run a cell that starts with one of these. The apostrophe that guards them is guarded too.
_RISKY = ("=", "+", "-", "@", "\t", "\r", "\n", "'")
_KNOWN = {
    name.lower(): name for name in (*COLUMNS, *STARTS, *ENDS, *LABEL_FIELDS, *MENTIONS, "entities", "spans", "tags")
}
_LIST = re.compile(r"\s*\[\s*([\[({\]\"']|\d+\s*,)")
_ROWS_TO_JUDGE_BY = 100
_MAX_PYTHON_LITERAL = 1_000_000

Row = tuple[dict[str, str], str]


def fits(file: File, reading: Reading) -> bool:
    """With no suffix to say so, it takes a header that names the entities too: a line of text may have commas."""
    header = as_header(file.start.partition("\n")[0].partition("\r")[0], reading.source.text_field)
    names = {name.strip().lower() for name in header.names} if header else set()
    if reading.source.text_field or {".csv", ".tsv"} & set(file.suffixes):
        return bool(names)
    return {"start", "end"} <= names or bool(names & {"entities", "annotation_id"})


def read(file: File, reading: Reading) -> Iterator[Document | Raw]:
    if not file.start:
        return
    table = read_table(file.lines(), reading.name, reading.source.text_field, reading.findings)
    names = [_KNOWN.get(name.strip().lower(), name) for name in table.names]
    text = names[table.text_column]
    reading.say("TSV" if table.separator == "\t" else "CSV", f"text in column `{table.names[table.text_column]}`")
    # The column of text is the record's `text`, unless another column has that name.
    field = names[table.text_column] = text if "text" in names else "text"
    if reading.source.text_field:
        reading.source = reading.source.model_copy(update={"text_field": field})
    start, end, label, mention = (
        next((name for name in usual if name in names and name != field), None)
        for usual in (STARTS, ENDS, LABEL_FIELDS, MENTIONS)
    )
    rows = _rows(table, names)
    by_entity = "entities" not in names
    if start and end and label and not reading.labels:
        first = list(islice(rows, _ROWS_TO_JUDGE_BY))
        rows, by_entity = (
            chain(first, rows),
            by_entity and all(_may_be_offset(row[end], row[field]) for row, _ in first),
        )
    if start and end and label and by_entity:
        reading.say(f"an entity a row, in `{start}`, `{end}` and `{label}`")
        for own in _groups(rows, field):
            try:
                yield _document(own, field, (start, end, label, mention), reading)
            except DataError as error:
                reading.findings.fail(error)
        return
    if start and end and reading.labels and "entities" not in names:
        message = f"has the columns `{start}` and `{end}` but none named `label`, so it is read as unlabelled"
        reading.findings.warn("no label column", reading.name, message)
    for row, location in rows:
        yield Raw(_record(row, field, reading.labels), location)


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """A row with each text, then a row for each of its entities. The mark at the start tells Excel that it is UTF-8."""
    stream.write("\ufeff")
    writer = csv.DictWriter(stream, COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for number, document in enumerate(documents, 1):
        rows: list[dict[str, Any]] = [{"id": document.id, "language": document.language, "text": document.text}]
        for span in document.spans:
            rows.append({**span_to_record(span), "text": None, "mention": document.text[span.start : span.end]})
        for row in rows:
            writer.writerow({"document": number} | {name: _guard(value) for name, value in row.items()})


def _rows(table: Table, names: list[str]) -> Iterator[Row]:
    """A column with no name is kept, by its number, where it has a value."""
    for cells, location in table.rows:
        named = enumerate(zip(names, cells, strict=True), 1)
        yield {name or f"column {number}": cell for number, (name, cell) in named if name or cell}, location


def _may_be_offset(cell: str, text: str) -> bool:
    """A transcript's `end` is a time, and its rows are all kept, even those that say the same."""
    match = re.fullmatch(r"(\d{1,9})(\.0)?", cell.strip())
    return not cell.strip() or bool(match and (not text or int(match[1]) <= len(text)))


def _record(row: dict[str, str], field: str, labels: bool) -> dict[str, Any]:
    record: dict[str, Any] = {name: _unguard(cell) for name, cell in row.items()}
    for name, cell in row.items() if labels else ():
        if name != field and _LIST.match(cell) and _is_annotation(name, value := _listed(cell)):
            record[name] = value
        elif name in ("entities", "spans") and not cell.strip():
            del record[name]
    # A table that was tagged in place keeps its cells as they were, so an apostrophe may be part of the text.
    spans = record.get("entities")
    first = spans[0] if isinstance(spans, list) and spans and isinstance(spans[0], dict) else {}
    if type(first.get("start")) is int and row[field].startswith(str(first.get("text")), first["start"]):
        record[field] = row[field]
    return record


def _is_annotation(name: str, value: Any) -> bool:
    """Any other list stays the text that it was."""
    if not isinstance(value, list):
        return False
    if name in ("entities", "spans", "tokens", "words") or has_labelled_places(value):
        return True
    return name in TAG_FIELDS and (not value or any(tag == "O" or str(tag)[:2] == "B-" for tag in value))


def _listed(cell: str) -> Any:
    """A list as JSON, or as pandas writes one. Anything else stays as it is."""
    try:
        return json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        value = ast.literal_eval(cell.strip()) if len(cell) < _MAX_PYTHON_LITERAL else cell
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
    return value if isinstance(value, list) else cell


def _groups(rows: Iterable[Row], field: str) -> Iterable[list[Row]]:
    """Rows with the same text, and the same `document` or `id`. One with no text belongs to the last that had one."""
    groups: dict[tuple[str | None, str], list[Row]] = {}
    latest: dict[str | None, str] = {}
    for raw, location in rows:
        row = {name: _unguard(cell) for name, cell in raw.items()}
        name = row.get("document") or row.get("id")
        if row[field] and latest.get(name) == "":  # Its entities came first.
            groups[name, row[field]] = groups.pop((name, ""))
        latest[name] = row[field] or latest.get(name, "")
        # Only the first copy of a long text is kept.
        own = groups.setdefault((name, latest[name]), [])
        own.append((row | {field: ""} if own and own[0][0][field] else row, location))
    return groups.values()


def _document(rows: list[Row], field: str, columns: tuple[str, str, str, str | None], reading: Reading) -> Document:
    first, location = next((pair for pair in rows if pair[0][field]), rows[0])
    start, end, label, mention = columns
    marks = []
    for row, place in rows:
        if row[start] or row[end] or row[label]:
            score = float(row["score"]) if re.fullmatch(r"[01](\.\d+)?", row.get("score", "")) else None
            marks.append(Mark(row[start], row[end], row[label], row.get(mention or "") or None, score, place))
    spans, starts = reading.placed_spans(first[field], marks, location) if reading.labels else (None, {})
    fields = {name: value for name, value in first.items() if value}
    document = make_document(first[field], spans, fields, [field, "document", "score", *columns], location)
    return replace(document, places=with_entities([(0, location)], starts))


def _needs_guard(text: str) -> bool:
    return text.startswith(_RISKY) or text.lstrip().startswith(_RISKY)


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _needs_guard(value) else value


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell
