"""Which windows each step sees: a pure function of seed, epoch and lengths, so resume and sharding need no state."""

import random
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from globalpointer_ner.encoding.batches import group_by_length

# Windows are sorted by length within pools of this many batches: little padding, yet new company every epoch.
POOL_BATCHES = 100

Row = range  # Neighbouring windows that are joined into one.


@dataclass(frozen=True)
class Packing:
    """
    Attributes:
        budget: Tokens a batch, with padding and special tokens.
        special: Special tokens a row.
        window: The most tokens of text in a joined row.
        join: About this share of tokens is in rows that join neighbours. A model that saw only single sentences
            finds entities that run across sentence ends when it is given a page.
    """

    budget: int
    special: int
    window: int
    join: float = 0.0


def plan_epoch(seed: str, epoch: int, lengths: Sequence[int], packing: Packing) -> list[list[Row]]:
    """Batches of rows that hold every window once."""
    generator = random.Random(f"{seed}/{epoch}")
    rows = _rows(lengths, packing, generator)
    generator.shuffle(rows)
    sizes = [sum(lengths[row.start : row.stop]) + packing.special for row in rows]
    pool = max(1, POOL_BATCHES * packing.budget * len(rows) // max(1, sum(sizes)))
    batches = [
        [rows[index] for index in batch]
        for start in range(0, len(rows), pool)
        for batch in group_by_length(range(start, min(start + pool, len(rows))), sizes, packing.budget)
    ]
    generator.shuffle(batches)
    return batches


class Plan:
    """Epoch after epoch of batches, without end, looked up by step."""

    def __init__(self, seed: str, lengths: Sequence[int], packing: Packing) -> None:
        self.seed, self.lengths, self.packing = seed, lengths, packing
        self._sizes: list[int] = []
        self._cached: tuple[int, list[list[Row]]] = (-1, [])

    def epoch_ends(self, epochs: int) -> list[int]:
        """The number of steps taken by the end of each of the first epochs."""
        while len(self._sizes) < epochs:
            self._sizes.append(len(self._epoch(len(self._sizes))))
        return list(accumulate(self._sizes[:epochs]))

    def batch(self, step: int) -> list[Row]:
        """Steps count from 0."""
        while step >= sum(self._sizes):
            self.epoch_ends(len(self._sizes) + 1)
        epoch = bisect_right(self.epoch_ends(len(self._sizes)), step)
        return self._epoch(epoch)[step - sum(self._sizes[:epoch])]

    def _epoch(self, epoch: int) -> list[list[Row]]:
        if self._cached[0] != epoch:
            self._cached = epoch, plan_epoch(self.seed, epoch, self.lengths, self.packing)
        return self._cached[1]


def _rows(lengths: Sequence[int], packing: Packing, generator: random.Random) -> list[Row]:
    rows, start = [], 0
    while start < len(lengths):
        stop, room = start + 1, generator.randint(packing.window // 2, packing.window) - lengths[start]
        while stop < len(lengths) and lengths[stop] <= room:
            room -= lengths[stop]
            stop += 1
        if generator.random() < packing.join:
            rows.append(range(start, stop))
        else:
            rows += [range(index, index + 1) for index in range(start, stop)]
        start = stop
    return rows
