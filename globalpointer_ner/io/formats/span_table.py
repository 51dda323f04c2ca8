"""CSV with a column of text, and a row for each entity or a cell that lists them."""

import ast
import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TextIO

from globalpointer_ner.documents import Document, Entity
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.csv_files import Table, as_header, read_table
from globalpointer_ner.io.entities import UNLABELLED, entities_from_annotations
from globalpointer_ner.io.files import File
from globalpointer_ner.io.formats.conflicts import TAG_FIELDS
from globalpointer_ner.io.formats.records import COMPLETE_FIELD, GROUP_FIELD, LABELS_FIELD, make_document
from globalpointer_ner.io.formats.span_lists import SpanKeys, from_object, has_labelled_spans, span_keys
from globalpointer_ner.io.formulas import guard, needs_guard, offsets_count_guard, unguard
from globalpointer_ner.io.offsets import Annotation, moved, whole_number
from globalpointer_ner.io.places import with_entities
from globalpointer_ner.io.reading import RawRecord, Reading

COLUMNS = ("document", "id", "language", "text", "start", "end", "label", "mention", "score")
_LOWER_CASE_NAMES = (*COLUMNS, "entities", "spans", "tags", "labels")
_LIST = re.compile(r"\s*\[\s*([\[({\]\"']|\d+\s*,)")
_ROWS_TO_JUDGE_BY = 100
_MAX_PYTHON_LITERAL = 1_000_000

Row = tuple[dict[str, str], str]


def fits(file: File, reading: Reading) -> bool:
    """With no suffix to say so, the header must name the entities too: a line of text may have commas."""
    header = as_header(file.start.partition("\n")[0].partition("\r")[0], reading.source.text_field)
    names = {name.strip().lower() for name in header.names} if header else set()
    if reading.source.text_field or {".csv", ".tsv"} & set(file.suffixes):
        return bool(names)
    return {"start", "end"} <= names or bool(names & {"entities", "annotation_id"})


