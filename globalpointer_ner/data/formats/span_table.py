"""CSV with a `text` column, and optionally a row for each entity."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

from globalpointer_ner.data.files import MAX_RECORD_CHARACTERS, Line
from globalpointer_ner.data.formats.span_records import make_document, span_to_record
from globalpointer_ner.data.reading import Mark, Reading
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError

COLUMNS = ("document", "id", "language", "text", "start", "end", "label", "mention", "score")
# A spreadsheet would run a cell that starts with one of these. The apostrophe that guards them is guarded too.
_RISKY = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


def find_header(sample: Sequence[Line], text_field: str | None) -> tuple[int, str] | None:
    """How many lines stand above the header, and the separator."""
    for index, (_, line) in enumerate(sample[:10]):
        for separator in (",", ";", "\t"):
            names = [name.strip(' "\r\n').lower() for name in line.split(separator)]
            if (text_field or "text").lower() in names:
                return index, separator
    return None


def read_span_table(lines: Iterable[Line], sample: Sequence[Line], reading: Reading) -> Iterator[Document]:
    """Rows with the same `document`, or without that column the same text and id, make one document."""
    text_field = (reading.source.text_field or "text").lower()
    groups: dict[Any, list[tuple[dict[str, str], str]]] = {}
    for row, location in _rows(lines, sample, reading):
        if "start" in row and "end" in row:
            key = row.get("document") or (row.get("id"), row.get(text_field))
            groups.setdefault(key, []).append((row, location))
        else:
            yield make_document(row.get(text_field, ""), None, row, [text_field], location)
    for rows in groups.values():
        first, location = next((pair for pair in rows if pair[0].get(text_field)), rows[0])
        text = first.get(text_field, "")
        try:
            spans = [span for row, at in rows for span in reading.spans(text, _marks(row), at)]
        except DataError as error:
            reading.findings.fail(error)
            continue
        fields = {name: value for name, value in first.items() if value}
        used = [text_field, "document", *COLUMNS[4:]]
        yield make_document(text, reading.tidy(text, spans, location), fields, used, location)


def write_span_table(documents: Iterable[Document], stream: TextIO) -> None:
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


def _marks(row: dict[str, str]) -> list[Mark]:
    if not any(row.get(name) for name in ("start", "end", "label")):
        return []
    score = float(row["score"]) if re.fullmatch(r"[01](\.\d+)?", row.get("score", "")) else None
    return [Mark(row["start"], row["end"], row.get("label"), row.get("mention") or None, score)]


def _rows(lines: Iterable[Line], sample: Sequence[Line], reading: Reading) -> Iterator[tuple[dict[str, str], str]]:
    found = find_header(sample, reading.source.text_field)
    if found is None:
        hint = "Name the column with the `text_field` option, or set `format: text` to read whole lines."
        raise DataError("has neither a column of tags nor a header with a `text` column", reading.at(1), hint)
    skipped, separator = found
    if any(line.strip() for _, line in sample[:skipped]):
        reading.findings.notice("title", reading.at(1), "passed over, as it stands above the header")
    spaced = f"{separator} " in sample[skipped][1]
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    reader = csv.reader(
        (line for _, line in islice(lines, skipped, None)), delimiter=separator, strict=True, skipinitialspace=spaced
    )
    location = reading.at(skipped + 1)
    try:
        known = (*COLUMNS, (reading.source.text_field or "").lower())
        names = [name.strip().lower() if name.strip().lower() in known else name for name in next(reader)]
        location = reading.at(skipped + reader.line_num + 1)
        for cells in reader:
            if any(cells[len(names) :]):
                hint = "Put quotes around a cell that holds the separator."
                raise DataError(f"{len(cells)} cells under a header of {len(names)}", location, hint)
            if any(cell.strip() for cell in cells):
                cells += [""] * len(names)
                yield {name: _unguard(cell) for name, cell in zip(names, cells, strict=False) if name}, location
            location = reading.at(skipped + reader.line_num + 1)
    except csv.Error as error:
        raise DataError(f"invalid CSV: {error}", location, "Check the quotes in this row.") from None


def _needs_guard(text: str) -> bool:
    return text.startswith(_RISKY) or text.lstrip().startswith(_RISKY)


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _needs_guard(value) else value


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell
