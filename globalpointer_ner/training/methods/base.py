"""The base class of the methods. The objective and the trainer know a method only through it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

from torch import Tensor, nn

from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.batching import Step, Stream
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.methods.multiplier import Multiplier, relative_excess
from globalpointer_ner.training.passes import Passes


class Method(nn.Module):
    """One extra term of the objective, made from its section of the config.

    Attributes:
        term_name: The term's name in `metrics.jsonl`.
        reads: The streams on which the term is taken.
        cost: Roughly what it adds to a run, in plain runs.
        dropout_passes: How many passes with dropout it compares, on labelled text.
        learning_rate: That of its own parameters. It never decays, and their gradient is not clipped with the model's.
        provisional_until: For a gain that dev cannot show, the fraction of the run before which no model is final.
    """

    term_name: ClassVar[str]
    reads: ClassVar[frozenset[Stream]]
    cost: ClassVar[float] = 0.0
    dropout_passes: ClassVar[int] = 1
    learning_rate = 0.0
    provisional_until = 0.0

    def __init__(self, settings: Any, dataset: Dataset) -> None:
        super().__init__()
        self.settings = settings

    @classmethod
    def is_on(cls, settings: Any) -> bool:
        """Whether this section turns the method on."""
        return bool(settings.weight)

    @classmethod
    def applies(cls, dataset: Dataset) -> bool:
        """Whether this data has any use for it."""
        return True

    @classmethod
    def check(cls, splits: Splits, findings: Findings) -> None:
        """Refuse data that the method cannot work with, before an encoder is loaded."""

    def weight(self, progress: float) -> float | None:
        """The term's weight at this fraction of the run; None while the method is not in use."""
        return self.settings.weight if progress > self.settings.start else None

    def before_step(self) -> None:
        """Called before each try at a step's passes."""

    def term(self, passes: Passes, weight: float) -> Tensor:
        """This batch's part of the step's term."""
        raise NotImplementedError

    def weighted(self, term: Tensor, weight: float) -> Tensor:
        """What the term adds to the objective."""
        return term * weight

    def after_step(self, terms: Mapping[str, float], step: Step) -> dict[str, float]:
        """Move any multiplier, given `loss` and each term over all processes. Returns what else there is to log."""
        return {}

    def language_thresholds(self) -> dict[str, float]:
        """The thresholds, as logits, that it has learnt for languages without labels."""
        return {}

    def state(self) -> dict[str, Any]:
        """What a checkpoint must hold besides parameters, as tensors and plain values."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        """Take back what `state` gave."""

    @classmethod
    def plot(cls, events: Sequence[Mapping[str, Any]], path: Path) -> None:
        """Draw a picture of its own from the run's log, if it has one."""


class BoundedMethod(Method):
    """A method whose weight may be learned, as the multiplier of the constraint `term <= bound * L`.

    The task loss L falls a hundredfold in a run, and the term with it. A bound that did not fall too would soon be
    met without any weight.

    Attributes:
        bound: The fraction of the task loss that the term may reach.
    """

    bound: ClassVar[float]
    multiplier: Multiplier

    def weight(self, progress: float) -> float | None:
        """None also for a weight of 0, so that no pass is paid for in vain."""
        return (self.multiplier.weight or None) if progress > self.settings.start else None

    def after_step(self, terms: Mapping[str, float], step: Step) -> dict[str, float]:
        self.multiplier.update(relative_excess(terms[self.term_name], self.bound * terms["loss"]))
        return {}

    def state(self) -> dict[str, Any]:
        return {"multiplier": asdict(self.multiplier)}

    def restore(self, state: dict[str, Any]) -> None:
        self.multiplier = Multiplier(**state["multiplier"])


def ramp(progress: float, start: float, length: float) -> float:
    """A factor that rises from 0 at `start` to 1 after `length` more of the run.

    A divergence must begin late. An untrained head is unsure of every span, so the divergence is thousands of times
    its later size, and the cheapest way to lower it is to ignore the text and never learn.
    """
    return min(1.0, (progress - start) / length) if length else 1.0
