"""Choose a file's format from the table, and read it. A named format beats the suffix, which beats the content."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, suggest
from globalpointer_ner.io.files import File
from globalpointer_ner.io.formats.brat import is_brat
from globalpointer_ner.io.formats.records import as_record
from globalpointer_ner.io.formats.registry import FORMATS, NAMES, FileFormat, RecordFormat
from globalpointer_ner.io.reading import Raw, Reading

_FILES = [row for row in FORMATS if isinstance(row, FileFormat)]
_RECORDS = [row for row in FORMATS if isinstance(row, RecordFormat)]


def read_file(path: Path, reading: Reading) -> Iterator[Document]:
    with File(path, reading.name, reading.source.encoding, reading.findings, hurried=not reading.labels) as file:
        yield from read_items(_format_of(file, reading).read(file, reading), reading)


def read_items(items: Iterable[Document | Raw], reading: Reading) -> Iterator[Document]:
    """All that a reader gives, with each record read by the format that its fields call for."""
    for document in _documents(items, reading):
        yield document if document.file else replace(document, file=reading.name)


def _documents(items: Iterable[Document | Raw], reading: Reading) -> Iterator[Document]:
    named = _named(reading)
    rows = [row for row in _RECORDS if named in row.names] or _RECORDS
    for item in items:
        if isinstance(item, Document):
            yield item
            continue
        try:
            document = _read_record(item, rows, reading)
        except DataError as error:
            reading.findings.fail(error)
        else:
            if document:
                yield document
    yield from reading.held.values()
    reading.finish()


def _read_record(raw: Raw, rows: list[RecordFormat], reading: Reading) -> Document | None:
    record = as_record(raw, reading)
    if isinstance(record, Document):
        return record
    return next((row for row in rows if row.fits(record, reading)), rows[-1]).read(record, raw.location, reading)


def _named(reading: Reading) -> str | None:
    named = reading.source.format
    if named is not None and named not in NAMES:
        raise DataError(f"unknown format `{named}`", reading.name, suggest(named, NAMES))
    return named


def _format_of(file: File, reading: Reading) -> FileFormat:
    """The name and the suffix each narrow the rows. Of those that are left, the last is read if no other fits."""
    named = _named(reading)
    rows = [row for row in _FILES if named is None or named in row.names]
    if any(named in row.names for row in _RECORDS):
        # A tool's records may be in any file that holds records, and are in JSON unless the suffix says otherwise.
        rows = [row for row in _FILES if row in rows or "json" in row.names or _has_records(row, file)]
    if reading.source.tags:
        rows = [row for row in _FILES if "tags" in row.names]
    suffix = next((each for each in reversed(file.suffixes) if any(each in row.suffixes for row in rows)), None)
    # A saved dataset's folder, and the text of a brat pair, are known by what lies in them or beside them.
    suffix = None if file.path.is_dir() or is_brat(file.path) else suffix
    rows = [row for row in rows if suffix in row.suffixes] if suffix else rows
    if len(rows) == 1 and named:
        return rows[0]
    found = next((row for row in rows if row.fits(file, reading)), None)
    if found is None and suffix and not named:
        _refuse_if_misnamed(file, suffix, reading)
    return found or rows[-1]


def _has_records(row: FileFormat, file: File) -> bool:
    return row.holds_records and any(suffix in row.suffixes for suffix in file.suffixes)


def _refuse_if_misnamed(file: File, suffix: str, reading: Reading) -> None:
    for row in _FILES[:-1]:
        if suffix not in row.suffixes and row.fits(file, reading):
            hint = f"Rename it, or set the option `format: {row.names[0]}`."
            raise DataError(f"its name ends in {suffix}, but it looks like {row.names[0]}", reading.name, hint)
