"""The forward passes over one batch. Each is made once, whoever asks for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn

from globalpointer_ner.documents import Decoding
from globalpointer_ner.encoding.batches import collate
from globalpointer_ner.inference.decoding import Candidate, Nesting, decode
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.training.batching import Part, Step
from globalpointer_ner.training.dataset import Dataset


class Tensors(NamedTuple):
    """A `Batch`, on the model's device."""

    ids: Tensor
    capitals: Tensor
    breaks: Tensor
    attention: Tensor
    content: Tensor
    candidates: Tensor
    gold: Tensor


class Output(NamedTuple):
    """The encoder's last states, and the span scores."""

    encoded: Tensor
    scores: Tensor


@dataclass
class Passes:
    """The forward passes over one part of a step, which the task loss and the methods have in common.

    `encoded` and `scores` come from the shared pass, which has dropout and gradients.

    Attributes:
        table: The word embeddings that are being trained.
        copies: How often the shared pass holds each row. They go through the encoder as one batch.
    """

    model: SpanModel
    table: nn.Module
    dataset: Dataset
    part: Part
    step: Step
    copies: int = 1
    _hidden: Tensor | None = field(default=None, init=False)
    _clean: dict[bool, Output] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        batch = collate(self.part.examples, self.dataset.tokenizer, self.dataset.settings)
        device = self.model.head.pointers.weight.device
        self.batch = Tensors(*(torch.from_numpy(getattr(batch, name)).to(device) for name in Tensors._fields))
        self.embeddings = self.model.embed(self.batch.ids, self.batch.capitals, self.batch.breaks, self.table)

    @property
    def encoded(self) -> Tensor:
        """The encoder's last states for the first copy, `[batch, token, hidden]`."""
        return self._shared[: len(self.embeddings)]

    @cached_property
    def scores(self) -> tuple[Tensor, ...]:
        """For each copy, `[batch, label, start, width]`."""
        return self._head(self._shared).chunk(self.copies)

    @cached_property
    def gold(self) -> Tensor:
        """True at annotated spans, in the shape of the scores."""
        gold = torch.zeros_like(self.scores[0], dtype=torch.bool)
        gold[self.batch.gold.unbind(1)] = True
        return gold

    @cached_property
    def covered(self) -> Tensor:
        """True where anyone looked for the label in the text, `[batch, label]`."""
        labels = self.dataset.settings.labels
        examples = self.part.examples
        rows = [[example.labels is None or label in example.labels for label in labels] for example in examples]
        return torch.tensor(rows, device=self.embeddings.device)

    @cached_property
    def complete(self) -> Tensor:
        """True for texts in which every entity of those labels was marked, `[batch]`."""
        return torch.tensor([example.complete for example in self.part.examples], device=self.embeddings.device)

    def hide_at_random(self, fraction: float) -> None:
        """Blank this fraction of the tokens in the shared pass, which must not have been made yet."""
        ids = self.batch.ids
        self._hidden = self.batch.content & (torch.rand(ids.shape, device=ids.device) < fraction)

    def clean(self) -> Output:
        """A pass without dropout or gradients, in the precision that is in force."""
        half = torch.is_autocast_enabled(self.embeddings.device.type)
        if half not in self._clean:
            with self.dropout_off(), torch.no_grad():
                encoded = self.model.encode(self.embeddings, self.batch.attention)
                self._clean[half] = Output(encoded, self._head(encoded))
        return self._clean[half]

    def score(self, embeddings: Tensor) -> Tensor:
        """The span scores of a new pass, on the caller's embeddings."""
        return self._head(self.model.encode(embeddings, self.batch.attention))

    def references(self) -> "Passes":
        """The passes over the texts that this part translates."""
        return replace(self, part=Part(self.part.kind, self.part.references, []))

    def mean(self, values: Tensor) -> Tensor:
        """This batch's part of the mean of `[batch, label]` values over the whole step's texts of its stream."""
        return values.sum() / (self.step.texts[self.part.kind] * values.shape[1])

    @contextmanager
    def dropout_off(self) -> Iterator[None]:
        """Turn dropout off inside the block."""
        was_training = self.model.training
        self.model.eval()
        try:
            yield
        finally:
            self.model.train(was_training)

    @cached_property
    def _shared(self) -> Tensor:
        embeddings = self.embeddings
        if self._hidden is not None:
            embeddings = embeddings - self._hidden[..., None] * self.table(self.batch.ids)
        return self.model.encode(embeddings.repeat(self.copies, 1, 1), self.batch.attention.repeat(self.copies, 1))

    def _head(self, encoded: Tensor) -> Tensor:
        return self.model.score(self.model.project(encoded), self.batch.candidates.shape[-1])


def decoded(scores: Tensor, candidates: Tensor, decoding: Decoding, nesting: Nesting | None = None) -> Tensor:
    """True at the spans that the model would predict from these scores, `[batch, label, start, width]`."""
    passing = (scores > 0) & candidates
    found: dict[int, list[Candidate]] = {}
    for (row, label, start, width), score in zip(passing.nonzero().tolist(), scores[passing].tolist(), strict=True):
        found.setdefault(row, []).append(Candidate(start, start + width, label, score))
    kept = [
        (row, span.label, span.first, span.last - span.first)
        for row, spans in found.items()
        for span in decode(spans, decoding, nesting)
    ]
    chosen = torch.zeros_like(passing)
    chosen[torch.tensor(kept, dtype=torch.long, device=scores.device).reshape(-1, 4).unbind(1)] = True
    return chosen
