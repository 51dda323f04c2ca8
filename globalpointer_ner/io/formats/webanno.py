"""WebAnno TSV 3, which INCEpTION writes: a word a line, with UTF-16 offsets and a column for each feature."""

import re
from collections.abc import Iterator
from itertools import groupby

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError, suggest
from globalpointer_ner.io.files import File, Line
from globalpointer_ner.io.offsets import Mark, check, from_utf16
from globalpointer_ner.io.places import word_places
from globalpointer_ner.io.reading import Reading

_FIRST_FEATURE = 3
_BUILT_IN = "de.tudarmstadt.ukp.dkpro.core.api."
_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,18})-(\d{1,18})\t.*")
_ESCAPE = re.compile(r"\\([\\\[\]|_;*tnr]|->)")
# Annotations on one word are set apart by |, and one that covers several words has a [number].
_ANNOTATION = re.compile(r"((?:\\.|[^|\[\\])+)(?:\[(\d+)\])?")


def fits(file: File, reading: Reading) -> bool:
    return file.start.startswith("#FORMAT=WebAnno TSV 3")


def read(file: File, reading: Reading) -> Iterator[Document]:
    reading.say("WebAnno TSV", "a document a sentence")
    column = _label_column(file, reading) if reading.labels else None
    lines = ((number, line.rstrip("\r\n")) for number, line in file.lines())
    earlier: set[str] = set()
    for _, group in groupby(lines, key=lambda line: not line[1].strip()):
        sentence = list(group)
        if any(line.strip() and not line.startswith("#") for _, line in sentence):
            try:
                yield _document(sentence, column, earlier, reading)
            except DataError as error:
                reading.findings.fail(error)


def _label_column(file: File, reading: Reading) -> int | None:
    """Span layers come first among the columns. The layer of named entities is read, or else the only custom one."""
    features: list[tuple[str, str]] = []
    for _, line in file.head:
        if line.startswith("#T_SP="):
            layer, *own = line.strip().removeprefix("#T_SP=").rstrip("|").split("|")
            features += [(layer, feature) for feature in own or [""]]
    names = [f"{layer.rpartition('.')[2]}.{feature}" for layer, feature in features]
    if wanted := reading.source.tags_field:
        found = [name for name in names if wanted in (name, *name.split("."))]
    else:
        custom = [name for name, (layer, _) in zip(names, features, strict=True) if not layer.startswith(_BUILT_IN)]
        found = [name for name in names if name == "NamedEntity.value"] + custom
        rows = [line.rstrip("\r\n").split("\t")[_FIRST_FEATURE:] for _, line in file.head if _ROW.match(line)]
        used = {name for row in rows for name, cell in zip(names, row, strict=False) if cell[:1] not in "_*"}
        found = [name for name in found if name in used] or found[:1]
        if not found:
            reading.findings.warn("no layer", reading.name, "has no layer of entities, so it is read as unlabelled")
            return None
    if len(found) != 1:
        hint = f"Name it with the `tags_field` option. {suggest(wanted or '', found or names)}"
        raise DataError("cannot tell which layer and feature hold the entities", reading.name, hint)
    reading.say(f"labels in `{found[0]}`")
    return _FIRST_FEATURE + names.index(found[0])


def _unescape(value: str) -> str:
    return _ESCAPE.sub(lambda match: {"t": "\t", "n": "\n", "r": "\r"}.get(match[1], match[1]), value)


def _document(lines: list[Line], column: int | None, earlier: set[str], reading: Reading) -> Document:
    """`earlier` has the numbers of the annotations in the sentences before, and gains those of this one."""
    text = "\n".join(_unescape(line.removeprefix("#Text=")) for _, line in lines if line.startswith("#Text="))
    characters, origin = from_utf16(text), None
    words, numbers = [], []
    found: dict[str, Span] = {}
    for number, line in lines:
        if line.startswith("#"):
            continue
        location, cells = reading.at(number), line.split("\t")
        if not (row := _ROW.fullmatch(line)) or len(cells) <= (column or 0):
            raise DataError(f"{line!r:.80} is not a row of WebAnno TSV", location, "Export the document again.")
        origin = int(row[2]) - (len(text) - len(text.lstrip())) if origin is None else origin
        start, end = characters(int(row[2]) - origin), characters(int(row[3]) - origin)
        if not row[1]:  # Not a part of the word above.
            check(text, Mark(start, end, "the word's", _unescape(cells[2])), location)
            words.append((start, end))
            numbers.append(number)
        for index, (label, name) in enumerate(_ANNOTATION.findall(cells[column]) if column else ()):
            if label == "*":
                reading.findings.warn("no label", location, "a span has no label; left out")
            elif label != "_":
                key = name or f"{number}.{index}"
                before = found.get(key, Span(start, end, ""))
                check(text, Mark(start, end, label), location)
                found[key] = Span(min(start, before.start), max(end, before.end), _unescape(label))
    location = reading.at(numbers[0] if numbers else lines[0][0])
    if earlier.intersection(found):
        reading.findings.warn(
            "two sentences", location, "an entity runs on from the sentence before, and is cut in two"
        )
    earlier.update(key for key in found if key.isdigit())
    spans = reading.tidy(text, found.values(), location) if column else None
    return Document(
        text, spans, location=location, group=reading.name, places=word_places(reading.name, words, numbers)
    )
