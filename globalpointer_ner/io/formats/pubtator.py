"""PubTator: a title, an abstract, and a line for each mention."""

import re
from collections.abc import Iterator
from itertools import groupby

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.files import File, Line
from globalpointer_ner.io.offsets import Mark
from globalpointer_ner.io.places import Place, with_entities
from globalpointer_ner.io.reading import Reading

_PASSAGE = re.compile(r"[^|\s]+\|[ta]\|(.*)")
_MENTION = re.compile(r"\S+\t(\d+)\t(\d+)\t([^\t]*)\t([^\t]+)(?:\t.*)?")
_RELATION = re.compile(r"\S+\t[^\d\t][^\t]*\t.*")


def fits(file: File, reading: Reading) -> bool:
    return bool(re.match(r"[^|\s]+\|t\|", file.start))


def read(file: File, reading: Reading) -> Iterator[Document]:
    reading.say("PubTator", "each text is a title, a space and an abstract")
    lines = ((number, line.rstrip("\r\n").lstrip("\ufeff")) for number, line in file.lines() if line.strip())
    for name, own in groupby(lines, key=lambda line: re.split(r"[|\t]", line[1], maxsplit=1)[0]):
        try:
            yield _document(name, own, reading)
        except DataError as error:
            reading.findings.fail(error)


def _document(name: str, lines: Iterator[Line], reading: Reading) -> Document:
    text, marks = "", []
    passages: list[Place] = []
    for number, line in lines:
        location = reading.at(number)
        if (passage := _PASSAGE.fullmatch(line)) and len(passages) < 2:
            text += " " * bool(passages and passage[1])
            passages.append((len(text), location))
            text += passage[1]
        elif passages and (match := _MENTION.fullmatch(line)):
            start, end, mention = int(match[1][:18]), int(match[2][:18]), match[3]
            # Its mentions have spaces in place of quotation marks.
            alike = mention.split() == text[start:end].replace('"', " ").split()
            marks.append(Mark(start, end, match[4], text[start:end] if alike else mention, location=location))
        elif passages and _RELATION.fullmatch(line):
            reading.findings.notice("not an entity", location, "a relation; left out")
        else:
            hint = (
                "A document has the lines ID|t|title and ID|a|abstract, then ID, start, end, mention and type in tabs."
            )
            raise DataError(f"{line!r:.80} is not a line of PubTator", location, hint)
    location = passages[0][1]
    spans, starts = reading.placed_spans(text, marks, location) if reading.labels else (None, {})
    return Document(text, spans, name, location=location, places=with_entities(passages, starts))
