"""Keep a run within its minutes: time its steps as it goes, and move its last step to suit the time that is left."""

import math
import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean
from typing import Literal

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import logger
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.progress import duration

MOST_VALIDATIONS = 10
# The fraction of the budget that a run aims to use.
AIM = 0.97
# The fraction that validations may take.
VALIDATING = 0.05
# The fraction that steps get, however long everything else takes.
LEAST_FOR_STEPS = 0.2
# The clock is first read after this many steps, and then each time that this fraction of the budget has passed.
FIRST_READING = 4
READING_INTERVAL = 0.03
# The run's length is kept unless its end would be off by this fraction of the time left, and by this of the budget.
TOLERANCE_OF_REST = 0.1
TOLERANCE_OF_BUDGET = 0.01
# Scoring is timed again when steps have become this many times faster or slower.
SPEED_CHANGE = 1.3
TIMED_CHARACTERS = 4000

EvalSteps = int | Literal["end"]


class Stopwatch:
    """The seconds that a run has used."""

    def __init__(self) -> None:
        self._start = time.monotonic()

    @property
    def seconds(self) -> float:
        """The time so far."""
        return time.monotonic() - self._start

    def add(self, seconds: float) -> None:
        """Count the time of an earlier process, which a resumed run goes on from."""
        self._start -= seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the block's time out of the count."""
        before = self.seconds
        yield
        self.add(before - self.seconds)


@dataclass(frozen=True)
class ScoringTimes:
    """The seconds that a run spends outside its steps.

    Attributes:
        validation: For one validation.
        closing: For all that follows the last validation.
        relabelling: For one relabelling of the weak texts.
    """

    validation: float
    closing: float
    relabelling: float = 0.0


@dataclass(frozen=True)
class Length:
    """A run's steps in all, and the steps between its validations."""

    steps: int
    eval_steps: EvalSteps


class Clock:
    """Decides a run's length from the time that its recent steps took.

    Args:
        most_steps: The run is never made longer than this.
        time_scoring: Measures scoring at the machine's present speed.
    """

    def __init__(
        self, minutes: float, stopwatch: Stopwatch, most_steps: float, time_scoring: Callable[[], ScoringTimes]
    ) -> None:
        self.budget = 60 * minutes
        self.stopwatch = stopwatch
        self.most_steps = most_steps
        self.time_scoring = time_scoring
        self._recent: list[float] = []
        self._read_at: float | None = None
        self._scoring: ScoringTimes | None = None
        self._step_seconds_when_timed = math.inf

    def count_step(self, seconds: float) -> None:
        """Note how long a step took."""
        self._recent.append(seconds)

    def is_due(self) -> bool:
        """Whether it is time to `decide`."""
        if self._read_at is None:
            return len(self._recent) >= FIRST_READING
        return self.stopwatch.seconds - self._read_at >= READING_INTERVAL * self.budget

    def decide(
        self, step: int, steps: int, eval_steps: EvalSteps | None, spent_on_steps: float, relabellings: int = 0
    ) -> Length:
        """The run's length, which is still `steps` unless that would miss the budget.

        Args:
            step: The steps taken so far.
            eval_steps: None lets the clock choose it.
            relabellings: How often the weak texts have yet to be relabelled.
        """
        first = self._read_at is None
        # A process's first step is slow, as it makes the optimiser's state.
        step_seconds = fmean(self._recent[1:] if first else self._recent)
        scoring = self._scoring_times(step_seconds)
        least = max(0.0, LEAST_FOR_STEPS * self.budget - spent_on_steps)
        reserved = scoring.validation + scoring.closing + relabellings * scoring.relabelling
        left = AIM * self.budget - self.stopwatch.seconds - reserved
        if first and left < least:
            advice = "Give it more minutes, a smaller encoder, or a `sample` of dev and test."
            logger.warning("Starting and scoring take most of the run's %s. %s", duration(self.budget), advice)
        left = max(left, least)
        if eval_steps is None:
            validations = max(1, min(MOST_VALIDATIONS, int(VALIDATING * self.budget / scoring.validation)))
            affordable = step + (left - (validations - 1) * scoring.validation) / step_seconds
            between = max(step + 1, math.ceil(min(affordable, self.most_steps) / validations))
            eval_steps = between if validations > 1 else "end"

        # The steps that there is time for, with the validations that fall among them.
        wanted = step + 1
        time_needed = step_seconds
        while time_needed + step_seconds <= left and wanted < self.most_steps:
            time_needed += step_seconds + scoring.validation * (eval_steps != "end" and wanted % eval_steps == 0)
            wanted += 1

        self._recent = []
        self._read_at = self.stopwatch.seconds
        tolerance = max(TOLERANCE_OF_REST * left, TOLERANCE_OF_BUDGET * self.budget)
        return Length(wanted if abs(wanted - steps) * step_seconds > tolerance else steps, eval_steps)

    def _scoring_times(self, step_seconds: float) -> ScoringTimes:
        change = step_seconds / self._step_seconds_when_timed
        if self._scoring is None or not 1 / SPEED_CHANGE < change < SPEED_CHANGE:
            self._scoring = self.time_scoring()
            self._step_seconds_when_timed = step_seconds
        return self._scoring


def tagging_seconds(recognizer: Recognizer, documents: Sequence[Document]) -> float:
    """About how long it takes to tag these documents, from a few texts of typical length.

    Many texts are batched by length and need next to no padding, so the few are of like length too.
    """
    texts = sorted((document.text for document in documents), key=len)
    ends = list(accumulate(map(len, texts), initial=0))
    first = bisect_right(ends, max(0, ends[-1] - TIMED_CHARACTERS) / 2) - 1
    sample = [text[:TIMED_CHARACTERS] for text in texts[first : bisect_left(ends, ends[first] + TIMED_CHARACTERS)]]
    for _ in range(2):  # The first pass only warms the caches.
        started = time.monotonic()
        # An untrained model may pass every span, and decoding those would take longer than it ever will again.
        list(recognizer.decoded_raw_spans(sample, math.inf))
    return (time.monotonic() - started) * ends[-1] / max(1, sum(map(len, sample)))
