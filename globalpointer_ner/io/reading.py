"""What every reader shares: the file's name and options, and the checks that turn marks and tags into spans."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document, Entity, Span, outer_first
from globalpointer_ner.errors import DataError, Findings, logger
from globalpointer_ner.io import offsets
from globalpointer_ner.io.offset_checks import OffsetTally
from globalpointer_ner.io.offsets import Mark
from globalpointer_ner.io.tag_checks import TagTally
from globalpointer_ner.io.tags import tags_to_spans
from globalpointer_ner.io.words import Offsets, split_words

# Stands, in what a reader says, for the tags' scheme, which is known only at the end.
SCHEME = "\0"
_MOST_SAID = 6

# How a format counts offsets, unless the file shows otherwise. `utf16?` is a layout that tools of both kinds write.
Habit = Literal["inclusive", "utf16", "utf16?"] | None


class Raw(NamedTuple):
    """A record of a JSON file, a table or a dataset, before its fields are understood."""

    value: Any
    location: str


@dataclass
class Reading:
    """The reading of one file.

    Attributes:
        labels: False when only the text is wanted, so that every record is kept and its annotations are not judged.
        announced: What has been said of the source's other files, and need not be said again.
        held: Documents that later records may add to. They are given out when the file ends.
    """

    name: str
    source: Source
    findings: Findings
    labels: bool = True
    announced: set[str] = field(default_factory=set)
    held: dict[Hashable, Document] = field(default_factory=dict)
    _said: dict[str, None] = field(default_factory=dict)
    _offsets: OffsetTally = field(default_factory=OffsetTally)
    _tags: TagTally = field(default_factory=TagTally)
    _counts_utf16: bool | None = None

    def at(self, line: int) -> str:
        return f"{self.name}:{line}"

    def say(self, *inferences: str) -> None:
        """Add to the one line that tells how the file was read."""
        for inference in inferences:
            if len(self._said) < _MOST_SAID:
                self._said[inference] = None

    def finish(self) -> None:
        line = "; ".join(self._said).replace(SCHEME, self._tags.scheme())
        self._offsets.report(self.findings)
        if fault := self._tags.fault(self.source):
            self.findings.fail(fault)
        if line and line not in self.announced:
            self.announced.add(line)
            logger.info("%s: %s", self.name, line)

    def spans(
        self, text: str, marks: Iterable[Mark], location: str, habit: Habit = None, words: Offsets | None = None
    ) -> tuple[Span, ...]:
        """Spans from offsets, checked against the text and against the mention where there is one."""
        marks = self._in_characters(text, [self._named(mark, location) for mark in marks], location, habit, words)
        spans = [_span(text, mark, location) for mark in marks]
        if not self.source.offsets:
            self._offsets.add(text, marks, location, habit == "inclusive", words)
        return self.tidy(text, spans, location)

    def placed_spans(self, text: str, marks: Iterable[Mark], location: str) -> tuple[tuple[Span, ...], dict[int, str]]:
        """Like `spans`, for marks on lines of their own, with the line at each start. Each wrong one is a finding."""
        marks = self._in_characters(text, [self._named(mark, location) for mark in marks], location, None, None)
        places: dict[int, str] = {}
        spans, good = [], []
        for mark in marks:
            try:
                tidied = self.tidy(text, [_span(text, mark, location)], mark.location or location)
            except DataError as error:
                self.findings.fail(error)
                continue
            good.append(mark)
            for span in tidied:
                spans.append(span)
                places.setdefault(span.start, mark.location or location)
        if not self.source.offsets:
            self._offsets.add(text, good, location, False, None)
        return self.tidy(text, spans, location), places

    def exact(self, text: str, given: Iterable[Span], location: str) -> tuple[Span, ...]:
        """Spans that are known to count characters, checked against the text."""
        spans = []
        for span in given:
            if not isinstance(span, Span):
                raise DataError(f"{span!r:.60} is not a span", location, 'Give each entity as Span(0, 4, "PER").')
            mark = offsets.typed(Mark(*span.key, getattr(span, "text", None)), location)
            offsets.check(text, mark, location)
            spans.append(replace(span, start=mark.start, end=mark.end, label=mark.label))
        return self.tidy(text, spans, location)

    def tag_name(self, value: Any, location: str) -> str:
        """A tag as `tag_names` and `rename_tags` make it."""
        names, renamed = self.source.tag_names, self.source.rename_tags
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

    def tagged(self, tags: Sequence[str], words: Offsets, locations: Sequence[str], bare: bool = False) -> list[Span]:
        """Spans from a tag for each word. `bare` is the reader's guess, which the `bare_tags` option overrules."""
        bare = bare if self.source.bare_tags is None else self.source.bare_tags
        spans = tags_to_spans(tags, words, locations, bare)
        self._tags.add(tags, locations, bare, len(spans))
        return spans

    def tidy(self, text: str, spans: Iterable[Span], location: str) -> tuple[Span, ...]:
        """Trimmed of whitespace, without repeats, in reading order."""
        kept: dict[tuple[int, int, str], Span] = {}
        for span in spans:
            mention = text[span.start : span.end]
            if not mention.strip():
                self.findings.warn("blank span", location, f"a {span.label} span holds only whitespace; left out")
                continue
            if mention != mention.strip():
                self.findings.notice("trimmed", location, f"whitespace trimmed from {span.label} {mention!r:.60}")
                start = span.end - len(mention.lstrip())
                span = Span(start, start + len(mention.strip()), span.label)
            if span.key in kept:
                self.findings.notice("repeated span", location, f"{span.label} {mention!r:.60} is marked twice")
            kept[span.key] = span
        return tuple(outer_first(kept.values()))

    def _named(self, mark: Mark, location: str) -> Mark:
        if type(mark.label) is int:
            if self.source.tag_names or str(mark.label) in self.source.rename_tags:
                mark = mark._replace(label=self.tag_name(mark.label, location))
            else:
                message = f"a span's label is the number {mark.label}; name the numbers with the `tag_names` option"
                self.findings.warn("numbered label", location, message)
        return offsets.typed(mark, location)

    def _in_characters(
        self, text: str, marks: list[Mark], location: str, habit: Habit, words: Offsets | None
    ) -> list[Mark]:
        named = self.source.offsets
        if (named or habit) == "inclusive":
            marks = [mark._replace(end=mark.end + 1) for mark in marks]
            if not named:
                self.say("ends are inclusive")
        if named == "words":
            words = words or split_words(text)
            return [offsets.from_words(mark, words, location) for mark in marks]
        if named in ("utf16", "lf"):
            return offsets.moved(marks, offsets.from_utf16(text) if named == "utf16" else offsets.from_lf(text))
        if named or not marks:
            return marks
        if offsets.has_wide_characters(text):
            converted = offsets.moved(marks, offsets.from_utf16(text))
            if habit in ("utf16", "utf16?"):
                marks = self._utf16_or_not(text, marks, converted, location, habit == "utf16")
            else:
                marks = self._if_proven(text, marks, converted, location, "utf16", "an emoji as two characters")
        if "\r\n" in text:
            converted = offsets.moved(marks, offsets.from_lf(text))
            marks = self._if_proven(text, marks, converted, location, "lf", "a CRLF line end as one character")
        if not unicodedata.is_normalized("NFC", text):
            _refuse_composed_offsets(text, marks, location)
        return marks

    def _if_proven(
        self, text: str, marks: list[Mark], converted: list[Mark], location: str, option: str, counted: str
    ) -> list[Mark]:
        """Offsets that fit far better when counted another way. Only mentions can prove that they were."""
        wrong = offsets.misfits(text, converted)
        if 2 * wrong >= offsets.misfits(text, marks):
            return marks
        if any(mark.mention is None for mark in marks):
            hint = f"Set the option `offsets: {option}`, or `exclusive` if they are right."
            raise DataError(f"the offsets cut words, and seem to count {counted}", location, hint)
        self.findings.notice(option, location, f"offsets count {counted}, as the mentions show; converted")
        return converted

    def _utf16_or_not(
        self, text: str, marks: list[Mark], converted: list[Mark], location: str, usual: bool
    ) -> list[Mark]:
        """doccano counts UTF-16 units, but hands back untouched the offsets that a Python script gave it."""
        plain, wide = offsets.misfits(text, marks), offsets.misfits(text, converted)
        if usual and wide and not plain:
            message = "the offsets fit only as characters, not as doccano's UTF-16 units, and are read so"
            self.findings.warn("not utf16", location, f"{message}; the option `offsets: utf16` overrules that")
            return marks
        if usual or plain != wide:
            self._counts_utf16 = usual or wide < plain
        elif self._counts_utf16 is None:
            for one, other in zip(marks, converted, strict=True):
                first, second = text[one.start : one.end].strip(), text[other.start : other.end].strip()
                if first != second:
                    message = f"a span is {first!r:.40}, or {second!r:.40} if an emoji counts as two, as in doccano"
                    raise DataError(message, location, "Set the option `offsets: exclusive` or `offsets: utf16`.")
        if not self._counts_utf16:
            return marks
        self.say("offsets count UTF-16 units")
        return converted


def _span(text: str, mark: Mark, location: str) -> Span:
    offsets.check(text, mark, location)
    if mark.score is None:
        return Span(mark.start, mark.end, mark.label)
    return Entity(mark.start, mark.end, mark.label, text[mark.start : mark.end], mark.score)


def _refuse_composed_offsets(text: str, marks: Sequence[Mark], location: str) -> None:
    if offsets.misfits(text, marks) and not offsets.misfits(unicodedata.normalize("NFC", text), marks):
        raise DataError(
            "the text stores accents as characters of their own (NFD), and the offsets do not count them",
            location,
            "Normalise the text to NFC, or set the option `offsets: exclusive` if they are right.",
        )
