"""CSV and TSV files with a header: their separator, their column of text, and their rows."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.files import MAX_RECORD_CHARACTERS, Line, display_name, numbered_lines, open_text
from globalpointer_ner.io.text_field import text_column

MAX_TITLE_LINES = 10
_MAX_HEADER_CHARACTERS = 10_000


@dataclass(frozen=True)
class Header:
    """A table's first row. It is `spaced` if a space follows each separator."""

    names: list[str]
    separator: str
    spaced: bool
    text_column: int


@dataclass(frozen=True)
class Table:
    """An open table. `text_column` counts from 0. Each row is a cell for each name, and its `file:line`."""

    names: list[str]
    separator: str
    text_column: int
    rows: Iterator[tuple[list[str], str]]
    encoding: str = "utf-8"


def as_header(line: str, text_field: str | None = None) -> Header | None:
    """A line as a header, or None unless it names a column of text."""
    if len(line) > _MAX_HEADER_CHARACTERS:
        return None
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ",", "|"]  # A name holds a comma more often than a semicolon.
    try:
        dialect = sniffer.sniff(line.rstrip("\r\n"), "".join(sniffer.preferred))
    except csv.Error:  # One column.
        dialect = csv.excel
    names = next(csv.reader([line], delimiter=dialect.delimiter, skipinitialspace=dialect.skipinitialspace), [])
    column = text_column(names, text_field)
    return None if column is None else Header(names, dialect.delimiter, dialect.skipinitialspace, column)


@contextmanager
def open_table(path: Path, source: Source, findings: Findings, keep_empty: bool = False) -> Iterator[Table]:
    """A table in any encoding that is read. The rows are streamed, and only while the block lasts.

    Args:
        keep_empty: Keep the rows whose cells are all empty. A blank line is such a row only in a table of one column.
    """
    name = display_name(path)
    with open_text(path, source.encoding) as stream:
        table = read_table(numbered_lines(stream, name), name, source.text_field, findings, keep_empty)
        yield replace(table, encoding=stream.encoding)


def read_table(
    lines: Iterable[Line], name: str, text_field: str | None, findings: Findings, keep_empty: bool = False
) -> Table:
    lines = iter(lines)
    titles: list[Line] = []
    while (found := next(lines, None)) is not None:
        number, line = found
        header = as_header(line, text_field)
        if header and sum(map(bool, header.names)) == 1 and text_column(header.names, text_field or "text") is None:
            # A lone `Data` or `Content` may be the title above a header.
            ahead = list(islice(lines, MAX_TITLE_LINES))
            lines = chain(ahead, lines)
            header = None if any(as_header(later, "text") for _, later in ahead) else header
        if header:
            for title_number, _ in titles[:1]:
                findings.notice("title", f"{name}:{title_number}", "passed over, as it stands above the header")
            rows = _rows(lines, header, name, number, keep_empty)
            return Table(header.names, header.separator, header.text_column, rows)
        if line.strip(" \t,;\r\n"):
            titles.append((number, line))
        if len(titles) > MAX_TITLE_LINES:
            break
    number, line = next(chain(titles, [(1, "")]))
    raise DataError(
        f"has neither a column of tags nor a header with a `{text_field or 'text'}` column: {line.strip()!r:.100}",
        f"{name}:{number}",
        "Name the column with the `text_field` option, or set `format: text` to read whole lines.",
    )


def _rows(
    lines: Iterator[Line], header: Header, name: str, header_line: int, keep_empty: bool
) -> Iterator[tuple[list[str], str]]:
    texts = (line for _, line in lines)
    reader = csv.reader(texts, delimiter=header.separator, strict=True, skipinitialspace=header.spaced)
    width = len(header.names)
    location = f"{name}:{header_line + 1}"
    try:
        while (cells := _next_row(reader)) is not None:
            if any(cells[width:]):
                hint = "Put quotes around a cell that holds the separator."
                raise DataError(f"{len(cells)} cells under a header of {width}", location, hint)
            # Files that were joined keep each one's byte-order mark and header.
            again = bool(cells) and cells[0].startswith("\ufeff") and cells[1:] == header.names[1:] and width > 1
            if not again and (any(map(str.strip, cells)) or (keep_empty and (width == 1 or len(cells) > 1))):
                yield cells[:width] + [""] * (width - len(cells)), location
            location = f"{name}:{header_line + reader.line_num + 1}"
    except csv.Error as error:
        raise DataError(f"invalid CSV: {error}", location, "Check the quotes in this row.") from None


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """The next row. The limit on a cell's length is the whole process's, so it is raised only while it is needed."""
    usual = csv.field_size_limit(MAX_RECORD_CHARACTERS)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(usual)
