"""From records to their edits: tag, find each name everywhere else, unite what overlaps, and replace it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from globalpointer_ner.documents import Document, Entity
from globalpointer_ner.errors import RunError
from globalpointer_ner.redaction.edits import Edit
from globalpointer_ner.redaction.lexicon import Lexicon, lexicon_for
from globalpointer_ner.redaction.names import LIKELY, Mention, Name, NameFinder, widen
from globalpointer_ner.redaction.passages import read_passages
from globalpointer_ner.redaction.records import Content, Part, Record, read_parts, repeated_mentions
from globalpointer_ner.redaction.replacements import MASK, Style, numbered, pseudonyms
from globalpointer_ner.redaction.words import WORD, fold
from globalpointer_ner.taggers.combining import AdjustedTagger, members
from globalpointer_ner.taggers.patterns import PatternTagger
from globalpointer_ner.taggers.protocol import Tagger
from globalpointer_ner.taggers.words import WordTagger

# A miss costs more than a false alarm. docs/results.md has the figures that this rests on.
DEFAULT_THRESHOLD = 0.05
# For labels that are not hidden. Their entities would displace overlapping ones that are.
_UNREACHABLE = 1 - 1e-12

# The edits of a record, by the number of the field, as its `locate` gives them.
FieldEdits = dict[int, list[Edit]]


class TaggedRecord(NamedTuple):
    """A record's parts, and for each the entities that were found in it."""

    parts: list[Part]
    entities: list[list[Entity]]


class Replacement(NamedTuple):
    label: str
    text: str
    replacement: str


@dataclass
class RedactedRecord:
    """What changes in a record, and the names that the tagger found in it."""

    edits: FieldEdits = field(default_factory=lambda: defaultdict(list))
    replacements: list[Replacement] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)


@dataclass(frozen=True)
class Redactor:
    """Works out the edits of records.

    Attributes:
        thresholds: For each label that is hidden, the score that its entities must pass.
        key: The secret of pseudonyms.
        text_field: The field that holds a record's text, if it has no usual name.
        text_only: Tag only that field.
    """

    tagger: Tagger
    thresholds: Mapping[str, float]
    style: Style = "number"
    key: bytes = b""
    text_field: str | None = None
    text_only: bool = False

    def tag(self, records: Sequence[Record]) -> list[TaggedRecord]:
        """Run the tagger. Each member of a tagger file runs alone, so that none hides another's entities."""
        labels = frozenset(self.tagger.labels)
        all_parts = [read_parts(record, labels, self.text_field, self.text_only) for record in records]
        tagged = [TaggedRecord(parts, [[] for _ in parts]) for parts in all_parts]
        for member in members(self.tagger):
            if self.thresholds.keys().isdisjoint(member.labels):
                continue
            skipped = {Content.SEARCHED} if _is_rule(member) else {Content.SEARCHED, Content.CODE}
            locations = {
                part.passage.text: record.location
                for record, parts in zip(records, all_parts, strict=True)
                for part in parts
                if part.content not in skipped and part.passage.text.strip()
            }
            found = self._entities_by_text(member, locations)
            for record in tagged:
                for part, entities in zip(*record, strict=True):
                    entities += () if part.content in skipped else found.get(part.passage.text, ())
        return tagged

    def redact(self, record: TaggedRecord, known: Sequence[Name] = ()) -> RedactedRecord:
        """The edits that hide a record's entities, and any `known` names."""
        found = [self._passing(part, entities) for part, entities in zip(*record, strict=True)]
        names = [mention.name for mentions in found for mention in mentions]
        if not names and not known:
            return RedactedRecord()
        texts = [part.passage.text for part in record.parts]
        lexicon = lexicon_for(part.passage.text for part in record.parts if part.content is Content.PROSE)
        finder = NameFinder([*names, *known], lexicon)
        name_by_text = {name.text: name for name in names}

        hidden: list[list[Mention]] = []
        for part, mentions in zip(record.parts, found, strict=True):
            repeated = repeated_mentions(hidden[0], texts[0], part.passage.text) if part.repeats_text else ()
            # Tokens lack the context that tells a name from a word, and the text has settled that already.
            searched = [*repeated] or finder.mentions(part.passage)
            # However short or ordinary it is, a name that fills a nested field is the text of a mention.
            if part.is_nested and (name := name_by_text.get(part.passage.text)):
                mentions = [*mentions, Mention(0, len(name.text), name)]
            hidden.append(_united(widen(mention, part.passage) for mention in [*mentions, *searched]))
        places = [(part, mention) for part, own in zip(record.parts, hidden, strict=True) for mention in own]
        replacements = self._replacements([mention.name for _, mention in places], lexicon, texts)

        redacted = RedactedRecord(names=names)
        for part, (start, end, name), replacement in _joined(places, replacements):
            redacted.replacements.append(Replacement(name.label, part.passage.text[start:end], replacement))
            for number, edit in self._edits(part, start, end, replacement):
                redacted.edits[number].append(edit)
        return redacted

    def _entities_by_text(self, tagger: Tagger, locations: Mapping[str, str]) -> dict[str, list[Entity]]:
        documents = [Document(text, location=location) for text, location in locations.items()]
        thresholds = {label: self.thresholds.get(label, _UNREACHABLE) for label in tagger.labels}
        found = {}
        for document, entities in zip(documents, tagger.tag(documents, threshold=thresholds), strict=True):
            if entities is None:
                hint = "Nothing was written, since the copy would have kept its names. Try again."
                raise RunError("the tagger failed on this text", document.location, hint)
            found[document.text] = entities
        return found

    def _passing(self, part: Part, entities: Iterable[Entity]) -> list[Mention]:
        minimum = LIKELY if part.content is Content.VALUE else 0.0
        mentions = [
            Mention(entity.start, entity.end, Name(entity.text, entity.label, entity.score))
            for entity in entities
            if entity.label in self.thresholds and entity.score > max(minimum, self.thresholds[entity.label])
        ]
        if part.annotated and part.annotated.label in self.thresholds:
            mentions.append(Mention(0, len(part.passage.text), part.annotated))
        return mentions

    def _replacements(self, names: Sequence[Name], lexicon: Lexicon, texts: Iterable[str]) -> list[str]:
        if self.style == "mask":
            return [MASK] * len(names)
        return pseudonyms(names, lexicon, self.key) if self.style == "pseudonym" else numbered(names, lexicon, texts)

    def _edits(self, part: Part, start: int, end: int, replacement: str) -> Iterator[tuple[int, Edit]]:
        for passage_edit in part.passage.edits(start, end, replacement):
            for number, own, edit in part.field_edits(passage_edit):
                if own.kind == "number":
                    edit = Edit(0, len(own.text), "0")
                elif self.style == "mask":
                    edit = edit._replace(text=MASK * (edit.end - edit.start))
                yield number, own.locate(edit)


