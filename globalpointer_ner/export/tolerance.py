"""What an export costs: in F1 on labelled data, or else in agreement with the original."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings, RunError, logger
from globalpointer_ner.evaluation.evaluate import judged
from globalpointer_ner.evaluation.scores import Predictions, score
from globalpointer_ner.evaluation.significance import compare
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.io.catalog import DATASET_PREFIX, SAMPLE
from globalpointer_ner.io.sources import read_documents

# Points of F1.
DEFAULT_TOLERANCE = 0.5
# On text unlike its training data a model is unsure, so an export that loses nothing may disagree by several points.
_ROUNDING_DISAGREEMENT = 10
# The model's own threshold, and lower ones in case it finds too little to compare.
_PROBE_THRESHOLDS = (None, 1e-2, 1e-4)
_ENOUGH_ENTITIES = 100


class F1Change(NamedTuple):
    """F1 before and after export, and a 95% interval of the change. All are from 0 to 1."""

    before: float
    after: float
    interval: list[float]


class Agreement(NamedTuple):
    """The F1 of an export's entities against the original's, and how many the original found."""

    f1: float
    entities: int


def check_loss(documents: Sequence[Document], before: Predictions, after: Predictions, tolerance: float) -> F1Change:
    """The change in F1 on labelled documents. A sure loss of over `tolerance` points is refused."""
    change, sure_loss = _compare(documents, before, after)
    fall = f"F1 falls from {100 * change.before:.2f} to {100 * change.after:.2f}"
    if sure_loss > tolerance:
        most, least = (-100 * bound for bound in change.interval)
        message = f"{fall}, by over {tolerance:g} (95% interval: {least:.2f} to {most:.2f}), so it is not kept"
        raise RunError(message, hint="Export without --int8, or accept the loss with --force or a larger --tolerance.")
    if 100 * (change.before - change.after) > tolerance:
        logger.warning("%s, but this data is too little to show a loss of over %g. More would tell.", fall, tolerance)
    return change


def check_agreement(original: Recognizer, exported: Recognizer, tolerance: float) -> Agreement:
    """How alike the two tag the embedded sample and random words. Disagreement beyond rounding is refused."""
    texts = _probe_texts(original)
    for threshold in _PROBE_THRESHOLDS:
        before = original.predict(texts, threshold=threshold)
        if (entities := sum(map(len, before))) >= _ENOUGH_ENTITIES:
            break
    documents = [Document(text, tuple(found)) for text, found in zip(texts, before, strict=True)]
    change, sure_loss = _compare(documents, before, exported.predict(texts, threshold=threshold))
    if sure_loss > _ROUNDING_DISAGREEMENT + tolerance:
        message = f"the export's agreement with the original is only {100 * change.after:.2f} F1, so it is not kept"
        raise RunError(message, hint="Measure its loss with --data, export without --int8, or accept it with --force.")
    return Agreement(change.after, entities)


def _probe_texts(recognizer: Recognizer) -> list[str]:
    """English sentences, and runs of the vocabulary's own words, which stand in for every other language."""
    sample = read_documents(Source(path=f"{DATASET_PREFIX}{SAMPLE}:train"), Findings())
    tokenizer = recognizer.tokenizer.backend
    random_ids = np.random.default_rng(0).integers(tokenizer.get_vocab_size(), size=(200, 12))
    return [*(document.text for document in sample), *tokenizer.decode_batch(random_ids.tolist())]


def _compare(documents: Sequence[Document], before: Predictions, after: Predictions) -> tuple[F1Change, float]:
    """The change, and the points of F1 that are surely lost."""
    after = judged(documents, after)
    test = compare(documents, after, judged(documents, before)).overall
    change = F1Change(test.f1, score(documents, after)["f1"], test.difference_interval)
    # Resampling a handful of passages gives an interval that is too narrow; the p-value is right for any number.
    return change, -100 * change.interval[1] if test.p_value < 0.05 else 0.0
