"""A Lagrange multiplier, learned by gradient ascent."""

from dataclasses import dataclass


@dataclass
class Multiplier:
    """The weight of a constraint `violation <= 0`, in a loss `task + weight * violation`.

        value  <- clip(value + rate * violation, 0, cap)       once an optimiser step
        weight  = clip(value + damping * violation, 0, cap)    with the latest violation

    Without damping the value and the violation can chase each other in circles (Platt and Barr, 1987). It stays out
    of AdamW, whose momentum and decay would distort it. With a rate and damping of 0 it is a fixed weight.
    """

    rate: float
    cap: float
    damping: float = 0.0
    value: float = 0.0
    violation: float = 0.0

    @classmethod
    def fixed(cls, weight: float) -> "Multiplier":
        """A multiplier that stays at this weight."""
        return cls(rate=0.0, cap=weight, value=weight)

    @property
    def weight(self) -> float:
        """The weight for the next step."""
        return self._clip(self.value + self.damping * self.violation)

    def update(self, violation: float) -> None:
        """Take one step of gradient ascent."""
        self.violation = violation
        self.value = self._clip(self.value + self.rate * violation)

    def _clip(self, value: float) -> float:
        return min(max(value, 0.0), self.cap)
