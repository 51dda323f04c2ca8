"""CSV and TSV. Each row is a record. The `csv` module does not say where a cell stands, so cells are found here."""

import csv
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

import regex

from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.csv_files import MAX_TITLE_LINES, as_header
from globalpointer_ner.io.files import MAX_RECORD_CHARACTERS, Line, too_large
from globalpointer_ner.redaction.edits import edit_of_source, unescape
from globalpointer_ner.redaction.records import Field, FieldKind, Record

_SEPARATORS = "\t;,|"
_DOUBLED_QUOTE = regex.compile('""')
_NOTHING = regex.compile(r"(?!)")
_OPENING_QUOTE = regex.compile(r'[ \ufeff]*+"')
_QUOTED = regex.compile(r'(?:[^"]++|"")*+')
_SAMPLED_CHARACTERS = 2_000


def split(lines: Iterator[Line], name: str, source: Source) -> Iterator[Record]:
    head = list(islice(lines, MAX_TITLE_LINES + 1))
    headers = [(number, header) for number, line in head if (header := as_header(line, source.text_field))]
    # A lone `Data` may be the title above a header.
    header_line, header = max(headers, key=lambda each: len(each[1].names) > 1, default=(0, None))
    separator = header.separator if header and len(header.names) > 1 else _sniff(head, name, header is not None)
    lines = chain(head, lines)
    for number, line in lines:
        location = f"{name}:{number}"
        text, cells = _row(line, lines, separator, location)
        names = header.names if header and number > header_line else []
        fields = []
        for column, (start, end, is_quoted) in enumerate(cells):
            decoded = unescape(text, start, end, _DOUBLED_QUOTE if is_quoted else _NOTHING, lambda _: '"')
            path = (names[column] if column < len(names) else column,)
            kind: FieldKind = "key" if number == header_line else "string"
            fields.append(Field(path, decoded.joined(), kind, partial(edit_of_source, decoded)))
        yield Record(location, fields, text)


def _sniff(head: Sequence[Line], name: str, has_one_column: bool) -> str:
    """The separator of a table whose header does not show it."""
    usual = "\t" if ".tsv" in name.lower() or has_one_column else ","
    try:
        sample = "".join(line[:_SAMPLED_CHARACTERS] for _, line in head)
        return usual if has_one_column else csv.Sniffer().sniff(sample, _SEPARATORS).delimiter
    except csv.Error:
        return usual


def _row(line: str, lines: Iterator[Line], separator: str, location: str) -> tuple[str, list[tuple[int, int, bool]]]:
    """A row's text, with more lines if a cell has several, and each cell's offsets and whether it is in quotes."""
    bare = regex.compile(rf"[^{regex.escape(separator)}\r\n]*+")
    text = line
    cells = []
    start = 0
    while True:
        end = bare.match(text, start).end()
        cell = (start, end, False)
        if opening := _OPENING_QUOTE.match(text, start):
            text += _rest_of_cell(text[opening.end() :], lines, location)
            closing = _QUOTED.match(text, opening.end()).end()
            end = bare.match(text, closing + 1).end()
            # With more after its closing quote, as in `"No," she said`, the quotes belong to the text.
            cell = (start, end, False) if text[closing + 1 : end].strip() else (opening.end(), closing, True)
        cells.append(cell)
        if text[end : end + 1] != separator:
            return text, cells
        start = end + 1


def _rest_of_cell(text: str, lines: Iterator[Line], location: str) -> str:
    """The further lines up to the closing quote of a cell that goes on with `text`."""
    pieces = []
    length = 0
    while _QUOTED.fullmatch(text):
        _, text = next(lines, (0, ""))
        if not text:
            raise DataError("invalid CSV: a quote is never closed", location, "Check the quotes in this row.")
        pieces.append(text)
        length += len(text)
        if length > MAX_RECORD_CHARACTERS:
            raise too_large(location)
    return "".join(pieces)
