"""Tell a file's format by its content, and read it."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from globalpointer_ner.data.files import MAX_RECORD_CHARACTERS, Line, numbered_lines, open_text
from globalpointer_ner.data.formats.brat import read_brat
from globalpointer_ner.data.formats.columns import SAMPLE_LINES, find_columns, read_columns
from globalpointer_ner.data.formats.hub import read_dataset
from globalpointer_ner.data.formats.json_values import json_values
from globalpointer_ner.data.formats.line_tags import read_line_tags
from globalpointer_ner.data.formats.records import RECORD_FORMATS, read_records
from globalpointer_ner.data.formats.span_table import read_span_table
from globalpointer_ner.data.formats.text import read_text
from globalpointer_ner.data.reading import Reading
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, suggest

FORMATS = (*RECORD_FORMATS, "conll", "csv", "tsv", "brat", "text", "parquet", "datasets")
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*\{\s*"|\[\s*\[\s*"|\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*\{)')
_JSON_SUFFIXES = {".json", ".jsonl", ".jsonlines", ".ndjson"}
# An export may be one JSON array on one line, so a line of JSON may be longer than a record.
_MAX_JSON_LINE = 20 * MAX_RECORD_CHARACTERS


def read_file(path: Path, reading: Reading) -> Iterator[Document]:
    named = reading.source.format
    if named is not None and named not in FORMATS:
        raise DataError(f"unknown format `{named}`", reading.name, suggest(named, FORMATS))
    if named in ("parquet", "datasets") or path.is_dir() or path.suffix.lower() in (".parquet", ".arrow"):
        yield from read_dataset(str(path), None, reading)
    elif named == "brat" or (named is None and is_brat(path)):
        yield from read_brat(path, reading)
    else:
        with open_text(path, reading.source.encoding, reading.findings) as stream:
            suffixes = {suffix.lower() for suffix in path.suffixes}
            limit = _MAX_JSON_LINE if ".json" in suffixes else MAX_RECORD_CHARACTERS
            yield from _read_lines(numbered_lines(stream, reading.name, limit), suffixes, reading)
    reading.finish()


def is_brat(path: Path) -> bool:
    return path.suffix == ".ann" or (path.suffix == ".txt" and path.with_suffix(".ann").is_file())


def _read_lines(lines: Iterator[Line], suffixes: set[str], reading: Reading) -> Iterator[Document]:
    named = reading.source.format
    if reading.source.tags:
        return read_line_tags(lines, reading.source.tags, reading)
    if named == "text":
        return read_text(lines, reading)
    sample = _sample(lines)
    lines = chain(sample, lines)
    start = "".join(islice((line[:100_000] for _, line in sample if line.strip()), 5))
    if named in RECORD_FORMATS or (named is None and _JSON_START.match(start)):
        return read_records(json_values(lines, reading), reading)
    forced = named == "conll" or reading.source.tag_columns or start.startswith(("# text_json =", "# id ="))
    if forced or _looks_tagged(sample, reading):
        return read_columns(lines, reading)
    if start and (named in ("csv", "tsv") or suffixes & {".csv", ".tsv"} or start.startswith('"document","id"')):
        return read_span_table(lines, sample, reading)
    if suffixes & _JSON_SUFFIXES:
        return read_records(json_values(lines, reading), reading)
    return read_text(lines, reading)


def _sample(lines: Iterator[Line]) -> list[Line]:
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line[1])
        if len(sample) >= SAMPLE_LINES or size > 1_000_000:
            break
    return sample


def _looks_tagged(sample: list[Line], reading: Reading) -> bool:
    """Where only text is wanted it takes more to convince: `Henry O` may well be a line of text."""
    found = find_columns(sample, reading.source)
    if found is None or reading.labels:
        return found is not None
    return any(re.search(r"(^|[\s,;])[BISU]-\w", line) for _, line in sample) and not found[1].bare
