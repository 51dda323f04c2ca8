"""From records to their edits: tag, find each name everywhere else, unite what overlaps, and replace it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from globalpointer_ner.documents import Entity
from globalpointer_ner.redaction.edits import Edit
from globalpointer_ner.redaction.lexicon import Lexicon, lexicon_for
from globalpointer_ner.redaction.names import LIKELY_SCORE, Mention, Name, NameFinder, widen
from globalpointer_ner.redaction.parts import Content, Part, read_parts
from globalpointer_ner.redaction.records import Record
from globalpointer_ner.redaction.replacements import MASK, Style, numbered, pseudonyms
from globalpointer_ner.redaction.tagging import TaggedRecord, add_entities
from globalpointer_ner.redaction.tokens import repeated_mentions, split_mentions
from globalpointer_ner.taggers.protocol import Tagger

# The edits of a record, by the number of the field, as its `locate` gives them.
FieldEdits = dict[int, list[Edit]]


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
        labels = frozenset(self.tagger.labels)
        tagged = []
        for record in records:
            parts = read_parts(record, labels, self.text_field, self.text_only)
            tagged.append(TaggedRecord(record.location, parts, [[] for _ in parts]))
        add_entities(tagged, self.tagger, self.thresholds)
        return tagged

    def redact(self, record: TaggedRecord, known: Sequence[Name] = ()) -> RedactedRecord:
        """The edits that hide a record's entities, and any `known` names."""
        found = [self._passing(part, entities) for part, entities in zip(record.parts, record.entities, strict=True)]
        names = [mention.name for mentions in found for mention in mentions]
        if not names and not known:
            return RedactedRecord()
        texts = [part.passage.text for part in record.parts]
        lexicon = lexicon_for(part.passage.text for part in record.parts if part.content is Content.PROSE)
        finder = NameFinder([*names, *known], lexicon)
        name_by_text = {name.text: name for name in names}

        hidden: list[list[Mention]] = []
        for part, mentions in zip(record.parts, found, strict=True):
            searched = _searched(part, finder, texts[0], hidden[0] if hidden else [])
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

    def _passing(self, part: Part, entities: Iterable[Entity]) -> list[Mention]:
        minimum = LIKELY_SCORE if part.content is Content.VALUE else 0.0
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


def _searched(part: Part, finder: NameFinder, text: str, hidden_in_text: Sequence[Mention]) -> list[Mention]:
    """Where a record's names stand in one of its parts."""
    if not part.holds_tokens:
        return list(finder.mentions(part.passage))
    tokens = part.passage.text
    # Tokens lack the context that tells a name from a word, and the text has settled that already.
    repeated = list(repeated_mentions(hidden_in_text, text, tokens))
    return repeated or [*split_mentions(hidden_in_text, text, tokens), *finder.mentions(part.passage)]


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
