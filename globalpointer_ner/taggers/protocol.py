"""What `predict`, `evaluate`, `redact` and `serve` need of whatever finds entities."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, runtime_checkable

from globalpointer_ner.documents import Document, Entity, TextUnit
from globalpointer_ner.inference.chunks import check_texts, chunks
from globalpointer_ner.inference.thresholds import Threshold

# The score of an entity from a tagger that has no probabilities, such as a rule. It passes every threshold.
UNSCORED = 1.0


def has_probabilities(predictions: Iterable[Iterable[Entity]]) -> bool:
    """Whether any entity has a score of its own. A word list is sure of everything."""
    return any(entity.score != UNSCORED for entities in predictions for entity in entities)


@runtime_checkable
class Tagger(Protocol):
    """Finds entities in text. A subclass needs `labels`, `fingerprint` and `tag`."""

    @property
    def labels(self) -> list[str]:
        """Every label that it can give."""

    @property
    def thresholds(self) -> dict[str, float]:
        """The probability that an entity must pass by default, for the labels that come with one."""
        return {}

    @property
    def smallest_unit(self) -> TextUnit:
        """The smallest part of a text file that holds its entities whole."""
        return "line"

    @property
    def fingerprint(self) -> str:
        """A digest that differs whenever its rules, weights or settings do. It may be slow, so ask once."""

    def tag(
        self, documents: Sequence[Document], *, threshold: Threshold | None = None
    ) -> Iterator[list[Entity] | None]:
        """Each document's entities in reading order, as they are found.

        None means that the tagger failed on that text, which stays unlabelled. It never means "no entities".

        Args:
            threshold: Replaces `thresholds`: one probability, or a mapping by label with `"*"` for the others.
        """

    def predict(self, texts: Iterable[str], *, threshold: Threshold | None = None) -> Sequence[list[Entity] | None]:
        """Like `tag`, for plain strings and all at once."""
        check_texts(texts)
        documents = [Document(text) for chunk in chunks(texts) for text in chunk]
        return list(self.tag(documents, threshold=threshold))
