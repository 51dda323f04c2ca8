"""Run a tagger on the parts of records."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from globalpointer_ner.documents import Document, Entity
from globalpointer_ner.errors import RunError
from globalpointer_ner.redaction.edits import DecodedText
from globalpointer_ner.redaction.parts import Content, Part
from globalpointer_ner.taggers.combining import members, unadjusted
from globalpointer_ner.taggers.patterns import PatternTagger
from globalpointer_ner.taggers.protocol import Tagger
from globalpointer_ner.taggers.words import WordTagger

# The threshold of labels that are not hidden. Their entities would displace overlapping ones that are.
_UNREACHABLE = 1 - 1e-12


class TaggedRecord(NamedTuple):
    """A record's parts, and for each the entities that were found in it."""

    location: str
    parts: list[Part]
    entities: list[list[Entity]]


class _Reading(NamedTuple):
    """A text to tag: a passage's own, or that of `spaced`."""

    text: str
    spaced: DecodedText | None = None

    def in_passage(self, entity: Entity) -> Entity:
        if self.spaced is None:
            return entity
        [(start, end)] = self.spaced.source_ranges(entity.start, entity.end)
        return replace(entity, start=start, end=end)


def add_entities(records: Sequence[TaggedRecord], tagger: Tagger, thresholds: Mapping[str, float]) -> None:
    """Each member of a tagger file runs alone, so that none hides another's entities."""
    for member in members(tagger):
        if thresholds.keys().isdisjoint(member.labels):
            continue
        is_rule = _is_rule(member)
        readings = [
            (reading, record.location, entities)
            for record in records
            for part, entities in zip(record.parts, record.entities, strict=True)
            for reading in _readings(part, is_rule)
        ]
        found = _entities_by_text(member, {reading.text: location for reading, location, _ in readings}, thresholds)
        for reading, _, entities in readings:
            entities.extend(map(reading.in_passage, found[reading.text]))


def _is_rule(tagger: Tagger) -> bool:
    return isinstance(unadjusted(tagger), PatternTagger | WordTagger)


def _readings(part: Part, is_rule: bool) -> Iterator[_Reading]:
    passage = part.passage
    if part.content is Content.SEARCHED or (part.content is Content.CODE and not is_rule) or not passage.text.strip():
        return
    yield _Reading(passage.text)
    # A rule matches only whole words.
    if is_rule and passage.joints and (spaced := passage.spaced()).length > len(passage.text):
        yield _Reading(spaced.joined(), spaced)


def _entities_by_text(
    tagger: Tagger, locations: Mapping[str, str], thresholds: Mapping[str, float]
) -> dict[str, list[Entity]]:
    documents = [Document(text, location=location) for text, location in locations.items()]
    own_thresholds = {label: thresholds.get(label, _UNREACHABLE) for label in tagger.labels}
    found = {}
    for document, entities in zip(documents, tagger.tag(documents, threshold=own_thresholds), strict=True):
        if entities is None:
            hint = "Nothing was written, since the copy would have kept its names. Try again."
            raise RunError("the tagger failed on this text", document.location, hint)
        found[document.text] = entities
    return found
