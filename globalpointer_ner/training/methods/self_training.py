"""Self-training on unlabelled text. With L the task loss, and s the scores without dropout:

    objective = L + w · L(scores with dropout and some words hidden, against the entities decoded from s)

The hidden words make the pupil learn the contexts in which the teacher found entities. With `hold_rate`, s is first
shifted by each language's own threshold, which `EntityRate` learns.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from globalpointer_ner.config import schema
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Decoding
from globalpointer_ner.inference.decoding import Nesting
from globalpointer_ner.nn.losses import span_loss
from globalpointer_ner.training.batching import Step
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.launch import from_every_process
from globalpointer_ner.training.methods.base import Method
from globalpointer_ner.training.methods.entity_rate import LENIENCE, PLAUSIBLE, EntityRate, Tally
from globalpointer_ner.training.methods.multiplier import Multiplier
from globalpointer_ner.training.passes import Passes, decoded

# A span that the model scores between this and 0 is too doubtful to teach as a negative.
DOUBTFUL = -3.0


class SelfTraining(Method):
    term_name = "self_training_loss"
    reads = frozenset({"unlabelled"})
    cost = 0.7
    settings: schema.SelfTraining

    def __init__(self, settings: schema.SelfTraining, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        self.teaches_from = settings.start
        self.decoding, self.nesting = dataset.settings.decoding, Nesting.of(dataset.settings)
        self.taught = {UNKNOWN_LANGUAGE, *(example.language for example in dataset.labelled)}
        rate = sum(len(example.gold) for example in dataset.labelled) / sum(map(len, dataset.labelled))
        self.rates = {language: EntityRate(rate) for language in dataset.unlabelled if settings.hold_rate}
        self.tallies: list[tuple[str, Tally]] = []

    def before_step(self) -> None:
        self.tallies = []

    def term(self, passes: Passes, weight: float) -> Tensor:
        batch, clean, language = passes.batch, passes.clean().scores, passes.part.examples[0].language
        if language in self.rates:
            floors = self.rates[language].threshold, PLAUSIBLE
            found = (decoded(clean - floor, batch.candidates, self.decoding, self.nesting) for floor in floors)
            self.tallies.append((language, Tally(*(int(marks.sum()) for marks in (batch.content, *found)))))
            clean = clean - floors[0]
        passes.hide(batch.content & (torch.rand(batch.ids.shape, device=clean.device) < self.settings.masking))
        return passes.mean(pseudo_label_loss(passes.scores[0], clean, batch.candidates, self.decoding, self.nesting))

    def after_step(self, terms: Mapping[str, float], step: Step) -> dict[str, float]:
        tallies = from_every_process(self.tallies)
        for language, rate in self.rates.items():
            own = (tally for name, tally in tallies if name == language)
            rate.update(Tally(*map(sum, zip(*own, strict=True))))
        return {f"threshold_{language}": rate.threshold for language, rate in self.rates.items()}

    def language_thresholds(self) -> dict[str, float]:
        new = (name for name, rate in self.rates.items() if rate.tokens and name not in self.taught)
        return {name: self.rates[name].threshold - LENIENCE for name in new}

    def state(self) -> dict[str, Any]:
        return {language: asdict(rate) for language, rate in self.rates.items()}

    def restore(self, state: dict[str, Any]) -> None:
        for language, own in state.items():
            self.rates[language] = EntityRate(**own | {"multiplier": Multiplier(**own["multiplier"])})


def pseudo_label_loss(
    scores: Tensor, clean: Tensor, candidates: Tensor, decoding: Decoding = "flat", nesting: Nesting | None = None
) -> Tensor:
    """The task loss against the model's own dropout-free decisions: `[batch, label]`.

    In a language that it was not taught, a model misses more than it invents. So doubtful spans are left out rather
    than taught as negatives, which would lower recall further.
    """
    gold = decoded(clean, candidates, decoding, nesting)
    return span_loss(scores, gold, candidates & (gold | (clean < DOUBTFUL)))
