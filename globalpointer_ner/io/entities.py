"""Turn what a file gives, be it offsets, mentions or tags, into checked spans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from globalpointer_ner.documents import Entity, Span, outer_first
from globalpointer_ner.errors import DataError
from globalpointer_ner.io import offsets
from globalpointer_ner.io.mentions import Mention, align_mentions
from globalpointer_ner.io.offset_conventions import Convention
from globalpointer_ner.io.offsets import Annotation
from globalpointer_ner.io.reading import Reading
from globalpointer_ner.io.tags import UNKNOWN_TAG, tags_to_spans
from globalpointer_ner.io.words import Offsets


@dataclass(frozen=True)
class Entities:
    """The checked entities of one text. The default is that of an unlabelled text.

    Attributes:
        fields: Their other fields, by each span's `key`.
        lines: The `file:line` of those that stand on lines of their own, by each span's start.
        complete: False when the file says that some are missing.
    """

    spans: tuple[Span, ...] | None = None
    fields: dict[tuple[int, int, str], dict[str, Any]] = field(default_factory=dict)
    lines: dict[int, str] = field(default_factory=dict)
    complete: bool = True


UNLABELLED = Entities()


def entities_from_annotations(
    reading: Reading,
    text: str,
    annotations: Iterable[Annotation],
    location: str,
    convention: Convention = None,
    words: Offsets | None = None,
) -> Entities:
    """Entities from offsets that are checked against the text, and from mentions that have no offsets.

    A wrong annotation on a line of its own is one finding. Any other fails its whole record.
    """
    typed = [typed_annotation(reading, each, location) for each in annotations]
    placed = [each for each in typed if each.has_offsets]
    checked = []
    for each in reading.converter.to_characters(text, placed, location, convention, words):
        try:
            offsets.check(text, each, location)
        except DataError as error:
            if each.location is None:
                raise
            reading.findings.fail(error)
        else:
            checked.append(each)
    if not reading.source.offsets:
        reading.offset_statistics.add(text, checked, location, convention == "inclusive", words)
    return entities_from_checked(reading, text, checked + [each for each in typed if not each.has_offsets], location)


def entities_from_checked(reading: Reading, text: str, annotations: Sequence[Annotation], location: str) -> Entities:
    """Entities from annotations whose offsets, if they have any, are known to be right."""
    placed = [each for each in annotations if each.has_offsets]
    if len(placed) < len(annotations):
        placed += _aligned(reading, text, [each for each in annotations if not each.has_offsets], location)
    spans = []
    fields = {}
    lines: dict[int, str] = {}
    for each in placed:
        span = Span(each.start, each.end, each.label)
        if each.score is not None:
            span = Entity(*span.key, text[span.start : span.end], each.score)
            reading.has_scores = True
        if trimmed := _trimmed(reading, text, span, each.location or location):
            spans.append(trimmed)
            if each.fields:
                fields[trimmed.key] = each.fields
            if each.location:
                lines.setdefault(trimmed.start, each.location)
    return Entities(_distinct(reading, text, spans, location), fields, lines)


def entities_from_tags(
    reading: Reading,
    text: str,
    columns: Sequence[Sequence[str]],
    words: Offsets,
    locations: Sequence[str],
    bare: bool = False,
) -> Entities:
    """Entities from columns that have a tag for each word. The `bare_tags` option overrules `bare`."""
    bare = bare if reading.source.bare_tags is None else reading.source.bare_tags
    spans = []
    for tags in columns:
        found = tags_to_spans(tags, words, locations, bare)
        reading.tag_statistics.add(tags, locations, bare, len(found))
        spans += found
    unknown = UNKNOWN_TAG in columns[0] and not reading.dash_is_outside
    if unknown:
        message = "the tag `-` marks a word whose entity is unknown, so this text counts as incompletely labelled"
        location = locations[columns[0].index(UNKNOWN_TAG)]
        reading.findings.warn("unknown tag", location, f'{message}; `rename_tags: {{"-": O}}` says that it has none')
    return Entities(tidy_spans(reading, text, spans, locations[0] if locations else reading.name), complete=not unknown)


def checked_spans(reading: Reading, text: str, given: Iterable[Span], location: str) -> tuple[Span, ...]:
    """Spans that are known to count characters, checked against the text."""
    spans = []
    for span in given:
        if not isinstance(span, Span):
            raise DataError(f"{span!r:.60} is not a span", location, 'Give each entity as Span(0, 4, "PER").')
        annotation = offsets.typed(Annotation(*span.key), location)
        offsets.check(text, replace(annotation, mention=getattr(span, "text", None)), location)
        spans.append(replace(span, start=annotation.start, end=annotation.end, label=annotation.label))
    return tidy_spans(reading, text, spans, location)


def typed_annotation(reading: Reading, annotation: Annotation, location: str) -> Annotation:
    """The annotation with whole numbers for offsets, and a name for a label."""
    label = annotation.label
    if type(label) is int:
        if reading.source.tag_names or str(label) in reading.source.rename_tags:
            annotation = replace(annotation, label=reading.tag_name(label, location))
        else:
            message = f"a span's label is the number {label}; name the numbers with the `tag_names` option"
            reading.findings.warn("numbered label", location, message)
    return offsets.typed(annotation, location)


def tidy_spans(reading: Reading, text: str, spans: Iterable[Span], location: str) -> tuple[Span, ...]:
    """The spans trimmed of whitespace, without repeats, in reading order."""
    return _distinct(reading, text, filter(None, (_trimmed(reading, text, each, location) for each in spans)), location)


def _distinct(reading: Reading, text: str, spans: Iterable[Span], location: str) -> tuple[Span, ...]:
    kept: dict[tuple[int, int, str], Span] = {}
    for span in spans:
        if span.key in kept:
            mention = text[span.start : span.end]
            reading.findings.notice("repeated span", location, f"{span.label} {mention!r:.60} is marked twice")
        kept[span.key] = span
    return tuple(outer_first(kept.values()))


def _trimmed(reading: Reading, text: str, span: Span, location: str) -> Span | None:
    mention = text[span.start : span.end]
    trimmed = mention.strip()
    if not trimmed:
        reading.findings.warn("blank span", location, f"a {span.label} span holds only whitespace; left out")
        return None
    if mention == trimmed:
        return span
    reading.findings.notice("trimmed", location, f"whitespace trimmed from {span.label} {mention!r:.60}")
    start = span.end - len(mention.lstrip())
    moved = replace(span, start=start, end=start + len(trimmed))
    return replace(moved, text=trimmed) if isinstance(moved, Entity) else moved


def _aligned(reading: Reading, text: str, annotations: Sequence[Annotation], location: str) -> list[Annotation]:
    """An annotation for each occurrence of these mentions."""
    reading.say("mentions without offsets are marked wherever they occur")
    by_mention = {Mention(each.mention.strip(), each.label): each for each in annotations}
    alignment = align_mentions(text, [Mention(each.mention, each.label) for each in annotations])
    for mention in alignment.not_found:
        message = f"the {mention.label} mention {mention.text!r:.60} is not found in its text; left out"
        reading.findings.warn("mention not found", by_mention[mention].location or location, message)
    return [replace(by_mention[alignment.mentions[span]], start=span.start, end=span.end) for span in alignment.spans]
