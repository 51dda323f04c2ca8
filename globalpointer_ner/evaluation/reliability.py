"""How well scores agree with precision."""

import numpy as np

from globalpointer_ner.inference.calibration import Hits, Scores

_BINS = 10


def calibration_error(scores: Scores, hits: Hits) -> float:
    """Expected calibration error: the mean gap between score and precision, over ten bins of equal width."""
    bins = np.clip((scores * _BINS).astype(int), 0, _BINS - 1)
    return float(np.abs(np.bincount(bins, scores - hits)).sum() / max(1, len(hits)))
