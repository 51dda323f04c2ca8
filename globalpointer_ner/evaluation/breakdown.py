"""Scores for slices of the entities, which show where a model is weak.

The report counts the same in its script, as its threshold moves, and is tested against these.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np
import regex

from globalpointer_ner.documents import Document, Span, inner_spans
from globalpointer_ner.evaluation.mistakes import Outcome
from globalpointer_ner.evaluation.scores import Counts, Predictions
from globalpointer_ner.inference.calibration import Hits, Scores

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+")
_LENGTHS = {1: "1", 2: "2", 3: "3", 5: "4–5", 10: "6–10"}
_LONGEST = "over 10"
LENGTH_NAMES = [*_LENGTHS.values(), _LONGEST]
CURVE_POINTS = 200


def mention_key(text: str, span: Span) -> str:
    return " ".join(text[span.start : span.end].casefold().split())


def mentions(documents: Iterable[Document]) -> set[str]:
    return {mention_key(document.text, span) for document in documents for span in document.spans}


def slices(
    documents: Sequence[Document], predictions: Predictions, seen: Collection[str] | None
) -> dict[str, dict[str, Counts]]:
    """By length, by nesting and, given the training data's `mentions`, by whether they hold the entity's text."""

    def tally(names: Sequence[str], name_of: Callable[[str, Span, set[Span]], str]) -> dict[str, Counts]:
        counts: Counter[tuple[str, str]] = Counter()
        for document, predicted in zip(documents, predictions, strict=True):
            inner = inner_spans(document.spans)
            gold = {span.key: name_of(document.text, span, inner) for span in document.spans}
            counts.update((name, "gold") for name in gold.values())
            inner = inner_spans(predicted)
            for span in predicted:
                # A correct prediction falls where its gold span does, so that no slice scores over 1.
                name = gold.get(span.key) or name_of(document.text, span, inner)
                counts[name, "predicted"] += 1
                counts[name, "correct"] += span.key in gold
        rows = {name: Counts(*(counts[name, side] for side in ("gold", "predicted", "correct"))) for name in names}
        return {name: row for name, row in rows.items() if row != Counts()}

    tables = {
        "Length in words": tally(LENGTH_NAMES, lambda text, span, _: length_name(text, span)),
        "Nesting": tally(["outer", "inner"], lambda _, span, inner: "inner" if span in inner else "outer"),
    }
    if seen is not None:
        names = ["seen", "unseen"]
        tables["In training"] = tally(names, lambda text, span, _: names[mention_key(text, span) not in seen])
    return tables


def confusion(outcomes: Iterable[Outcome]) -> Counter[tuple[str | None, str | None]]:
    """Counts of (gold label, predicted label); None stands for no entity. A wrong boundary is a miss and an extra."""
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for kind, gold, predicted in outcomes:
        wanted, found = gold.label if gold else None, predicted.label if predicted else None
        counts.update([(wanted, None), (None, found)] if kind == "wrong boundary" else [(wanted, found)])
    return counts


def precision_recall(scores: Scores, hits: Hits, gold: int) -> list[dict[str, Any]]:
    """What keeping only the predictions at or above each score would give, from the highest down."""
    order = np.argsort(-scores, kind="stable")
    scores, correct = scores[order], np.cumsum(hits[order])
    ends = np.flatnonzero(np.diff(scores, append=-np.inf))
    if len(ends) > CURVE_POINTS:
        ends = ends[np.linspace(0, len(ends) - 1, CURVE_POINTS).astype(int)]
    return [
        {"score": scores[end], "precision": correct[end] / (end + 1), "recall": correct[end] / max(1, gold)}
        for end in ends
    ]


def length_name(text: str, span: Span) -> str:
    """Which of `LENGTH_NAMES` fits. Each Chinese or Japanese character counts as a word."""
    words = len(_WORD.findall(text, span.start, span.end))
    return next((name for most, name in _LENGTHS.items() if words <= most), _LONGEST)
