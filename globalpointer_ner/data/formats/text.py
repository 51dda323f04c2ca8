"""Plain text, cut into lines, paragraphs or not at all."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from globalpointer_ner.data.files import MAX_RECORD_CHARACTERS, Line, too_large
from globalpointer_ner.data.reading import Reading
from globalpointer_ner.documents import Document


def read_text(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    """Each unit's id is its place, `file:line`, or the file's name when the unit is the file."""
    if reading.source.unit == "file":
        yield Document(_join(lines, reading.name), id=reading.name, location=reading.name)
    elif reading.source.unit == "line":
        for number, line in lines:
            yield Document(line.rstrip("\r\n"), id=reading.at(number), location=reading.at(number))
    else:
        for blank, group in groupby(lines, key=lambda line: not line[1].strip()):
            if not blank:
                paragraph = list(group)
                place = reading.at(paragraph[0][0])
                yield Document(_join(paragraph, place).rstrip("\r\n"), id=place, location=place)


def _join(lines: Iterable[Line], location: str) -> str:
    parts, size = [], 0
    for _, line in lines:
        parts.append(line)
        size += len(line)
        if size > MAX_RECORD_CHARACTERS:
            raise too_large(location)
    return "".join(parts)
