"""JSON Lines and JSON. Each value is a record, and in a `.json` file so is each item of an outer list."""

import json
from collections.abc import Iterator

import regex

from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.files import MAX_RECORD_CHARACTERS, Line, too_large
from globalpointer_ner.redaction.literals import literal_fields
from globalpointer_ner.redaction.records import Record

_TOKEN = regex.compile(r""""(?:[^"\\]++|\\.)*+"|[\[\]{}]|[^\s\ufeff,:"\[\]{}]++|["]""")
_BETWEEN_RECORDS = regex.compile(r"[\s\ufeff,\[\]]*+")


def split_lines(lines: Iterator[Line], name: str, source: Source) -> Iterator[Record]:
    return _split(lines, name, lists_are_records=True)


def split_list(lines: Iterator[Line], name: str, source: Source) -> Iterator[Record]:
    return _split(lines, name, lists_are_records=False)


def _split(lines: Iterator[Line], name: str, lists_are_records: bool) -> Iterator[Record]:
    """What stands between two values is a record without fields."""
    pieces: list[str] = []
    length = 0
    depth = 0
    in_outer_list = False
    location = name
    for number, line in lines:
        done = 0
        for token in _TOKEN.finditer(line):
            if not depth and not lists_are_records and token[0] == "[]"[in_outer_list]:
                in_outer_list = not in_outer_list
                continue
            if not depth:
                location = f"{name}:{number}"
                yield from _between(line[done : token.start()], location)
                done = token.start()
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
            if depth <= 0 or token[0] == '"':
                yield _record("".join([*pieces, line[done : token.end()]]), location)
                pieces.clear()
                length = 0
                done = token.end()
        if depth:
            pieces.append(line[done:])
            length += len(line)
            if length > MAX_RECORD_CHARACTERS:
                raise too_large(location)
        else:
            yield from _between(line[done:], f"{name}:{number}")
    if depth or in_outer_list:
        raise _invalid("a bracket is never closed", location)


def _between(text: str, location: str) -> Iterator[Record]:
    if not _BETWEEN_RECORDS.fullmatch(text):
        raise _invalid("a `:` stands outside any object", location)
    if text:
        yield Record(location, [], text)


def _record(text: str, location: str) -> Record:
    try:
        json.loads(text, strict=False, parse_int=str)
    except json.JSONDecodeError as error:
        raise _invalid(error.msg.removesuffix(" at"), location) from None
    except RecursionError:
        raise _invalid("it is nested too deeply", location) from None
    return Record(location, list(literal_fields(text)), text)


def _invalid(reason: str, location: str) -> DataError:
    return DataError(f"invalid JSON: {reason}", location, "Correct the record, or give --format text.")
