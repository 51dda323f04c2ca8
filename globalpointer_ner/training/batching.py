"""Which windows each step sees: a pure function of seed, epoch and lengths, so resume and sharding need no state."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from globalpointer_ner.config.schema import Training
from globalpointer_ner.documents import Document
from globalpointer_ner.encoding.alignment import Example, join_examples
from globalpointer_ner.encoding.batches import group_by_length
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.dataset import Dataset, windows_of

# Windows are sorted by length within pools of this many batches: little padding, yet new company every epoch.
POOL_BATCHES = 100
# Among weak texts, gold is repeated until it has this many tokens for each of theirs.
GOLD_AMONG_WEAK = 0.15

Stream = Literal["labelled", "unlabelled", "parallel", "replay"]
Row = range  # Neighbouring windows that are joined into one.


@dataclass(frozen=True)
class Packing:
    """How windows are packed into batches.

    Attributes:
        budget: Tokens a batch, with padding and special tokens.
        special: Special tokens a row.
        window: The most tokens of text in a joined row.
        join: About this fraction of tokens is in rows that join neighbours. A model that saw only single sentences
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


class BatchOrder:
    """Epoch after epoch of batches, without end, looked up by step."""

    def __init__(self, seed: str, lengths: Sequence[int], packing: Packing) -> None:
        self.seed = seed
        self.lengths = lengths
        self.packing = packing
        self._sizes: list[int] = []
        self._cached: tuple[int, list[list[Row]]] = (-1, [])

    def epoch_ends(self, epochs: int) -> list[int]:
        """The number of steps taken by the end of each of the first epochs."""
        while len(self._sizes) < epochs:
            self._sizes.append(len(self._epoch(len(self._sizes))))
        return list(accumulate(self._sizes[:epochs]))

    def epoch_ends_until(self, steps: int) -> list[int]:
        """The `epoch_ends` of the epochs that so many steps reach into."""
        while sum(self._sizes) < steps:
            self._sizes.append(len(self._epoch(len(self._sizes))))
        ends = list(accumulate(self._sizes))
        return ends[: bisect_left(ends, steps) + 1]

    def batch(self, step: int) -> list[Row]:
        """The rows of a step. Steps count from 0."""
        epoch = len(self.epoch_ends_until(step + 1)) - 1
        return self._epoch(epoch)[step - sum(self._sizes[:epoch])]

    def _epoch(self, epoch: int) -> list[list[Row]]:
        if self._cached[0] != epoch:
            self._cached = epoch, plan_epoch(self.seed, epoch, self.lengths, self.packing)
        return self._cached[1]


@dataclass(frozen=True)
class Part:
    """Windows that share a forward pass. In a parallel part, `references[i]` is what `examples[i]` translates."""

    kind: Stream
    examples: list[Example]
    references: list[Example]
    weak: bool = False

    def piece(self, index: int, count: int) -> "Part":
        """One of `count` even pieces of this part."""
        return Part(self.kind, self.examples[index::count], self.references[index::count], self.weak)


@dataclass(frozen=True)
class Step:
    """A whole step, over all processes. Losses are divided by its totals, so splitting it changes nothing."""

    parts: list[Part]
    texts: Counter[Stream]
    language_tokens: Counter[str | None]

    @classmethod
    def of(cls, parts: list[Part]) -> "Step":
        """The step that these parts make up, with its totals."""
        texts: Counter[Stream] = Counter()
        tokens: Counter[str | None] = Counter()
        for part in parts:
            texts[part.kind] += len(part.examples)
            for example in part.examples if part.kind in ("labelled", "unlabelled") else ():
                tokens[example.language] += len(example)
        return cls(parts, texts, tokens)

    def pieces(self, rank: int, processes: int, passes: int) -> Iterator[Part]:
        """This process's rows of each part, in up to so many passes."""
        for part in self.parts:
            own = part.piece(rank, processes)
            yield from (own.piece(index, passes) for index in range(min(passes, len(own.examples))))


