"""The task loss plus each method's term. This is the only module that DDP wraps."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from globalpointer_ner.nn.embeddings import ProjectedEmbeddings, UsedEmbeddings
from globalpointer_ner.nn.encoder import load_word_embeddings
from globalpointer_ner.nn.losses import span_loss
from globalpointer_ner.nn.model import SpanModel
from globalpointer_ner.training.batching import Part, Step
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.methods.base import Method
from globalpointer_ner.training.passes import Passes

# On weak labels, this fraction of tokens is hidden, so that the model learns contexts and not the sources' mistakes.
WEAK_MASKING = 0.15


class Result(NamedTuple):
    """A part's contribution to the step's objective, and to each of its named terms."""

    total: Tensor
    terms: dict[str, Tensor]


class Objective(nn.Module):
    """The model and the methods as one module, whose forward pass gives the loss."""

    def __init__(self, model: SpanModel, methods: dict[str, Method], dataset: Dataset, freeze_embeddings: bool) -> None:
        super().__init__()
        self.model = model
        self.methods = methods
        self.dataset = dataset
        table = model.encoder.get_input_embeddings()
        self.embeddings = table
        if dataset.pretrained.is_new_bilstm:
            pretrained = load_word_embeddings(dataset.pretrained.source, dataset.pretrained.revision)
            self.embeddings = ProjectedEmbeddings(table, pretrained)
        elif freeze_embeddings:
            table.requires_grad_(False)
        elif type(table) is nn.Embedding:
            self.embeddings = UsedEmbeddings(table, torch.from_numpy(dataset.used_ids()))
        for name, method in methods.items():
            self.add_module(name, method)

    def weights(self, progress: float) -> dict[str, float]:
        """By name, the weights of the methods that are in use at this fraction of the run."""
        weights = {name: method.weight(progress) for name, method in self.methods.items()}
        return {name: weight for name, weight in weights.items() if weight is not None}

    def forward(self, part: Part | None, step: Step, weights: Mapping[str, float]) -> Result:
        """A part's contribution to the step's objective.

        With no part, it is a zero that depends on every parameter, whose backward pass makes DDP average the gradients.
        """
        if part is None:
            touched = [parameter.flatten()[0] for parameter in self.parameters() if parameter.requires_grad]
            return Result(torch.stack(touched).sum() * 0, {})
        methods = {name: self.methods[name] for name in weights if part.kind in self.methods[name].reads}
        copies = max((method.dropout_passes for method in methods.values()), default=1)
        passes = Passes(self.model, self.embeddings, self.dataset, part, step, copies)
        if part.weak:
            passes.hide_at_random(WEAK_MASKING)
        terms = {"loss": task_loss(passes)} if part.kind == "labelled" else {}
        summands = list(terms.values())
        for name, method in methods.items():
            term = method.term(passes, weights[name])
            terms[method.term_name] = term
            summands.append(method.weighted(term, weights[name]))
        return Result(torch.stack(summands).sum(), {name: term.detach() for name, term in terms.items()})

    def current_model(self) -> SpanModel:
        """The model with everything learned so far."""
        if isinstance(self.embeddings, UsedEmbeddings | ProjectedEmbeddings):
            self.embeddings.write_back(self.model.encoder.get_input_embeddings())
        return self.model


def task_loss(passes: Passes) -> Tensor:
    """GlobalPointer's loss. An unmarked span is a negative only in text that is fully annotated for its label."""
    known = passes.covered & passes.complete[:, None]
    judged = passes.batch.candidates & (passes.gold | known[:, :, None, None])
    return passes.mean(torch.stack([span_loss(scores, passes.gold, judged) for scores in passes.scores]).mean(0))
