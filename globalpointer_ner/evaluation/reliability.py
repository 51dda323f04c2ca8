"""How well scores agree with precision."""

import numpy as np

from globalpointer_ner.inference.calibration import Hits, Scores


def reliability(scores: Scores, hits: Hits, bins: int = 10) -> list[tuple[int, float, float]]:
    """The count, mean score and precision of each occupied bin of scores."""
    numbers = np.clip((scores * bins).astype(int), 0, bins - 1)
    members = (numbers == number for number in np.unique(numbers))
    return [(int(held.sum()), float(scores[held].mean()), float(hits[held].mean())) for held in members]


def calibration_error(scores: Scores, hits: Hits) -> float:
    """Expected calibration error: the mean gap between score and precision, over ten bins of equal width."""
    return sum(count * abs(mean - precision) for count, mean, precision in reliability(scores, hits)) / max(
        1, len(hits)
    )
