"""Taggers made of other taggers: several in order of priority, and one with other labels or thresholds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from globalpointer_ner.documents import Document, Entity, TextUnit, outer_first
from globalpointer_ner.inference.thresholds import Threshold, threshold_by_label
from globalpointer_ner.storage.digests import digest
from globalpointer_ner.taggers.protocol import Tagger


class TaggerList(Tagger):
    """Several taggers. Where their entities overlap, the earlier tagger wins; one tagger's own may still nest.

    A text that any of them fails on stays unlabelled, since the others' entities would pass for all of them.
    """

    def __init__(self, taggers: Iterable[Tagger]) -> None:
        self.taggers = list(taggers)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for tagger in self.taggers for label in tagger.labels))

    @property
    def thresholds(self) -> dict[str, float]:
        return _lowest(pair for tagger in self.taggers for pair in tagger.thresholds.items())

    @property
    def smallest_unit(self) -> TextUnit:
        return max((tagger.smallest_unit for tagger in self.taggers), key=get_args(TextUnit).index)

    @property
    def fingerprint(self) -> str:
        return digest(tagger.fingerprint for tagger in self.taggers)

    def tag(
        self, documents: Sequence[Document], *, threshold: Threshold | None = None
    ) -> Iterator[list[Entity] | None]:
        given = threshold_by_label(threshold, self.labels)
        streams = [
            tagger.tag(documents, threshold={label: given[label] for label in tagger.labels if label in given})
            for tagger in self.taggers
        ]
        return (_merge(document.text, found) for document, *found in zip(documents, *streams, strict=True))


class AdjustedTagger(Tagger):
    """A tagger with its labels renamed or left out, and with other default thresholds.

    Args:
        names: The new name of each label that is kept.
        threshold: By the new names.
    """

    def __init__(self, tagger: Tagger, names: Mapping[str, str], threshold: Threshold | None = None) -> None:
        self.tagger = tagger
        self._names = names
        self._defaults = threshold_by_label(threshold, self.labels)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(self._names.values()))

    @property
    def thresholds(self) -> dict[str, float]:
        own = self.tagger.thresholds
        return _lowest((new, self._defaults.get(new, own[old])) for old, new in self._names.items() if old in own)

    @property
    def smallest_unit(self) -> TextUnit:
        return self.tagger.smallest_unit

    @property
    def fingerprint(self) -> str:
        return digest(repr((self.tagger.fingerprint, self._names, self._defaults)))

    def tag(
        self, documents: Sequence[Document], *, threshold: Threshold | None = None
    ) -> Iterator[list[Entity] | None]:
        given = self._defaults | threshold_by_label(threshold, self.labels)
        by_old_name = {old: given[new] for old, new in self._names.items() if new in given}
        found = self.tagger.tag(documents, threshold=by_old_name)
        return (None if entities is None else self._rename(entities) for entities in found)

    def _rename(self, entities: Iterable[Entity]) -> list[Entity]:
        """Two labels of one span may get the same name. The higher score then stays."""
        kept = sorted((entity for entity in entities if entity.label in self._names), key=lambda entity: entity.score)
        renamed = (replace(entity, label=self._names[entity.label]) for entity in kept)
        return outer_first({entity.key: entity for entity in renamed}.values())


def members(tagger: Tagger) -> list[Tagger]:
    """The taggers of a `TaggerList`, or else the tagger itself: for callers that need overlapping entities too."""
    return tagger.taggers if isinstance(tagger, TaggerList) else [tagger]


def unadjusted(tagger: Tagger) -> Tagger:
    """The tagger inside an `AdjustedTagger`, or else the tagger itself: for callers that ask what kind it is."""
    return tagger.tagger if isinstance(tagger, AdjustedTagger) else tagger


def without_overlaps(text: str, groups: Iterable[Sequence[Entity]]) -> list[Entity]:
    """The entities that overlap none that was kept from an earlier group, in reading order."""
    taken = bytearray(len(text))
    kept = []
    for group in groups:
        free = [entity for entity in group if taken.find(1, entity.start, entity.end) < 0]
        for entity in free:
            taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
        kept += free
    return outer_first(kept)


def longest_first(text: str, entities: Iterable[Entity]) -> list[Entity]:
    """Flat entities: of those that overlap, the longest stays, and then the first."""
    ordered = sorted(entities, key=lambda entity: (entity.start - entity.end, entity.start))
    return without_overlaps(text, ([entity] for entity in ordered))


def _merge(text: str, found: Sequence[list[Entity] | None]) -> list[Entity] | None:
    answers = [entities for entities in found if entities is not None]
    return without_overlaps(text, answers) if len(answers) == len(found) else None


def _lowest(thresholds: Iterable[tuple[str, float]]) -> dict[str, float]:
    lowest: dict[str, float] = {}
    for label, threshold in thresholds:
        lowest[label] = min(threshold, lowest.get(label, threshold))
    return lowest
