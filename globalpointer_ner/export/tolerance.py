"""What an export costs in F1, and whether the data is enough to show it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import RunError, logger
from globalpointer_ner.evaluation.evaluate import judged
from globalpointer_ner.evaluation.scores import Counts, Predictions, score
from globalpointer_ner.evaluation.significance import Table, paired_test

# Rounding strikes each passage on its own, so a few long documents can show as much as many short ones.
_PASSAGE_CHARACTERS = 500


def check_loss(
    documents: Sequence[Document], before: Predictions, after: Predictions, tolerance: float
) -> dict[str, Any]:
    """F1 before and after, and a 95% interval of the change. Refuses if all of it is worse than `tolerance` points."""
    before, after = judged(documents, before), judged(documents, after)
    old, new = (score(documents, each)["f1"] for each in (before, after))
    test = paired_test(*_by_passage(documents, after, before))
    most, least = (-100 * bound for bound in test["difference_interval"])
    fall = f"F1 falls from {100 * old:.2f} to {100 * new:.2f}"
    # Resampling a handful of passages gives an interval that is too narrow; the p-value is right for any number.
    if least > tolerance and test["p_value"] < 0.05:
        raise RunError(
            f"{fall}, by over {tolerance:g} (95% interval: {least:.2f} to {most:.2f}), so it is not kept",
            hint="Export without --int8, or accept the loss with --force or a larger --tolerance.",
        )
    if 100 * (old - new) > tolerance:
        logger.warning("%s, but this data is too little to show a loss of over %g. More would tell.", fall, tolerance)
    return {"f1_before": old, "f1_after": new, "f1_change_interval": test["difference_interval"]}


def _by_passage(documents: Sequence[Document], one: Predictions, other: Predictions) -> tuple[Table, Table]:
    """Both systems' counts, row for row, as `paired_test` takes them."""
    passages: dict[tuple[int, int], list[list[Span]]] = defaultdict(lambda: [[], [], []])
    for number, (document, *found) in enumerate(zip(documents, one, other, strict=True)):
        passages[number, 0] = [[], [], []]
        for side, spans in enumerate([document.spans, *found]):
            for span in spans:
                passages[number, span.start // _PASSAGE_CHARACTERS][side].append(span)

    def table(side: int) -> Table:
        counts = (Counts.of(passage[0], passage[side]) for passage in passages.values())
        return np.array([(each.gold + each.predicted, 2 * each.correct) for each in counts], dtype=float)

    return table(1), table(2)