class Streams:
    """The batches of a run: a stream for each kind of text, each in an order of its own.

    Attributes:
        epochs: The order whose passes are the run's epochs: that of all text with labels, gold or weak.
    """

    def __init__(self, dataset: Dataset, training: Training, seed: int) -> None:
        self.dataset = dataset
        self.training = training
        self.seed = seed
        self.labelled = self._labelled_order("train", dataset.labelled)
        self.epochs = self._labelled_order("train", [*dataset.labelled, *dataset.weak_windows])
        extra = training.unlabeled_tokens or training.batch_tokens
        # A batch for each language, so that every step sees all of them.
        each = extra // max(1, len(dataset.unlabelled))
        join = training.join if dataset.scored_augmentation else 0.0
        self.unlabelled = {
            language: self._order(f"unlabeled/{language}", [*map(len, examples)], each, join)
            for language, examples in dataset.unlabelled.items()
        }
        self.parallel = self._order("parallel", [max(map(len, pair)) for pair in dataset.pairs], extra)
        self.replay = self._order("replay", [*map(len, dataset.replay)], extra, training.join)
        self.use_weak([])

    def use_weak(self, documents: Iterable[Document]) -> None:
        """From now on, a weak step draws from these documents and from gold."""
        dataset = self.dataset
        labelled = (document for document in documents if document.labels != frozenset())
        weak = windows_of(labelled, dataset.tokenizer, dataset.settings, Findings())
        repeats = round(GOLD_AMONG_WEAK * sum(map(len, weak)) / sum(map(len, dataset.labelled)))
        self._weak_windows = [*dataset.labelled * max(1, repeats), *weak]
        self._weak = self._labelled_order("weak", self._weak_windows)

    def step(self, number: int, streams: Collection[Stream] = (), weak: bool = False) -> Step:
        """Step `number`, from 0: labelled text, with weak labels or without, and text from these other streams."""
        order, windows = (self._weak, self._weak_windows) if weak else (self.labelled, self.dataset.labelled)
        rows = []
        for row in order.batch(number):
            neighbours = windows[row.start : row.stop]
            alike = all(example.kind == neighbours[0].kind for example in neighbours)
            rows += [neighbours] if alike else [[example] for example in neighbours]
        examples = self.dataset.augmentation.vary(rows, random.Random(f"{self.seed}/variation/{number}"))
        parts = [Part("labelled", examples, [], weak)]
        if "replay" in streams and self.dataset.replay:
            joined = [join_examples(self.dataset.replay[row.start : row.stop]) for row in self.replay.batch(number)]
            parts.append(Part("replay", joined, []))
        if "unlabelled" in streams:
            parts += [Part("unlabelled", self._unlabelled_batch(language, number), []) for language in self.unlabelled]
        if "parallel" in streams:
            pairs = [self.dataset.pairs[row.start] for row in self.parallel.batch(number)]
            parts.append(Part("parallel", [pair[1] for pair in pairs], [pair[0] for pair in pairs]))
        return Step.of(parts)

    def _unlabelled_batch(self, language: str, number: int) -> list[Example]:
        windows = self.dataset.unlabelled[language]
        rows = [windows[row.start : row.stop] for row in self.unlabelled[language].batch(number)]
        if augmentation := self.dataset.scored_augmentation:
            return augmentation.vary(rows, random.Random(f"{self.seed}/variation/{language}/{number}"))
        return [row[0] for row in rows]

    def _labelled_order(self, name: str, windows: Sequence[Example]) -> BatchOrder:
        return self._order(name, [*map(len, windows)], self.training.batch_tokens, self.training.join)

    def _order(self, name: str, lengths: list[int], budget: int, join: float = 0.0) -> BatchOrder:
        special = self.dataset.tokenizer.special_count
        packing = Packing(budget, special, self.dataset.settings.max_length - special, join)
        return BatchOrder(f"{self.seed}/{name}", lengths, packing)


def _rows(lengths: Sequence[int], packing: Packing, generator: random.Random) -> list[Row]:
    rows = []
    start = 0
    while start < len(lengths):
        stop = start + 1
        room = generator.randint(packing.window // 2, packing.window) - lengths[start]
        while stop < len(lengths) and lengths[stop] <= room:
            room -= lengths[stop]
            stop += 1
        if generator.random() < packing.join:
            rows.append(range(start, stop))
        else:
            rows += [range(index, index + 1) for index in range(start, stop)]
        start = stop
    return rows
