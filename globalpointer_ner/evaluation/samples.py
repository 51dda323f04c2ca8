"""Gold and predicted spans as the samples that intervals and significance tests draw from."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.evaluation.scores import Predictions

RESAMPLES = 2000
# Resampling fewer units than this says little about their spread.
_ENOUGH_UNITS = 30
_PASSAGE_CHARACTERS = 500

# `[..., system, 3]`: the numbers of gold, predicted and correct entities.
Totals = NDArray[np.float64]


@dataclass(frozen=True)
class Sample:
    """Every span that gold or a system has.

    Attributes:
        units: `[span]`, the number of the independent unit that holds it: an article, a file, a text or a passage.
        labels: `[span]`.
        marks: `[span, 1 + system]`, whether gold has it, and whether each system does.
    """

    units: NDArray[np.int64]
    labels: NDArray[np.str_]
    marks: NDArray[np.bool_]

    @classmethod
    def of(cls, documents: Sequence[Document], *systems: Predictions) -> "Sample":
        """An article's sentences share names and mistakes, so articles or files are the units if there are enough."""
        by_group = len({document.group or document.file for document in documents}) >= _ENOUGH_UNITS
        by_passage = len(documents) < _ENOUGH_UNITS
        numbers: dict[Hashable, int] = {}
        units, labels, marks = [], [], []
        for index, (document, *found) in enumerate(zip(documents, *systems, strict=True)):
            sides = [{Span(*span.key) for span in spans} for spans in (document.spans, *found)]
            for span in sorted(set.union(*sides)):
                passage = span.start // _PASSAGE_CHARACTERS if by_passage else 0
                unit = (by_group and (document.group or document.file)) or (index, passage)
                units.append(numbers.setdefault(unit, len(numbers)))
                labels.append(span.label)
                marks.append([span in side for side in sides])
        return cls(np.array(units, int), np.array(labels, str), np.array(marks, bool).reshape(-1, 1 + len(systems)))

    def by_label(self) -> dict[str, "Sample"]:
        masks = {str(label): self.labels == label for label in np.unique(self.labels)}
        return {label: Sample(self.units[mask], self.labels[mask], self.marks[mask]) for label, mask in masks.items()}

    def totals(self) -> Totals:
        return _as_counts(self.marks).sum(0)

    def bootstrap(self) -> Totals:
        """The totals of each resample of the units. That is a multinomial draw over the few distinct units."""
        kinds, frequencies = self._distinct_units
        if not len(kinds):
            return self.totals()[None]
        drawn = _generator().multinomial(frequencies.sum(), frequencies / frequencies.sum(), RESAMPLES)
        return np.tensordot(drawn, kinds, 1)

    def posterior(self) -> Totals:
        """Totals drawn as if entities were independent, with Jeffreys' prior: half an entity of every outcome.

        Unlike a resample, they can hold mistakes of a kind that the data has none of.
        """
        outcomes = np.array(list(product([False, True], repeat=self.marks.shape[1]))[1:])
        frequencies = (self.marks[:, None] == outcomes).all(-1).sum(0)
        drawn = _generator().gamma(frequencies + 0.5, size=(RESAMPLES, len(outcomes)))
        return np.tensordot(drawn, _as_counts(outcomes), 1)

    def swaps(self) -> Totals:
        """The totals of two systems when a coin toss decides, for each unit, which of them gave which predictions."""
        kinds, frequencies = self._distinct_units
        swapped = _generator().binomial(frequencies, 0.5, (RESAMPLES, len(kinds)))
        return self.totals() + np.tensordot(swapped, kinds[:, ::-1] - kinds, 1)

    @cached_property
    def _distinct_units(self) -> tuple[Totals, NDArray[np.int64]]:
        """The distinct totals of a unit, and how many units have each."""
        numbers, positions = np.unique(self.units, return_inverse=True)
        counts = _as_counts(self.marks)
        by_unit = np.zeros((len(numbers), *counts.shape[1:]))
        np.add.at(by_unit, positions, counts)
        return np.unique(by_unit, axis=0, return_counts=True) if len(numbers) else (by_unit, numbers)


def _as_counts(marks: NDArray[np.bool_]) -> Totals:
    """`[span, 1 + system]` to `[span, system, 3]`."""
    gold, predicted = np.broadcast_arrays(marks[:, :1], marks[:, 1:])
    return np.stack([gold, predicted, gold & predicted], -1).astype(float)


def _generator() -> np.random.Generator:
    return np.random.default_rng(0)