class FileRedactor:
    """A redactor for the records of one file.

    A name from any record may also stand in what describes the whole file, such as its metadata. So that memory stays
    flat, only the names that share a word with the `watch`ed texts are remembered.

    Args:
        on_record: Told of each record that has fields.
    """

    def __init__(self, redactor: Redactor, on_record: Callable[[Record, RedactedRecord], None]) -> None:
        self._redactor = redactor
        self._on_record = on_record
        self._watched_words: set[str] = set()
        self._names: dict[tuple[str, str], Name] = {}

    def watch(self, texts: Iterable[str]) -> None:
        passages = (passage for text in texts for passage in read_passages(text))
        self._watched_words.update(fold(word) for passage in passages for word in WORD.findall(passage.text))

    def edits(self, records: Sequence[Record]) -> list[FieldEdits]:
        return self._edits(records, known=())

    def edits_of_watched(self, record: Record) -> FieldEdits:
        """The edits of a record that was watched, with the names of all the records before it."""
        return self._edits([record], list(self._names.values()))[0]

    def holds_watched_name(self, text: str) -> bool:
        finder = NameFinder(self._names.values(), lexicon_for([]))
        return any(finder.mentions(read_passages(text)[0]))

    def _edits(self, records: Sequence[Record], known: Sequence[Name]) -> list[FieldEdits]:
        edits = []
        for record, tagged in zip(records, self._redactor.tag(records), strict=True):
            redacted = self._redactor.redact(tagged, known)
            for name in redacted.names:
                if not self._watched_words.isdisjoint(map(fold, WORD.findall(name.text))):
                    self._names[name.text, name.label] = name
            if record.fields:
                self._on_record(record, redacted)
            edits.append(redacted.edits)
        return edits


def _is_rule(tagger: Tagger) -> bool:
    return isinstance(tagger.tagger if isinstance(tagger, AdjustedTagger) else tagger, PatternTagger | WordTagger)


def _united(mentions: Iterable[Mention]) -> list[Mention]:
    """One mention for each run of overlapping ones, with the name of the longest, or else of the first given."""
    united: list[Mention] = []
    longest = 0
    for start, end, name in sorted(mentions, key=lambda mention: mention.start):
        if not united or start >= united[-1].end:
            united.append(Mention(start, end, name))
            longest = end - start
        else:
            last = united[-1]
            united[-1] = Mention(last.start, max(last.end, end), name if end - start > longest else last.name)
            longest = max(longest, end - start)
    return united


def _joined(places: Sequence[tuple[Part, Mention]], replacements: Sequence[str]) -> list[tuple[Part, Mention, str]]:
    """The mentions with their replacements. Parts of one name that follow each other become one."""
    joined: list[tuple[Part, Mention, str]] = []
    for (part, mention), replacement in zip(places, replacements, strict=True):
        if joined and replacement != MASK:
            last_part, last, last_replacement = joined[-1]
            is_next = last_part is part and part.passage.text[last.end : mention.start] in ("", " ", "-", "‑")
            if is_next and last_replacement == replacement and last.name.text != mention.name.text:
                mention = mention._replace(start=joined.pop()[1].start)
        joined.append((part, mention, replacement))
    return joined
