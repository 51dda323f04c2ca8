"""brat standoff: a `.txt` file with an `.ann` file beside it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import UNLABELLED, entities_from_annotations
from globalpointer_ner.io.files import File, numbered_lines, open_text
from globalpointer_ner.io.offsets import Annotation, moved
from globalpointer_ner.io.places import line_places, with_entities
from globalpointer_ner.io.reading import Reading

_ENTITY = re.compile(r"T\S*\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")


def is_brat(path: Path) -> bool:
    return path.suffix == ".ann" or (path.suffix == ".txt" and path.with_suffix(".ann").is_file())


def fits(file: File, reading: Reading) -> bool:
    return is_brat(file.path)


def read(file: File, reading: Reading) -> Iterator[Document]:
    stem = reading.name.removesuffix(file.path.suffix)
    text_name = f"{stem}.txt"
    ann_name = f"{stem}.ann"
    with File(file.path.with_suffix(".txt"), text_name, reading.source.encoding) as text_file:
        text = text_file.whole()
        has_bom = text_file.stream.encoding == "utf-8-sig"
    reading.say("brat, with its entities in the .ann file")
    given = list(_annotations(file.path.with_suffix(".ann"), ann_name, text, reading)) if reading.labels else []
    unix = text.replace("\r\n", "\n")
    earlier = moved(given, lambda offset: offset - 1) if has_bom else given
    readings = (text, given), (unix, given), (text, earlier), (unix, earlier)
    best_text, annotations = max(readings, key=lambda pair: _matches(*pair))
    if best_text != text:
        reading.findings.notice("crlf", text_name, "the offsets count CRLF as one character, so it is read as LF")
    if annotations is not given:
        reading.findings.notice("bom", text_name, "the offsets count the byte-order mark, and are moved by one")
    entities = entities_from_annotations(reading, best_text, annotations, ann_name) if reading.labels else UNLABELLED
    places = with_entities(line_places(text_name, best_text), entities.lines)
    yield Document(best_text, entities.spans, file.path.stem, location=reading.name, places=places)


def write(documents: Iterable[Document], folder: Path) -> None:
    """Write a pair of files for each document. They are numbered, never named after an id, which may be any text."""
    labels = set()
    for number, document in enumerate(documents, 1):
        lines = []
        for index, span in enumerate(document.spans, 1):
            labels.add(label := "_".join(span.label.split()))
            # brat wants a span that covers a line break as one fragment for each line.
            parts = list(re.compile(r"[^\r\n]+").finditer(document.text, span.start, span.end))
            places = ";".join(f"{part.start()} {part.end()}" for part in parts)
            lines.append(f"T{index}\t{label} {places}\t{' '.join(part[0] for part in parts)}\n")
        # A reader takes a leading U+FEFF for a byte-order mark, so such a text needs a real one before it.
        encoding = "utf-8-sig" if document.text.startswith("\ufeff") else "utf-8"
        (folder / f"{number:06}.txt").write_text(document.text, encoding, errors="replace", newline="")
        (folder / f"{number:06}.ann").write_text("".join(lines), "utf-8", errors="replace", newline="")
    sections = ["[entities]", *sorted(labels), "[relations]", "[events]", "[attributes]"]
    (folder / "annotation.conf").write_text("\n".join(sections) + "\n", "utf-8")


def _matches(text: str, annotations: list[Annotation]) -> int:
    return sum(text[each.start : each.end] == each.mention for each in annotations)


def _annotations(path: Path, name: str, text: str, reading: Reading) -> Iterator[Annotation]:
    with open_text(path, reading.source.encoding, name) as stream:
        for number, line in numbered_lines(stream, name):
            location = f"{name}:{number}"
            if not line.strip():
                continue
            if line[0] in "REAMN#*":
                reading.findings.notice("not an entity", location, "a relation, event, attribute or note; left out")
            elif not (match := _ENTITY.fullmatch(line.rstrip("\r\n"))):
                hint = "An entity looks like: T1<tab>PER 0 4<tab>Mira"
                reading.findings.fail(DataError(f"{line.strip()!r:.80} is not a brat annotation", location, hint))
            else:
                edges = [int(edge[:18]) for edge in re.split("[ ;]", match[2])]
                if any(text[end:start].strip() for end, start in zip(edges[1::2], edges[2::2], strict=False)):
                    message = f"{match[1]} {match[3]!r:.60} is discontinuous, which a span cannot hold; left out"
                    reading.findings.warn("discontinuous", location, message)
                else:
                    yield Annotation(edges[0], edges[-1], match[1], match[3], location=location)
