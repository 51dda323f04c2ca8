"""Every forward pass of a training step. This is the only module that DDP wraps."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from globalpointer_ner.config import Config
from globalpointer_ner.encoding.alignment import Example
from globalpointer_ner.encoding.batches import collate
from globalpointer_ner.nn.adversary import LanguageAdversary
from globalpointer_ner.nn.embeddings import UsedEmbeddings
from globalpointer_ner.nn.losses import sigmoid_kl, softmax_kl, span_loss, token_presence
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.training import consistency
from globalpointer_ner.training.preparation import Prepared
from globalpointer_ner.training.steps import Part, Step


@dataclass(frozen=True)
class Weights:
    """Each method's weight in this step; None when it is not in use."""

    rdrop: float | None = None
    vat: float | None = None
    adversary: float | None = None
    translation: float | None = None
    self_training: float | None = None

    def factors(self) -> dict[str, float]:
        """What each term in use is multiplied by. The adversary's weight acts inside the gradient reversal."""
        factors = {
            "loss": 1.0,
            "rdrop_divergence": self.rdrop,
            "vat_divergence": self.vat,
            "adversary_loss": None if self.adversary is None else 1.0,
            "translation_divergence": self.translation,
            "self_training_loss": self.self_training,
        }
        return {name: factor for name, factor in factors.items() if factor is not None}


class Result(NamedTuple):
    """A part's share of the step's objective and of its named terms, and what the adversary saw."""

    total: Tensor
    terms: dict[str, Tensor]
    seen: tuple[Tensor, Tensor] | None = None


class _Tensors(NamedTuple):
    ids: Tensor
    capitals: Tensor
    attention: Tensor
    content: Tensor
    candidates: Tensor
    gold: Tensor


