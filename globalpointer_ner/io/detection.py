"""Choose a file's format from the table, and read it. A named format beats the suffix, which beats the content."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, suggest
from globalpointer_ner.io.files import File
from globalpointer_ner.io.formats.brat import is_brat
from globalpointer_ner.io.formats.doccano_members import unlabel_unopened
from globalpointer_ner.io.formats.records import as_record, lookup
from globalpointer_ner.io.formats.registry import FILE_FORMATS, NAMES, RECORD_FORMATS, FileFormat, RecordFormat
from globalpointer_ner.io.reading import RawRecord, Reading


def read_file(path: Path, reading: Reading) -> Iterator[Document]:
    with File(path, reading.name, reading.source.encoding, line_by_line=not reading.labels) as file:
        yield from read_items(_format_of(file, reading).read(file, reading), reading)


def read_items(items: Iterable[Document | RawRecord], reading: Reading) -> Iterator[Document]:
    """All that a reader gives, with each record read by the format that its fields call for."""
    for document in unlabel_unopened(_documents(items, reading), reading):
        yield document if document.file else replace(document, file=reading.name)
    reading.finish()


def _documents(items: Iterable[Document | RawRecord], reading: Reading) -> Iterator[Document]:
    named = _named(reading)
    formats = [each for each in RECORD_FORMATS if named in each.names] or list(RECORD_FORMATS)
    for item in items:
        try:
            document = item if isinstance(item, Document) else _read_record(item, formats, reading)
        except DataError as error:
            reading.findings.fail(error)
        else:
            if document:
                yield document
    yield from reading.held.values()


def _read_record(raw: RawRecord, formats: list[RecordFormat], reading: Reading) -> Document | None:
    record = as_record(raw, reading)
    if isinstance(record, Document):
        return record
    if wanted := reading.source.tags_field:
        for name in [*record, *([wanted] if lookup(record, wanted) is not None else [])]:
            reading.wants(str(name))
    chosen = next((each for each in formats if each.fits(record, reading)), formats[-1])
    reading.format = chosen.names[0]
    return chosen.read(record, raw.location, reading)


def _named(reading: Reading) -> str | None:
    named = reading.source.format
    if named is not None and named not in NAMES:
        raise DataError(f"unknown format `{named}`", reading.name, suggest(named, NAMES))
    return named


def _format_of(file: File, reading: Reading) -> FileFormat:
    """The name and the suffix each narrow the formats. Of those that are left, the last is read if no other fits."""
    named = _named(reading)
    formats = [each for each in FILE_FORMATS if named is None or named in each.names]
    if any(named in each.names for each in RECORD_FORMATS):
        # A tool's records may be in any file that holds records, and are in JSON unless the suffix says otherwise.
        formats = [each for each in FILE_FORMATS if each in formats or "json" in each.names or _has_records(each, file)]
    if reading.source.tags:
        formats = [each for each in FILE_FORMATS if "tags" in each.names]
    known = {suffix for each in formats for suffix in each.suffixes}
    # A saved dataset's folder, and the text of a brat pair, are known by what lies in them or beside them.
    suffixes = [] if file.path.is_dir() or is_brat(file.path) else [each for each in file.suffixes if each in known]
    if suffixes:
        formats = [each for each in formats if suffixes[-1] in each.suffixes]
    if len(formats) == 1 and named:
        return formats[0]
    found = next((each for each in formats if each.fits(file, reading)), None)
    if found is None and suffixes and not named:
        _refuse_if_misnamed(file, suffixes[-1], reading)
    return found or formats[-1]


def _has_records(format: FileFormat, file: File) -> bool:
    return format.holds_records and any(suffix in format.suffixes for suffix in file.suffixes)


def _refuse_if_misnamed(file: File, suffix: str, reading: Reading) -> None:
    for format in FILE_FORMATS[:-1]:
        if suffix not in format.suffixes and format.fits(file, reading):
            hint = f"Rename it, or set the option `format: {format.names[0]}`."
            raise DataError(f"its name ends in {suffix}, but it looks like {format.names[0]}", reading.name, hint)
