"""Distillation (Hinton et al., 2015) with the sigmoid KL D. For a teacher's scores t on unlabelled text, and the
spans T that it scores above a floor:

    objective = L + w · (D(t, s) over T  +  log(1 + Σ e^s) over the other spans)

The rest are so many that their KL would at first drown everything, so they get the task loss's own second half.
"""

import random
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from globalpointer_ner.config import schema
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.inference.decoding import Nesting
from globalpointer_ner.nn.losses import presence, sigmoid_kl, span_loss
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.distillation import teacher
from globalpointer_ner.training.distillation.examples import ScoredExample
from globalpointer_ner.training.distillation.mention_swapping import swapped
from globalpointer_ner.training.methods.base import Method
from globalpointer_ner.training.passes import Passes, decoded
from globalpointer_ner.training.plan import Plan

# Enough raw text is this many times the labelled text, or this many tokens.
ENOUGH_TIMES, ENOUGH_TOKENS = 5, 300_000
# The most of a time budget that the teacher gets.
TEACHING_SHARE = 0.45


class Distillation(Method):
    term_name = "distillation_loss"
    reads = frozenset({"unlabelled"})
    cost = 1.0
    settings: schema.Distillation

    def __init__(self, settings: schema.Distillation, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        self.decoding, self.nesting = dataset.settings.decoding, Nesting.of(dataset.settings)

    @classmethod
    def more_text(cls, plan: Plan, splits: Splits, folder: Path) -> Splits:
        settings = plan.methods["distillation"]
        assert isinstance(settings, schema.Distillation) and isinstance(settings.swaps, int)
        made = islice(swapped(splits.train, random.Random(0)), settings.swaps)
        texts = raw_text(splits) + list({document.text: document for document in made}.values())
        scored: dict[str, list[Document]] = {}
        for document in teacher.scored_by(settings.teacher, texts, folder, plan.training):
            language = document.language or UNKNOWN_LANGUAGE
            scored.setdefault(language, []).append(replace(document, language=language))
        return replace(splits, unlabeled=scored)

    def weight(self, progress: float) -> float:
        return self.settings.weight

    def term(self, passes: Passes, weight: float) -> Tensor:
        scores, candidates = passes.scores[0], passes.batch.candidates
        given = np.concatenate([each.scores for each in passes.part.examples if isinstance(each, ScoredExample)])
        taught = torch.full_like(scores, teacher.MIN_LOGIT)
        taught[passes.batch.gold.unbind(1)] = torch.from_numpy(given).to(scores.device)
        if self.settings.targets == "tags":
            losses = span_loss(scores, decoded(taught, candidates, self.decoding, self.nesting), candidates)
        else:
            rest = softplus(presence(scores, candidates & ~passes.gold))
            losses = sigmoid_kl(taught, scores, candidates & passes.gold) + rest
        return passes.mean(losses * passes.covered)


def enough_tokens(labelled: int) -> int:
    return min(ENOUGH_TIMES * labelled, ENOUGH_TOKENS)


def teachable_tokens(pace: float, budget: float) -> int:
    """How much text a teacher that takes `pace` seconds a token has time for, in a run of `budget` seconds."""
    return int(TEACHING_SHARE * budget / pace)


def raw_text(splits: Splits) -> list[Document]:
    return [document for own in splits.unlabeled.values() for document in own]
