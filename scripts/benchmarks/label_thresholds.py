"""Whether a threshold for each label, tuned on dev, beats one for all on test.

python scripts/benchmarks/label_thresholds.py --model runs/conll2003 --dataset conll2003
"""

import argparse
from collections import Counter
from collections.abc import Mapping

import numpy as np

import globalpointer_ner as gp
from globalpointer_ner.inference.calibration import MIN_LOGIT, THRESHOLDS, outcomes, smoothed, tune_threshold

LEAST_ENTITIES = 100


class Predictions:
    def __init__(self, recognizer: gp.Recognizer, documents: list[gp.Document]) -> None:
        raw = list(recognizer.raw_stream([document.text for document in documents], MIN_LOGIT))
        self.scores, self.hits = outcomes(documents, raw)
        self.labels = np.array([entity.label for own in raw for entity in own])
        self.gold = Counter(span.label for document in documents for span in document.spans)

    def f1(self, shared: float, own: Mapping[str, float]) -> float:
        kept = self.scores > np.array([own.get(label, shared) for label in self.labels])
        return 2 * self.hits[kept].sum() / (self.gold.total() + kept.sum())

    def best(self, label: str, f1: float) -> float:
        """A prediction raises micro F1 if its chance of being right is over half of it."""
        gains = [(self.hits[(self.labels == label) & (self.scores > value)] - f1 / 2).sum() for value in THRESHOLDS]
        return THRESHOLDS[smoothed(np.array(gains)).argmax()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--dataset", required=True)
    parser.add_argument("--every", type=int, default=1, help="Score only every nth test document.")
    arguments = parser.parse_args()
    recognizer = gp.Recognizer.load(arguments.model, precision="auto")
    dev = Predictions(recognizer, gp.read_documents(f"dataset:{arguments.dataset}:dev"))
    test = Predictions(recognizer, gp.read_documents(f"dataset:{arguments.dataset}:test")[:: arguments.every])
    shared = tune_threshold(dev.scores, dev.hits, dev.gold.total())
    own = {label: dev.best(label, dev.f1(shared, {})) for label, count in dev.gold.items() if count >= LEAST_ENTITIES}
    for name, split in {"dev": dev, "test": test}.items():
        print(
            f"{name}: {100 * split.f1(shared, {}):.2f} with one threshold, {100 * split.f1(shared, own):.2f} by label"
        )


if __name__ == "__main__":
    main()
