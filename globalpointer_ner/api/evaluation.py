"""Score a model, or predictions, against labelled data."""

import os
from typing import Any

from globalpointer_ner.api.documents import Given, sources
from globalpointer_ner.api.systems import System
from globalpointer_ner.errors import Findings, UsageError, logger
from globalpointer_ner.evaluation.breakdown import mentions
from globalpointer_ner.evaluation.evaluate import Evaluation
from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.io.sources import read_labelled
from globalpointer_ner.taggers.protocol import Tagger

Model = Tagger | str | os.PathLike[str]


def evaluate(
    model: Model | None,
    data: Given,
    *,
    predictions: Given | None = None,
    baseline: Model | Given | None = None,
    threshold: Threshold | None = None,
    report: str | os.PathLike[str] | None = None,
    train: Given | None = None,
    device: str = "auto",
    threads: int | None = None,
    **options: Any,
) -> Evaluation:
    """Gold is read with the renaming and filtering of the config that trained the model.

    Args:
        model: A `Recognizer` or other `Tagger`, or what `load_tagger` takes. None to score `predictions` instead.
        data: A path, or labelled documents. `options` say how to read it.
        baseline: Another model, or its predictions, for `to_json` and the report to compare with.
        threshold: As for `Recognizer.predict`.
        report: Also write an HTML page of scores and mistakes here.
        train: The training data, for the report's seen and unseen mentions.
    """
    if (model is None) == (predictions is None):
        raise UsageError("give either a model or predictions", hint="To compare two, give one as the baseline.")
    findings, gold = Findings(), sources(data, **options)
    documents = read_labelled(gold, findings)
    rival = None if baseline is None else System.find(baseline, device, threads)
    system = System.of_predictions(predictions) if model is None else System.of_model(model, device, threads)
    documents = system.in_own_terms(documents, findings)
    findings.log()
    found = system.predict(documents, findings, threshold, keep_candidates=bool(report))
    evaluation = Evaluation(documents, found, rival.predict(documents, findings) if rival else None)
    findings.log()
    if not all(document.complete for document in documents):
        logger.warning("Some entities in the data were never marked, so precision is truly higher than is shown.")
    if not evaluation.scores["gold"]:
        logger.warning("The data has no entities, so every score is 0.")
    elif not evaluation.scores["predicted"]:
        logger.warning("Nothing was predicted. The model may need more training, or a lower threshold.")
    if report:
        from globalpointer_ner.web.pages import write_page
        from globalpointer_ner.web.report import render_report

        title = f"{system.name} on {', '.join(source.path for source in gold)}"
        seen = mentions(read_labelled(sources(train), Findings())) if train else system.training_mentions()
        page = render_report(
            title,
            evaluation,
            candidates=system.candidates,
            baseline_name=rival.name if rival else "",
            training_mentions=seen,
        )
        write_page(page, report)
    return evaluation
