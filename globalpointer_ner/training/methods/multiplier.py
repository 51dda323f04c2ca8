"""Lagrange multipliers: weights that are learned by gradient ascent, so that a constraint holds."""

from dataclasses import dataclass
from typing import Literal

# A learned weight follows the running mean of its violation, with this much weight on the past.
SMOOTHING = 0.9
# However high its rate, a learned weight takes this many steps to cross its range.
FEWEST_STEPS = 30


@dataclass
class Multiplier:
    """The weight of a constraint `violation <= 0`, in a loss `task + weight * violation`. Once an optimiser step:

        violation <- smoothing * violation + (1 - smoothing) * the step's violation
        value     <- clip(value + rate * violation, floor, cap)
        weight     = clip(value + damping * violation, floor, cap)

    Without damping the value and the violation can chase each other in circles (Platt and Barr, 1987). It stays out
    of AdamW, whose momentum and decay would distort it. With a rate and damping of 0 it is a fixed weight.
    """

    rate: float
    cap: float
    damping: float = 0.0
    value: float = 0.0
    violation: float = 0.0
    smoothing: float = 0.0
    floor: float = 0.0

    @classmethod
    def fixed(cls, weight: float) -> "Multiplier":
        """A multiplier that stays at this weight."""
        return cls(rate=0.0, cap=weight, value=weight)

    @classmethod
    def learned(cls, rate: float, cap: float, damping: float = 0.0, first: float = 0.0) -> "Multiplier":
        """A multiplier for violations between -1 and 1, which settles whatever its rate.

        A model takes many steps to answer a change of weight, and a weight that moves faster only swings between
        its bounds. So the rate in effect approaches `cap / FEWEST_STEPS`, and never reaches it.

        Args:
            first: Its first value, under a quarter of which it never falls.
        """
        gain = 1 / (1 / rate + FEWEST_STEPS / cap)
        return cls(gain, cap, damping, min(first, cap), smoothing=SMOOTHING, floor=first / 4)

    @classmethod
    def for_setting(
        cls, weight: float | Literal["learned"], rate: float, cap: float, damping: float = 0.0, first: float = 0.0
    ) -> "Multiplier":
        """The multiplier that a method's `weight` asks for. The other arguments are those of a learned one."""
        return cls.learned(rate, cap, damping, first) if weight == "learned" else cls.fixed(weight)

    @property
    def weight(self) -> float:
        """The weight for the next step."""
        return self._clip(self.value + self.damping * self.violation)

    def update(self, violation: float) -> None:
        """Take one step of gradient ascent."""
        self.violation = self.smoothing * self.violation + (1 - self.smoothing) * violation
        self.value = self._clip(self.value + self.rate * self.violation)

    def _clip(self, value: float) -> float:
        return min(max(value, self.floor), self.cap)


def relative_excess(value: float, bound: float) -> float:
    """The violation of `value <= bound`, from -1 to 1 whatever the size of the two. Neither is negative."""
    return (value - bound) / (value + bound) if value + bound else 0.0
