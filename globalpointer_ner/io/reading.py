"""What every reader shares: the file's name and options, and the checks that turn offsets and tags into spans."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document, Entity, Span, outer_first
from globalpointer_ner.errors import DataError, Findings, logger, suggest
from globalpointer_ner.io import offsets
from globalpointer_ner.io.mentions import Mention, align_mentions
from globalpointer_ner.io.offset_checks import OffsetStatistics
from globalpointer_ner.io.offset_conventions import Convention, OffsetConverter
from globalpointer_ner.io.offsets import Annotation
from globalpointer_ner.io.tag_checks import TagStatistics
from globalpointer_ner.io.tags import UNKNOWN_TAG, tags_to_spans
from globalpointer_ner.io.words import Offsets

# Stands, in what a reader says, for the tags' scheme, which is known only at the end.
SCHEME = "\0"
# As the `tags_field` option, it says that no field holds entities.
NO_FIELD = "none"
_MAX_INFERENCES = 6
_MAX_FIELD_NAMES = 100


@dataclass(frozen=True)
class RawRecord:
    """A record of a JSON file, a table or a dataset, before its fields are understood."""

    value: Any
    location: str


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


@dataclass
class _SourceState:
    """What the files of one source share: what was said of them, and the fields that `tags_field` could name."""

    said: set[str] = field(default_factory=set)
    field_names: dict[str, None] = field(default_factory=dict)
    has_tags_field: bool = False


@dataclass
class Reading:
    """The state of reading one file.

    Attributes:
        labels: False when only the text is wanted, so that every record is kept and its annotations are not judged.
        predictions: The entities that are wanted are a model's, to be scored.
        format: The name of the record format that read the latest record.
        held: Documents that later records may add to. They are given out when the file ends.
        span_field: The field in which the file's records have had their spans so far.
        dash_is_outside: The file has no O, so that the tag `-` stands for it.
        has_scores: Some entity had a score, so that the file holds predictions.
        conflict: The error to raise at the end unless the file holds predictions, which keep their input's gold.
    """

    name: str
    source: Source
    findings: Findings
    labels: bool = True
    predictions: bool = False
    format: str | None = None
    held: dict[Hashable, Document] = field(default_factory=dict)
    span_field: str | None = None
    dash_is_outside: bool = False
    has_scores: bool = False
    conflict: DataError | None = None
    tag_statistics: TagStatistics = field(default_factory=TagStatistics)
    _offset_statistics: OffsetStatistics = field(default_factory=OffsetStatistics)
    _inferences: dict[str, None] = field(default_factory=dict)
    _shared: _SourceState = field(default_factory=_SourceState)

    def __post_init__(self) -> None:
        self._converter = OffsetConverter(self.source.offsets, self.findings, self.say)

    def of_file(self, name: str, source: Source | None = None) -> "Reading":
        """The reading of one of this source's files."""
        return Reading(name, source or self.source, self.findings, self.labels, self.predictions, _shared=self._shared)

    def at(self, line: int) -> str:
        return f"{self.name}:{line}"

    def set_options(self, **options: Any) -> None:
        """Take reading options from the file itself."""
        self.source = self.source.model_copy(update=options)
        self._converter.option = self.source.offsets

    def say(self, *inferences: str) -> None:
        """Add to the one line that tells how the file was read."""
        for inference in inferences:
            if len(self._inferences) < _MAX_INFERENCES:
                self._inferences[inference] = None

    def wants(self, name: str) -> bool:
        """Whether `tags_field` allows this field to be read. The name is noted, so that a misspelling shows."""
        wanted = self.source.tags_field
        if wanted is None:
            return True
        if len(self._shared.field_names) < _MAX_FIELD_NAMES:
            self._shared.field_names[name] = None
        self._shared.has_tags_field |= name == wanted
        return name == wanted

    def finish(self) -> None:
        """Report what only the whole file shows, and say how it was read."""
        self._offset_statistics.report(self.findings)
        if error := self.tag_statistics.error(self.source):
            self.findings.fail(error)
        if self.conflict and not (self.has_scores or self.predictions):
            self.findings.fail(self.conflict)
        line = "; ".join(self._inferences).replace(SCHEME, self.tag_statistics.scheme())
        if line and line not in self._shared.said:
            self._shared.said.add(line)
            logger.info("%s: %s", self.name, line)

    def finish_source(self) -> None:
        """Refuse a `tags_field` that none of the source's files has."""
        wanted = self.source.tags_field
        if not self.labels or not wanted or wanted == NO_FIELD or self._shared.has_tags_field:
            return
        message = f"nothing here is named `{wanted}`, as `tags_field` says"
        if self._shared.field_names:
            self.findings.fail(DataError(message, self.name, suggest(wanted, self._shared.field_names)))
        else:  # The option may be meant for another of the command's files.
            self.findings.warn("no fields", self.name, f"{message}; `tag_columns` chooses columns that have no names")

    def from_annotations(
        self,
        text: str,
        annotations: Iterable[Annotation],
        location: str,
        convention: Convention = None,
        words: Offsets | None = None,
    ) -> Entities:
        """Entities from offsets that are checked against the text, and from mentions that have no offsets.

        A wrong annotation on a line of its own is one finding. Any other fails its whole record.
        """
        typed = [self.typed(each, location) for each in annotations]
        placed = [each for each in typed if each.has_offsets]
        checked = []
        for each in self._converter.to_characters(text, placed, location, convention, words):
            try:
                offsets.check(text, each, location)
            except DataError as error:
                if each.location is None:
                    raise
                self.findings.fail(error)
            else:
                checked.append(each)
        if not self.source.offsets:
            self._offset_statistics.add(text, checked, location, convention == "inclusive", words)
        return self.from_checked(text, checked + [each for each in typed if not each.has_offsets], location)

    def from_checked(self, text: str, annotations: Sequence[Annotation], location: str) -> Entities:
        """Entities from annotations whose offsets, if they have any, are known to be right."""
        placed = [each for each in annotations if each.has_offsets]
        if len(placed) < len(annotations):
            placed += self._aligned(text, [each for each in annotations if not each.has_offsets], location)
        spans = []
        fields = {}
        lines: dict[int, str] = {}
        for each in placed:
            span = Span(each.start, each.end, each.label)
            if each.score is not None:
                span = Entity(*span.key, text[span.start : span.end], each.score)
                self.has_scores = True
            if trimmed := self._trimmed(text, span, each.location or location):
                spans.append(trimmed)
                if each.fields:
                    fields[trimmed.key] = each.fields
                if each.location:
                    lines.setdefault(trimmed.start, each.location)
        return Entities(self._distinct(text, spans, location), fields, lines)

    def from_tags(
        self, text: str, columns: Sequence[Sequence[str]], words: Offsets, locations: Sequence[str], bare: bool = False
    ) -> Entities:
        """Entities from columns that have a tag for each word. The `bare_tags` option overrules `bare`."""
        bare = bare if self.source.bare_tags is None else self.source.bare_tags
        spans = []
        for tags in columns:
            found = tags_to_spans(tags, words, locations, bare)
            self.tag_statistics.add(tags, locations, bare, len(found))
            spans += found
        unknown = UNKNOWN_TAG in columns[0] and not self.dash_is_outside
        if unknown:
            message = "the tag `-` marks a word whose entity is unknown, so this text counts as incompletely labelled"
            location = locations[columns[0].index(UNKNOWN_TAG)]
            self.findings.warn("unknown tag", location, f'{message}; `rename_tags: {{"-": O}}` says that it has none')
        return Entities(self.tidy(text, spans, locations[0] if locations else self.name), complete=not unknown)

    def exact(self, text: str, given: Iterable[Span], location: str) -> tuple[Span, ...]:
        """Spans that are known to count characters, checked against the text."""
        spans = []
        for span in given:
            if not isinstance(span, Span):
                raise DataError(f"{span!r:.60} is not a span", location, 'Give each entity as Span(0, 4, "PER").')
            annotation = offsets.typed(Annotation(*span.key), location)
            offsets.check(text, replace(annotation, mention=getattr(span, "text", None)), location)
            spans.append(replace(span, start=annotation.start, end=annotation.end, label=annotation.label))
        return self.tidy(text, spans, location)

    def tag_name(self, value: Any, location: str) -> str:
        """A tag as `tag_names` and `rename_tags` make it."""
        names = self.source.tag_names
        renamed = self.source.rename_tags
        if names and isinstance(value, str) and value.isdecimal() and value not in renamed and value not in names:
            value = int(value[:9])
        if isinstance(value, str) or str(value) in renamed:
            return renamed.get(str(value), value)
        if type(value) is int and value < 0:
            hint = f"`datasets` marks unlabelled words so. Use a labelled split, or set `rename_tags: {{{value}: O}}`."
            raise DataError(f"a tag is {value}", location, hint)
        if type(value) is not int or not names or value >= len(names):
            hint = "List the tags' names in order with the `tag_names` option: [O, B-PER, I-PER, ...]."
            raise DataError(f"the tag {value!r:.40} has no name", location, hint)
        return renamed.get(names[value], names[value])

    def typed(self, annotation: Annotation, location: str) -> Annotation:
        """The annotation with whole numbers for offsets, and a name for a label."""
        label = annotation.label
        if type(label) is int:
            if self.source.tag_names or str(label) in self.source.rename_tags:
                annotation = replace(annotation, label=self.tag_name(label, location))
            else:
                message = f"a span's label is the number {label}; name the numbers with the `tag_names` option"
                self.findings.warn("numbered label", location, message)
        return offsets.typed(annotation, location)

    def tidy(self, text: str, spans: Iterable[Span], location: str) -> tuple[Span, ...]:
        """The spans trimmed of whitespace, without repeats, in reading order."""
        return self._distinct(text, filter(None, (self._trimmed(text, each, location) for each in spans)), location)

    def _distinct(self, text: str, spans: Iterable[Span], location: str) -> tuple[Span, ...]:
        kept: dict[tuple[int, int, str], Span] = {}
        for span in spans:
            if span.key in kept:
                mention = text[span.start : span.end]
                self.findings.notice("repeated span", location, f"{span.label} {mention!r:.60} is marked twice")
            kept[span.key] = span
        return tuple(outer_first(kept.values()))

    def _trimmed(self, text: str, span: Span, location: str) -> Span | None:
        mention = text[span.start : span.end]
        trimmed = mention.strip()
        if not trimmed:
            self.findings.warn("blank span", location, f"a {span.label} span holds only whitespace; left out")
            return None
        if mention == trimmed:
            return span
        self.findings.notice("trimmed", location, f"whitespace trimmed from {span.label} {mention!r:.60}")
        start = span.end - len(mention.lstrip())
        moved = replace(span, start=start, end=start + len(trimmed))
        return replace(moved, text=trimmed) if isinstance(moved, Entity) else moved

    def _aligned(self, text: str, annotations: Sequence[Annotation], location: str) -> list[Annotation]:
        """An annotation for each occurrence of these mentions."""
        self.say("mentions without offsets are marked wherever they occur")
        by_mention = {Mention(each.mention.strip(), each.label): each for each in annotations}
        alignment = align_mentions(text, [Mention(each.mention, each.label) for each in annotations])
        for mention in alignment.not_found:
            message = f"the {mention.label} mention {mention.text!r:.60} is not found in its text; left out"
            self.findings.warn("mention not found", by_mention[mention].location or location, message)
        return [
            replace(by_mention[alignment.mentions[span]], start=span.start, end=span.end) for span in alignment.spans
        ]
