"""Scores with how far they can be trusted: what `gpner evaluate --json` prints."""

from collections.abc import Sequence
from typing import Any

from globalpointer_ner.documents import Document
from globalpointer_ner.evaluation.reliability import calibration_error
from globalpointer_ner.evaluation.scores import Predictions, score, scored
from globalpointer_ner.evaluation.seqeval_scores import seqeval_scores
from globalpointer_ner.evaluation.significance import count_table, f1_interval, paired_test
from globalpointer_ner.inference.calibration import outcomes


def assess(
    documents: Sequence[Document], predictions: Predictions, baseline: Predictions | None = None, seqeval: bool = False
) -> dict[str, Any]:
    table = count_table(documents, predictions)
    result = score(documents, predictions) | {"f1_interval": f1_interval(table)}
    if entities := scored(predictions):
        result["calibration_error"] = calibration_error(*outcomes(documents, entities))
    if baseline is not None:
        result["baseline"] = paired_test(table, count_table(documents, baseline))
    if seqeval:
        result["seqeval"] = seqeval_scores(documents, predictions)
    return result
