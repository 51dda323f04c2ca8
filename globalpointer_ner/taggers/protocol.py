"""What `predict`, `evaluate`, `redact` and `serve` need of whatever finds entities."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Protocol, runtime_checkable

from globalpointer_ner.documents import Document, Entity, TextUnit
from globalpointer_ner.errors import UsageError, suggest
from globalpointer_ner.inference.chunks import check_texts, chunks
from globalpointer_ner.inference.thresholds import OTHER_LABELS, Threshold

# The score of an entity from a tagger that has no probabilities, such as a rule. It passes every threshold.
UNSCORED = 1.0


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


def threshold_by_label(threshold: Threshold | None, labels: Sequence[str]) -> dict[str, float]:
    """The probability that `threshold` gives each label, leaving out the labels for which it gives none."""
    if threshold is None:
        return {}
    given = threshold if isinstance(threshold, Mapping) else {OTHER_LABELS: threshold}
    for label, value in given.items():
        if label != OTHER_LABELS and label not in labels:
            message = f"there is a threshold for `{label}`, and the tagger has no such label"
            raise UsageError(message, hint=suggest(str(label), labels))
        if not isinstance(value, Real) or not 0 < value < 1:
            raise UsageError(f"the threshold is {value!r}", hint="It is a probability: above 0 and below 1.")
    others = dict.fromkeys(labels, given[OTHER_LABELS]) if OTHER_LABELS in given else {}
    return others | {label: given[label] for label in labels if label in given}
