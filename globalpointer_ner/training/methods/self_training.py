"""Self-training on unlabelled text. With L the task loss, and s the scores without dropout:

    objective = L + w · L(scores with dropout and some words hidden, against the entities decoded from s)

The hidden words make the model learn the contexts in which it found entities. With `hold_rate`, s is first
shifted by each language's own threshold, which `EntityRate` learns.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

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
    """The task loss on unlabelled text, against the model's own pseudo-labels."""

    term_name = "self_training_loss"
    reads = frozenset({"unlabelled"})
    cost = 0.7
    settings: schema.SelfTraining

    def __init__(self, settings: schema.SelfTraining, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        self.provisional_until = settings.start
        self.decoding = dataset.settings.decoding
        self.nesting = Nesting.of(dataset.settings)
        self.labelled_languages = {UNKNOWN_LANGUAGE, *(example.language for example in dataset.labelled)}
        rate = sum(len(example.gold) for example in dataset.labelled) / sum(map(len, dataset.labelled))
        self.rates = {language: EntityRate(rate) for language in dataset.unlabelled if settings.hold_rate}
        self.tallies: list[tuple[str, Tally]] = []

    def before_step(self) -> None:
        self.tallies = []

    def term(self, passes: Passes, weight: float) -> Tensor:
        batch = passes.batch
        clean = passes.clean().scores
        language = passes.part.examples[0].language

        def count_above(min_logit: float) -> int:
            return int(decoded(clean - min_logit, batch.candidates, self.decoding, self.nesting).sum())

        if language in self.rates:
            threshold = self.rates[language].threshold
            tally = Tally(int(batch.content.sum()), count_above(threshold), count_above(PLAUSIBLE))
            self.tallies.append((language, tally))
            clean = clean - threshold
        passes.hide_at_random(self.settings.masking)
        return passes.mean(pseudo_label_loss(passes.scores[0], clean, batch.candidates, self.decoding, self.nesting))

    def after_step(self, terms: Mapping[str, float], step: Step) -> dict[str, float]:
        tallies = from_every_process(self.tallies)
        for language, rate in self.rates.items():
            own = (tally for name, tally in tallies if name == language)
            rate.update(Tally(*map(sum, zip(*own, strict=True))))
        return {f"threshold_{language}": rate.threshold for language, rate in self.rates.items()}

    def language_thresholds(self) -> dict[str, float]:
        new = (name for name, rate in self.rates.items() if rate.tokens and name not in self.labelled_languages)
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
