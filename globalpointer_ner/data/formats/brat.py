"""brat standoff: a `.txt` file with an `.ann` file beside it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from globalpointer_ner.data.files import MAX_RECORD_CHARACTERS, numbered_lines, open_text, too_large
from globalpointer_ner.data.reading import Mark, Reading
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError

_ENTITY = re.compile(r"T\S*\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")


def read_brat(path: Path, reading: Reading) -> Iterator[Document]:
    text_path, annotations = path.with_suffix(".txt"), path.with_suffix(".ann")
    with open_text(text_path, reading.source.encoding, reading.findings) as stream:
        text = stream.read(MAX_RECORD_CHARACTERS + 1)
    if len(text) > MAX_RECORD_CHARACTERS:
        raise too_large(str(text_path))
    marks = list(_marks(annotations, text, reading))
    unix = text.replace("\r\n", "\n")
    if _matches(unix, marks) > _matches(text, marks):
        reading.findings.notice("crlf", str(text_path), "the offsets count CRLF as one character, so it is read as LF")
        text = unix
    spans: list[Span] = []
    for mark, location in marks:
        try:
            spans += reading.spans(text, [mark], location)
        except DataError as error:
            reading.findings.fail(error)
    yield Document(text, reading.tidy(text, spans, str(annotations)), path.stem, location=reading.name)


def write_brat(documents: Iterable[Document], folder: Path) -> None:
    """Files are numbered, never named after an id, which may be any text."""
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


def _matches(text: str, marks: list[tuple[Mark, str]]) -> int:
    return sum(text[mark.start : mark.end] == mark.mention for mark, _ in marks)


def _marks(path: Path, text: str, reading: Reading) -> Iterator[tuple[Mark, str]]:
    with open_text(path, reading.source.encoding, reading.findings) as stream:
        for number, line in numbered_lines(stream, str(path)):
            location = f"{path}:{number}"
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
                    yield Mark(edges[0], edges[-1], match[1], match[3]), location