class Objective(nn.Module):
    def __init__(self, model: SpanModel, config: Config, prepared: Prepared) -> None:
        super().__init__()
        self.model, self.config, self.prepared = model, config, prepared
        table = model.encoder.get_input_embeddings()
        self.embeddings = table
        if config.training.freeze_embeddings:
            table.requires_grad_(False)
        elif type(table) is nn.Embedding:
            self.embeddings = UsedEmbeddings(table, torch.from_numpy(prepared.used_ids()))
        self.adversary = None
        if config.adversary:
            sizes = model.encoder.config.hidden_size, config.adversary.hidden_size, len(prepared.languages)
            self.adversary = LanguageAdversary(*sizes)

    def forward(self, part: Part | None, step: Step, weights: Weights) -> Result:
        """With no part, a zero that depends on every parameter: its backward pass makes DDP average the gradients."""
        if part is None:
            touched = [parameter.flatten()[0] for parameter in self.parameters() if parameter.requires_grad]
            return Result(torch.stack(touched).sum() * 0, {})
        batch, seen = self._tensors(part.examples), None
        embeddings = self._embed(batch)
        label_count = len(self.prepared.settings.labels)
        texts = step.texts[part.kind] * label_count
        terms: dict[str, Tensor] = {}
        states = None
        if part.kind == "parallel":
            terms["translation_divergence"] = self._translation(part, embeddings, batch).sum() / texts
        elif part.kind == "labelled":
            states, losses = self._supervised(embeddings, batch, twice=weights.rdrop is not None)
            terms = {name: values.sum() / texts for name, values in losses.items()}
        elif weights.self_training is not None:
            states, loss = self._self_training(embeddings, batch)
            terms["self_training_loss"] = loss.sum() / texts
        if weights.vat is not None and part.kind != "parallel":
            divergence = self._vat(embeddings, batch)
            terms["vat_divergence"] = (
                divergence.sum() / (step.texts["labelled"] + step.texts["unlabelled"]) / label_count
            )
        if weights.adversary is not None and part.kind != "parallel":
            states = self.model.states(embeddings, batch.attention) if states is None else states
            terms["adversary_loss"], seen = self._adversary(states, batch, part, step, weights.adversary)
        factors = weights.factors()
        total = torch.stack([term * factors[name] for name, term in terms.items()]).sum()
        return Result(total, {name: term.detach() for name, term in terms.items()}, seen)

    def current_model(self) -> SpanModel:
        """The model with everything learned so far."""
        if isinstance(self.embeddings, UsedEmbeddings):
            self.embeddings.write_back(self.model.encoder.get_input_embeddings())
        return self.model

    def _supervised(self, embeddings: Tensor, batch: _Tensors, twice: bool) -> tuple[Tensor, dict[str, Tensor]]:
        """R-Drop's two passes go through the encoder as one batch of twice the size."""
        copies = 1 + twice
        states = self.model.states(embeddings.repeat(copies, 1, 1), batch.attention.repeat(copies, 1))
        passes = self._head(states, batch).chunk(copies)
        gold = torch.zeros_like(passes[0], dtype=torch.bool)
        gold[batch.gold.unbind(1)] = True
        losses = {"loss": torch.stack([span_loss(scores, gold, batch.candidates) for scores in passes]).mean(0)}
        if twice and self.config.rdrop:
            divergence = sigmoid_kl if self.config.rdrop.divergence == "sigmoid" else softmax_kl
            losses["rdrop_divergence"] = divergence(passes[0], passes[1], batch.candidates)
        return states[: len(embeddings)], losses

    def _vat(self, embeddings: Tensor, batch: _Tensors) -> Tensor:
        assert self.config.vat
        # Half precision would round the small probing offset away.
        with self._dropout_off(), torch.autocast(embeddings.device.type, enabled=False):
            clean = self._clean_scores(embeddings, batch)
            offset = consistency.virtual_adversary(
                lambda moved: self._scores(moved, batch),
                embeddings,
                clean,
                batch.content,
                batch.candidates,
                self.config.vat.radius,
            )
        return sigmoid_kl(clean, self._scores(embeddings + offset, batch), batch.candidates)

    def _translation(self, part: Part, embeddings: Tensor, batch: _Tensors) -> Tensor:
        assert self.config.translation_consistency
        statistic, other = self.config.translation_consistency.statistic, self._tensors(part.references)
        with self._dropout_off(), torch.no_grad():
            other_embeddings = self._embed(other)
            other_states = self.model.states(other_embeddings, other.attention)
            reference = self._head(other_states, other), other.candidates
        states = self.model.states(embeddings, batch.attention)
        translated = self._head(states, batch), batch.candidates
        if statistic != "tokens":
            summaries = consistency.summarise(*reference, statistic), consistency.summarise(*translated, statistic)
            return consistency.translation_divergence(*summaries)
        features = consistency.likeness(other_embeddings, other_states), consistency.likeness(embeddings, states)
        matches = consistency.match_tokens(*features, other.content, batch.content)
        return consistency.aligned_divergence(token_presence(*reference), token_presence(*translated), *matches)

    def _self_training(self, embeddings: Tensor, batch: _Tensors) -> tuple[Tensor, Tensor]:
        """The pupil has some words hidden, so it must learn the contexts in which the teacher found entities."""
        assert self.config.self_training
        clean = self._clean_scores(embeddings, batch)
        hidden = batch.content & (torch.rand(batch.ids.shape, device=clean.device) < self.config.self_training.masking)
        states = self.model.states(embeddings - hidden[..., None] * self.embeddings(batch.ids), batch.attention)
        return states, consistency.pseudo_label_loss(self._head(states, batch), clean, batch.candidates)

    def _adversary(
        self, states: Tensor, batch: _Tensors, part: Part, step: Step, weight: float
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Each language in the step weighs the same, whatever its tokens, so chance loss is ln(languages)."""
        assert self.adversary
        rows = batch.content.nonzero()[:, 0]
        names = [example.language for example in part.examples]
        languages = torch.tensor([self.prepared.languages.index(name) for name in names], device=rows.device)[rows]
        shares = torch.tensor([1 / step.language_tokens[name] for name in names], device=rows.device)[rows]
        tokens = states[batch.content]
        loss = (self.adversary(tokens, languages, weight) * shares).sum() / len(step.language_tokens)
        return loss, (tokens.detach().float(), languages)

    def _embed(self, batch: _Tensors) -> Tensor:
        return self.model.embed(batch.ids, batch.capitals, self.embeddings)

    def _scores(self, embeddings: Tensor, batch: _Tensors) -> Tensor:
        return self._head(self.model.states(embeddings, batch.attention), batch)

    def _clean_scores(self, embeddings: Tensor, batch: _Tensors) -> Tensor:
        with self._dropout_off(), torch.no_grad():
            return self._scores(embeddings, batch)

    def _head(self, states: Tensor, batch: _Tensors) -> Tensor:
        return self.model.score(states, batch.candidates.shape[-1])

    def _tensors(self, examples: Sequence[Example]) -> _Tensors:
        batch = collate(examples, self.prepared.tokenizer, self.prepared.settings.max_span)
        device = self.model.head.pointers.weight.device
        return _Tensors(*(torch.from_numpy(getattr(batch, name)).to(device) for name in _Tensors._fields))

    @contextmanager
    def _dropout_off(self) -> Iterator[None]:
        was_training = self.model.training
        self.model.eval()
        try:
            yield
        finally:
            self.model.train(was_training)