def read(file: File, reading: Reading) -> Iterator[Document | RawRecord]:
    if not file.start:
        return
    table = read_table(file.lines(), reading.name, reading.source.text_field, reading.findings)
    wanted = reading.source.tags_field
    names = [name if name == wanted else _usual_name(name) for name in table.names]
    reading.say("TSV" if table.separator == "\t" else "CSV", f"text in column `{table.names[table.text_column]}`")
    # The column of text is the record's `text`, unless another column has that name.
    if "text" not in names:
        names[table.text_column] = "text"
    field = names[table.text_column]
    if reading.source.text_field:
        reading.set_options(text_field=field)
    keys = span_keys(tuple(name for name in names if name != field), reading.source.span_fields)
    if wanted in names:
        keys = replace(keys, label=wanted)
    rows = _rows(table, names)
    lists_entities = "entities" in names
    has_offsets = keys.start in names and (keys.end in names or keys.length in names) and not lists_entities
    has_mentions = keys.mention in names and keys.start not in names and not lists_entities and reading.labels
    by_entity = (has_offsets or has_mentions) and keys.label in names
    if by_entity and not reading.labels:
        first = list(islice(rows, _ROWS_TO_JUDGE_BY))
        rows = chain(first, rows)
        by_entity = all(_may_be_offset(row.get(keys.end or keys.length or "", ""), row[field]) for row, _ in first)
    if by_entity:
        parts = (keys.start, keys.end or keys.length, keys.label) if has_offsets else (keys.mention, keys.label)
        for name in names:
            reading.wants(name)
        reading.say(f"an entity a row, in {', '.join(f'`{part}`' for part in parts)}")
        groups = _groups(rows, field)
        entity_columns = _entity_columns(groups, field, keys) if reading.labels else []
        reading.say(*(f"`{name}` belongs to each entity" for name in entity_columns))
        for own in groups:
            try:
                yield _document(own, field, keys, entity_columns, reading)
            except DataError as error:
                reading.findings.fail(error)
        return
    if has_offsets and reading.labels:
        message = f"has the column `{keys.start}` but none named `label`, so it is read as unlabelled"
        reading.findings.warn("no label column", reading.name, f"{message}; see the `span_fields` option")
    for row, location in rows:
        yield RawRecord(_record(row, field, reading), location)


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """Write a row with each text, then a row for each of its entities. Offsets count the cell as it is written."""
    stream.write("\ufeff")  # It tells Excel that the file is UTF-8.
    writer = csv.DictWriter(stream, COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for number, document in enumerate(documents, 1):
        rows: list[dict[str, Any]] = [{"id": document.id, "language": document.language, "text": document.text}]
        shift = int(needs_guard(document.text))
        for span in document.spans:
            mention = document.text[span.start : span.end]
            score = span.score if isinstance(span, Entity) else None
            place = {"start": span.start + shift, "end": span.end + shift}
            rows.append({**place, "label": span.label, "mention": mention, "score": score})
        for row in rows:
            cells = {name: guard(value) if isinstance(value, str) else value for name, value in row.items()}
            writer.writerow({"document": number} | cells)


def _usual_name(name: str) -> str:
    """A column's name, in lower case if it is one that gpner knows."""
    plain = name.strip().lower()
    return plain if plain in _LOWER_CASE_NAMES else name


def _rows(table: Table, names: list[str]) -> Iterator[Row]:
    """Each row by column name. A column with no name is kept, by its number, where it has a value."""
    for cells, location in table.rows:
        named = enumerate(zip(names, cells, strict=True), 1)
        yield {name or f"column {number}": cell for number, (name, cell) in named if name or cell}, location


def _may_be_offset(cell: str, text: str) -> bool:
    """Whether a cell could be an offset into the text. A transcript's `end` is a time, and all its rows are kept."""
    match = re.fullmatch(r"(\d{1,9})(\.0)?", cell.strip())
    return not cell.strip() or bool(match and (not text or int(match[1]) <= len(text) + 1))


def _record(row: dict[str, str], field: str, reading: Reading) -> dict[str, Any]:
    record: dict[str, Any] = {name: unguard(cell) for name, cell in row.items()}
    for name, cell in row.items():
        holds_labels = reading.labels or name == LABELS_FIELD
        if (
            holds_labels
            and name != field
            and _LIST.match(cell)
            and _is_annotation(name, value := _listed(cell), reading)
        ):
            record[name] = value
        elif reading.labels and name in ("entities", "spans") and not cell.strip():
            del record[name]
    name = reading.source.tags_field or "entities"
    spans = record.get(name)
    if isinstance(spans, list) and all(isinstance(each, dict) and type(each.get("end")) is int for each in spans):
        if offsets_count_guard(row[field], ((each.get("start"), each.get("text")) for each in spans)):
            record[name] = [each | {"start": each["start"] - 1, "end": each["end"] - 1} for each in spans]
        elif any(each.get("start") == 0 and row[field].startswith(str(each.get("text"))) for each in spans):
            record[field] = row[field]  # The apostrophe is part of an entity, and so no guard.
    return record


def _is_annotation(name: str, value: Any, reading: Reading) -> bool:
    """Whether a cell's list is read as one. Any other stays the text that it was."""
    if not isinstance(value, list):
        return False
    if name in ("entities", "spans", "tokens", "words", LABELS_FIELD, reading.source.tags_field):
        return True
    if has_labelled_spans(value):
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


def _groups(rows: Iterable[Row], field: str) -> Collection[list[Row]]:
    """Rows with the same text, and the same `document` or `id`. One with no text belongs to the last that had one."""
    groups: dict[tuple[str | None, str], list[Row]] = {}
    latest: dict[str | None, str] = {}
    for row, location in rows:
        name = row.get("document") or row.get("id")
        if row[field] and latest.get(name) == "":  # Its entities came first.
            groups[name, row[field]] = groups.pop((name, ""))
        latest[name] = row[field] or latest.get(name, "")
        # Only the first copy of a long text is kept.
        own = groups.setdefault((name, latest[name]), [])
        own.append((row | {field: ""} if own and own[0][0][field] else row, location))
    return groups.values()


def _text_row(rows: list[Row], field: str) -> Row:
    """The row that gives a document its text and its other fields."""
    return next((pair for pair in rows if pair[0][field]), rows[0])


def _span_columns(keys: SpanKeys) -> list[str | None]:
    return [keys.start, keys.end, keys.length, keys.label, keys.mention]


def _entity_columns(groups: Iterable[list[Row]], field: str, keys: SpanKeys) -> list[str]:
    """The other columns that differ between the rows of some text, such as a `kb_id`, and so describe entities."""
    known = {field, *COLUMNS, COMPLETE_FIELD, GROUP_FIELD, LABELS_FIELD, *_span_columns(keys)}
    differing: dict[str, None] = {}
    for rows in groups:
        first, _ = _text_row(rows, field)
        differing |= {name: None for row, _ in rows for name, cell in row.items() if cell and cell != first.get(name)}
    return [name for name in differing if name not in known]


def _document(rows: list[Row], field: str, keys: SpanKeys, entity_columns: list[str], reading: Reading) -> Document:
    first, location = _text_row(rows, field)
    text = unguard(first[field])
    entities = UNLABELLED
    if reading.labels:
        annotations = [each for row, place in rows for each in _annotations(row, keys, entity_columns, place)]
        if offsets_count_guard(first[field], ((each.start, each.mention) for each in annotations)):
            annotations = moved(annotations, lambda offset: whole_number(offset, location) - 1)
        entities = entities_from_annotations(reading, text, annotations, location)
    fields = {name: unguard(value) for name, value in first.items() if value}
    used = [field, "document", "score", *_span_columns(keys)]
    if keys.label in fields:  # The row is an entity's too.
        used += entity_columns
    document = make_document(text, entities, fields, used, location, reading)
    return replace(document, places=with_entities([(0, location)], entities.lines))


def _annotations(row: dict[str, str], keys: SpanKeys, entity_columns: list[str], location: str) -> list[Annotation]:
    """The entity of a row, if it has one."""
    cells: dict[str, Any] = {name: unguard(row[name]) for name in _span_columns(keys) if name and row.get(name)}
    if not cells.keys() - {keys.mention}:
        return []
    if keys.start and cells.get(keys.start, "").strip().isdecimal():
        cells[keys.start] = int(cells[keys.start][:18])
    if re.fullmatch(r"\d(\.\d+)?(e-\d+)?", row.get("score", "")) and float(row["score"]) <= 1:
        cells["score"] = float(row["score"])
    fields = {name: unguard(row[name]) for name in entity_columns if row.get(name)}
    return [replace(each, location=location, fields=fields) for each in from_object(cells, keys, "", location)]
