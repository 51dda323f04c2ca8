"""Plain text, Markdown, HTML and XML. The whole file is one record, unless `unit` asks for smaller ones."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import regex

from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.files import Line, join_lines
from globalpointer_ner.redaction.records import Field, Record

# In these, a name may be spelt in a way that is not decoded.
_ENCODED = regex.compile(r"\A\{\\rtf|(?im:^content-transfer-encoding: *(?:base64|quoted-printable))")


def split(lines: Iterator[Line], name: str, source: Source) -> Iterator[Record]:
    unit = source.unit if "unit" in source.model_fields_set else "file"
    if unit == "file":
        yield _record(lines, name)
        return
    for _, group in groupby(lines, key=lambda line: line[0] if unit == "line" else line[1].isspace()):
        first = next(group)
        yield _record([first, *group], f"{name}:{first[0]}")  # noqa: B031


def _record(lines: Iterable[Line], location: str) -> Record:
    text = join_lines(lines, location)
    if _ENCODED.search(text):
        raise DataError("is RTF or an encoded e-mail, which would hide names", location, "Save it as plain text.")
    return Record(location, [Field((), text)], text)
