"""How far a run has come at each step, and the learning rate there. Steps count from 0."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """A run's length, which a time budget may have revised on the way.

    A revision stretches or squeezes what is left of the run, so progress and the learning rate never jump.

    Attributes:
        steps: The run's length.
        revisions: For each revision, the step at which it was made, and the length that was planned until then.
    """

    steps: int
    revisions: Sequence[tuple[int, int]] = ()

    def revised(self, step: int, steps: int) -> "Schedule":
        """This schedule until `step`, and from there one that ends after `steps` in all."""
        return Schedule(steps, (*self.revisions, (step, self.steps)))

    def progress(self, steps_taken: int) -> float:
        """The fraction of the run that is done."""
        return self._position(steps_taken) / self._first_length

    def rate(self, step: int, warmup: float) -> float:
        """The fraction of the peak learning rate: a linear rise over the fraction `warmup`, then a linear fall."""
        rise = max(1, round(warmup * self._first_length))
        position = self._position(step)
        if position < rise:
            return min(1.0, (position + 1) / rise)
        return (self._first_length - position) / (self._first_length - rise + 1)

    @property
    def _first_length(self) -> int:
        return self.revisions[0][1] if self.revisions else self.steps

    def _position(self, step: int) -> float:
        """Where a step lies on the run as it was first planned."""
        position = 0.0
        start = 0
        for end, length in (*self.revisions, (self.steps, self.steps)):
            stride = (self._first_length - position) / (length - start)
            position += (min(step, end) - start) * stride
            if step <= end:
                break
            start = end
        return position
