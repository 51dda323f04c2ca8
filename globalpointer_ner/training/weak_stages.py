"""Training on weak labels, in rounds. Each round learns from the weak texts first, and from gold alone last.

The first round takes the sources' own labels. Each later one relabels the weak texts with the model so far, which gold
has corrected, and weighs that against the sources (`corpus/label_model.py`).
"""

from dataclasses import dataclass, replace
from typing import Any

from globalpointer_ner.corpus.label_model import LOWEST_LOGIT, combine
from globalpointer_ner.documents import Span
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.thresholds import minimum_logits
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.launch import map_over_processes

ROUNDS = 3
# Gold alone gets this fraction of a round, plus half of its fraction of all the text. With less, a large encoder
# keeps the sources' mistakes.
LEAST_FOR_GOLD = 0.3


@dataclass(frozen=True)
class Stage:
    """Where a run is: its round, from 0, and whether weak texts are learned from or gold alone."""

    round: int
    weak: bool


class WeakStages:
    """The stages of a run with weak labels, and those labels as they stand.

    Attributes:
        round: The round for which `documents` were labelled.
        documents: The weak texts, with their present labels.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.weak = dataset.weak
        gold = sum(len(document.text) for document in self.weak.gold)
        everything = gold + sum(len(document.text) for document in self.weak.texts)
        self.gold_fraction = LEAST_FOR_GOLD + gold / everything / 2
        self.round = 0
        self.documents = self.weak.combined

    @property
    def last_stage_from(self) -> float:
        """The progress at which the last round turns to gold."""
        return 1 - self.gold_fraction / ROUNDS

    @property
    def relabellings_left(self) -> int:
        """How many rounds have yet to begin."""
        return ROUNDS - 1 - self.round

    def at(self, progress: float) -> Stage:
        """The stage at this fraction of the run."""
        number = min(ROUNDS - 1, int(progress * ROUNDS))
        return Stage(number, weak=progress * ROUNDS - number <= 1 - self.gold_fraction)

    def relabel(self, recognizer: Recognizer, number: int) -> None:
        """Label the weak texts anew, for this round. Each process scores its part of them."""
        texts = [document.text for document in self.weak.texts]
        found = map_over_processes(lambda own: recognizer.raw_spans(own, LOWEST_LOGIT), texts)
        thresholds = minimum_logits(recognizer.settings)
        logits = [{Span(*span.key): span.score - thresholds[span.label] for span in spans} for spans in found]
        self.documents = combine(self.weak, logits)
        self.round = number

    def state(self) -> dict[str, Any]:
        """What a checkpoint holds. The first round's labels follow from the data, and are left out."""
        relabelled = self.documents if self.round else []
        return {"round": self.round, "entities": [[span.key for span in each.spans] for each in relabelled]}

    def restore(self, state: dict[str, Any]) -> None:
        """Take back what `state` gave."""
        self.round = state["round"]
        if self.round:
            self.documents = [
                replace(document, entities=tuple(Span(*key) for key in keys), complete=True)
                for document, keys in zip(self.weak.texts, state["entities"], strict=True)
            ]
