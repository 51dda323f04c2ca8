"""WebAnno TSV 3, which INCEpTION writes: a word a line, with UTF-16 offsets and a column for each feature."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import UNLABELLED, entities_from_checked
from globalpointer_ner.io.files import MAX_RECORD_CHARACTERS, File, Line, too_large
from globalpointer_ner.io.formats.layers import NO_FEATURE, Feature, choose_feature
from globalpointer_ner.io.offsets import Annotation, check, from_utf16, to_utf16
from globalpointer_ner.io.places import word_places
from globalpointer_ner.io.reading import Reading
from globalpointer_ner.io.words import CompactOffsets

_FIRST_FEATURE = 3
_BUILT_IN = "de.tudarmstadt.ukp.dkpro.core.api."
_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,18})-(\d{1,18})\t.*")
_ESCAPE = re.compile(r"\\([\\\[\]|_;*tnrfb]|->)")
_CONTROL_CHARACTERS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
# Annotations on one word are set apart by |, and one that covers several words has a [number].
_ANNOTATION = re.compile(r"((?:\\.|[^|\[\\])+)(?:\[(\d+)\])?")


@dataclass(frozen=True)
class _LabelColumn:
    """The column of labels, counted from 0. `*` in it stands for `default_label`, if there is one.

    Attributes:
        others: The columns of the layer's other features, such as `identifier`, by name.
    """

    index: int
    default_label: str | None
    others: dict[str, int]


@dataclass
class _Passage:
    """A sentence, or several that an entity joins.

    Attributes:
        origin: Where the text starts in the whole document, in UTF-16 units.
        spans: By the annotation's number, or by its line if it has none.
    """

    text: str
    origin: int
    words: list[tuple[int, int]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    spans: dict[str, Annotation] = field(default_factory=dict)


def fits(file: File, reading: Reading) -> bool:
    return file.start.startswith("#FORMAT=WebAnno TSV 3")


def read(file: File, reading: Reading) -> Iterator[Document]:
    """A document for each sentence, or for the sentences that an entity runs across."""
    reading.say("WebAnno TSV", "a document a sentence")
    lines = [(number, line.rstrip("\r\n")) for number, line in file.lines()]
    column = _label_column(lines, reading) if reading.labels else None
    passages: list[_Passage] = []
    for _, group in groupby(lines, key=lambda line: not line[1].strip()):
        sentence = list(group)
        if any(line.strip() and not line.startswith("#") for _, line in sentence):
            try:
                passage = _passage(sentence, column, reading)
            except DataError as error:
                reading.findings.fail(error)
                continue
            if passages and not passages[-1].spans.keys().isdisjoint(passage.spans):
                _extend(passages[-1], passage, reading)
            else:
                passages.append(passage)
    for passage in passages:
        location = reading.at(passage.lines[0]) if passage.lines else reading.name
        annotations = list(passage.spans.values())
        entities = entities_from_checked(reading, passage.text, annotations, location) if column else UNLABELLED
        yield Document(
            passage.text,
            entities.spans,
            location=location,
            group=reading.name,
            places=word_places(reading.name, passage.words, passage.lines),
            words=CompactOffsets(passage.words),
            entity_fields=entities.fields,
        )


def _label_column(lines: list[Line], reading: Reading) -> _LabelColumn | None:
    """The column of the layer that is read. Span layers come first among the columns."""
    rows = (line.split("\t")[_FIRST_FEATURE:] for _, line in lines if _ROW.match(line))
    starts = {(index, cell[:1]) for row in rows for index, cell in enumerate(row)}
    has_spans = {index for index, start in starts if start not in "_"}
    has_values = {index for index, start in starts if start not in "_*"}
    features: list[Feature] = []
    for _, line in lines:
        if line.startswith("#T_SP="):
            layer, *names = line.strip().removeprefix("#T_SP=").rstrip("|").split("|")
            custom = not layer.startswith(_BUILT_IN)
            for name in names or [NO_FEATURE]:
                used = len(features) in (has_values if name else has_spans)
                features.append(Feature(layer.rpartition(".")[2], name, custom, used))
    chosen = choose_feature(features, reading)
    if chosen is None:
        return None
    # A link to other annotations takes two columns, which are named after Java classes.
    others = {
        each.feature: index
        for index, each in enumerate(features, _FIRST_FEATURE)
        if each.layer == chosen.layer and each != chosen and each.feature.isidentifier()
    }
    return _LabelColumn(_FIRST_FEATURE + features.index(chosen), None if chosen.feature else chosen.layer, others)


def _unescape(value: str) -> str:
    return _ESCAPE.sub(lambda match: _CONTROL_CHARACTERS.get(match[1], match[1]), value)


def _passage(lines: list[Line], column: _LabelColumn | None, reading: Reading) -> _Passage:
    text = "\n".join(_unescape(line.removeprefix("#Text=")) for _, line in lines if line.startswith("#Text="))
    characters = from_utf16(text)
    passage = _Passage(text, 0)
    for index, (number, line) in enumerate(each for each in lines if not each[1].startswith("#")):
        location = reading.at(number)
        cells = line.split("\t")
        if not (row := _ROW.fullmatch(line)) or len(cells) <= (column.index if column else 0):
            raise DataError(f"{line!r:.80} is not a row of WebAnno TSV", location, "Export the document again.")
        if index == 0:
            passage.origin = int(row[2]) - (len(text) - len(text.lstrip()))
        start = characters(int(row[2]) - passage.origin)
        end = characters(int(row[3]) - passage.origin)
        if not row[1]:  # Not a part of the word above.
            check(text, Annotation(start, end, "the word's", _unescape(cells[2])), location)
            passage.words.append((start, end))
            passage.lines.append(number)
        if column is None:
            continue
        for position, (value, name) in enumerate(_ANNOTATION.findall(cells[column.index])):
            label = column.default_label if value == "*" else value
            if label is None:
                reading.findings.warn("no label", location, "a span has no label; left out")
            elif label != "_":
                check(text, Annotation(start, end, label), location)
                annotation = Annotation(start, end, _unescape(label), fields=_other_features(cells, column, position))
                _add(passage, name or f"{number}.{position}", annotation)
    return passage


def _other_features(cells: list[str], column: _LabelColumn, position: int) -> dict[str, str]:
    """The other features of one annotation on a word. All columns of a layer list its annotations in one order."""
    features = {}
    for name, index in column.others.items():
        values = [value for value, _ in _ANNOTATION.findall(cells[index])] if index < len(cells) else []
        if position < len(values) and values[position] not in ("*", "_"):
            features[name] = _unescape(values[position])
    return features


def _add(passage: _Passage, key: str, span: Annotation) -> None:
    before = passage.spans.get(key, span)
    passage.spans[key] = replace(span, start=min(span.start, before.start), end=max(span.end, before.end))


def _extend(passage: _Passage, following: _Passage, reading: Reading) -> None:
    """Add the next sentence. The file gives only the length of what stood between them, which becomes spaces."""
    gap = following.origin - passage.origin - to_utf16(passage.text)(len(passage.text))
    if len(passage.text) + gap > MAX_RECORD_CHARACTERS:
        raise too_large(reading.name)
    passage.text += " " * gap
    shift = len(passage.text)
    passage.text += following.text
    passage.words += [(start + shift, end + shift) for start, end in following.words]
    passage.lines += following.lines
    for key, span in following.spans.items():
        _add(passage, key, replace(span, start=span.start + shift, end=span.end + shift))
