"""Hold the rate of entities in a language without labels, by moving its threshold.

A lower bound on an expected count is met by adding its Lagrange multiplier μ to every score (posterior
regularisation; Ganchev et al., 2010). So μ is a threshold for the language, and needs no labels.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from globalpointer_ner.training.methods.multiplier import Multiplier

# The thresholds between which μ moves.
HIGHEST = 0.0
LOWEST = -1.0
# The logit above which a span is plausible.
PLAUSIBLE = -1.0
# A wrong tag costs once, and a wrong pseudo-label is learnt. So tagging is more lenient than teaching, by this much.
LENIENCE = 0.75
# The plausible spans are counted only until there are this many, since later the model has learnt from its own tags.
ENOUGH = 200
# How far the threshold moves for each entity too few or too many.
STEP = 0.04


class Tally(NamedTuple):
    """The tokens in some text of one language, the entities found in it, and its plausible spans."""

    tokens: int
    found: int
    plausible: int


@dataclass
class EntityRate:
    """A language's threshold, which moves until the model finds entities at the wanted rate.

    That rate is the labelled text's, or that of plausible spans if it is lower. Corpora differ severalfold in how many
    names they hold, and a model that is made to find as many as a richer one has will invent them.
    """

    labelled_rate: float
    tokens: int = 0
    plausible: int = 0
    multiplier: Multiplier = field(default_factory=lambda: Multiplier(STEP, HIGHEST - LOWEST))

    @property
    def threshold(self) -> float:
        """The logit above which a span becomes a pseudo-label."""
        return HIGHEST - self.multiplier.weight

    def update(self, tally: Tally) -> None:
        """Move the threshold, given one step's counts."""
        if self.plausible < ENOUGH:
            self.tokens += tally.tokens
            self.plausible += tally.plausible
        wanted = tally.tokens * min(self.labelled_rate, self.plausible / self.tokens)
        # A large batch is as sure of its shortfall as a small one, and must not overshoot.
        self.multiplier.update((wanted - tally.found) / max(1.0, STEP * wanted))
