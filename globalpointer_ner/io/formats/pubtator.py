"""PubTator: a title, an abstract, and a line for each mention."""

import re
from collections.abc import Iterator

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import UNLABELLED, entities_from_annotations
from globalpointer_ner.io.files import File, Line
from globalpointer_ner.io.offsets import Annotation
from globalpointer_ner.io.places import Place, with_entities
from globalpointer_ner.io.reading import Reading

_PASSAGE = re.compile(r"[^|\s]+\|[ta]\|(.*)")
_MENTION = re.compile(r"\S+\t(\d+)\t(\d+)\t([^\t]*)\t([^\t]+)(?:\t([^\t]*).*)?")
_RELATION = re.compile(r"\S+\t[^\d\t][^\t]*\t.*")


def fits(file: File, reading: Reading) -> bool:
    return bool(re.match(r"[^|\s]+\|t\|", file.start))


def read(file: File, reading: Reading) -> Iterator[Document]:
    reading.say("PubTator", "each text is a title, a space and an abstract")
    for name, own in _documents(file.lines()):
        try:
            yield _document(name, own, reading)
        except DataError as error:
            reading.findings.fail(error)


def _documents(lines: Iterator[Line]) -> Iterator[tuple[str, list[Line]]]:
    """Each document's id and lines. One starts at each title, even under the id of the one before."""
    name = ""
    own: list[Line] = []
    for number, line in lines:
        if not (line := line.rstrip("\r\n").lstrip("\ufeff")).strip():
            continue
        next_name = re.split(r"[|\t]", line, maxsplit=1)[0]
        if own and (next_name != name or line.startswith(f"{name}|t|")):
            yield name, own
            own = []
        name = next_name
        own.append((number, line))
    if own:
        yield name, own


def _document(name: str, lines: list[Line], reading: Reading) -> Document:
    text = ""
    annotations = []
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
            mention = text[start:end] if alike else mention
            fields = {"kb_id": concept} if (concept := (match[5] or "").strip()) not in ("", "-") else {}
            annotations.append(Annotation(start, end, match[4], mention, location=location, fields=fields))
        elif passages and _RELATION.fullmatch(line):
            reading.findings.notice("not an entity", location, "a relation; left out")
        else:
            hint = (
                "A document has the lines ID|t|title and ID|a|abstract, then ID, start, end, mention and type in tabs."
            )
            raise DataError(f"{line!r:.80} is not a line of PubTator", location, hint)
    location = passages[0][1]
    entities = entities_from_annotations(reading, text, annotations, location) if reading.labels else UNLABELLED
    places = with_entities(passages, entities.lines)
    return Document(text, entities.spans, name, location=location, places=places, entity_fields=entities.fields)
