"""Assemble one optimiser step from the streams of labelled, unlabelled and parallel text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from globalpointer_ner.config import Config
from globalpointer_ner.encoding.alignment import Example, join_examples
from globalpointer_ner.training.plan import Packing, Plan
from globalpointer_ner.training.preparation import Prepared

Kind = Literal["labelled", "unlabelled", "parallel"]


@dataclass(frozen=True)
class Part:
    """Windows that share a forward pass. In a parallel part, `references[i]` is what `examples[i]` translates."""

    kind: Kind
    examples: list[Example]
    references: list[Example]

    def share(self, index: int, count: int) -> "Part":
        return Part(self.kind, self.examples[index::count], self.references[index::count])


@dataclass(frozen=True)
class Step:
    """A whole step, over all processes. Losses are divided by its totals, so splitting it changes nothing."""

    parts: list[Part]
    texts: Counter[Kind]
    language_tokens: Counter[str | None]

    @classmethod
    def of(cls, parts: list[Part]) -> "Step":
        texts: Counter[Kind] = Counter()
        tokens: Counter[str | None] = Counter()
        for part in parts:
            texts[part.kind] += len(part.examples)
            for example in part.examples if part.kind != "parallel" else ():
                tokens[example.language] += len(example)
        return cls(parts, texts, tokens)

    @property
    def entities(self) -> int:
        return sum(len(example.gold) for part in self.parts for example in part.examples)

    def pieces(self, rank: int, processes: int, splits: int) -> Iterator[Part]:
        """This process's rows of each part, in up to `splits` passes."""
        for part in self.parts:
            own = part.share(rank, processes)
            yield from (own.share(index, splits) for index in range(min(splits, len(own.examples))))


class Streams:
    def __init__(self, config: Config, prepared: Prepared) -> None:
        self.config, self.prepared = config, prepared
        training, special = config.training, prepared.tokenizer.special_count
        window = prepared.settings.max_length - special

        def plan(name: str, lengths: list[int], budget: int, join: float = 0.0) -> Plan:
            return Plan(f"{config.seed}/{name}", lengths, Packing(budget, special, window, join))

        self.labelled = plan("train", [*map(len, prepared.labelled)], training.batch_tokens, training.join)
        extra = training.unlabeled_tokens or training.batch_tokens
        # A batch for each language, so that the adversary sees all of them in every step.
        self.unlabelled = {
            language: plan(f"unlabeled/{language}", [*map(len, examples)], extra // len(prepared.unlabelled))
            for language, examples in prepared.unlabelled.items()
        }
        self.parallel = plan("parallel", [max(map(len, pair)) for pair in prepared.pairs], extra)

    def step(self, number: int, unlabelled: bool, parallel: bool) -> Step:
        """Step `number`, from 0, with the streams that are in use by then."""
        windows = self.prepared.labelled
        examples = []
        for row in self.labelled.batch(number):
            neighbours = windows[row.start : row.stop]
            same_language = all(example.language == neighbours[0].language for example in neighbours)
            examples += [join_examples(neighbours)] if same_language else neighbours
        parts = [Part("labelled", examples, [])]
        for language, plan in self.unlabelled.items() if unlabelled else ():
            parts.append(
                Part("unlabelled", [self.prepared.unlabelled[language][r.start] for r in plan.batch(number)], [])
            )
        if parallel:
            pairs = [self.prepared.pairs[row.start] for row in self.parallel.batch(number)]
            parts.append(Part("parallel", [pair[1] for pair in pairs], [pair[0] for pair in pairs]))
        return Step.of(parts)
