"""Score a model, or predictions, against labelled data."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from globalpointer_ner.api.documents import Given, sources
from globalpointer_ner.api.prediction_files import split_columns
from globalpointer_ner.api.systems import System
from globalpointer_ner.config import Source
from globalpointer_ner.corpus.coverage import audit_declared_labels
from globalpointer_ner.corpus.labels import relabel
from globalpointer_ner.corpus.trained_texts import TrainedTexts
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings, UsageError, logger
from globalpointer_ner.evaluation.breakdown import mentions
from globalpointer_ner.evaluation.evaluate import Answers, Evaluation
from globalpointer_ner.evaluation.matching import audit_labels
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
    rename_labels: Mapping[str, str] | None = None,
    report: str | os.PathLike[str] | None = None,
    train: Given | None = None,
    device: str = "auto",
    threads: int | None = None,
    **options: Any,
) -> Evaluation:
    """Score against gold, which is read with the renaming and filtering of the config that trained the model.

    Args:
        model: A `Recognizer` or other `Tagger`, or what `load_tagger` takes. None to score `predictions` instead.
        data: A path, or labelled documents. `options` say how to read it.
        baseline: Another model, or its predictions, for the result's `comparison`.
        threshold: As for `Recognizer.predict`.
        rename_labels: New names for labels of gold and of the predictions, where the two differ.
        report: Also write an HTML page of scores and mistakes here.
        train: The training data, to tell seen texts and mentions from unseen, if the model does not know them.
    """
    if (model is None) == (predictions is None):
        raise UsageError("give either a model or predictions", hint="To compare two, give one as the baseline.")
    gold = sources(data, **options)
    rival = None if baseline is None else System.find(baseline, device, threads)
    system = System.of_predictions(predictions) if model is None else System.of_model(model, device, threads)
    if len(gold) == len(system.stored) == 1:
        gold[0], system.stored[0] = split_columns(gold[0], system.stored[0])
    renames = rename_labels or {}
    documents = _read_gold(gold, system, renames)
    training = read_labelled(sources(train), Findings()) if train else []
    trained = system.trained_texts() | TrainedTexts.of(document.text for document in training)
    evaluation = Evaluation(
        documents,
        _predict(system, documents, gold[0], renames, threshold, keep_candidates=bool(report)),
        _predict(rival, documents, gold[0], renames) if rival else None,
        trained.among([document.text for document in documents]),
    )
    if not evaluation.counts.gold:
        logger.warning("The data has no entities, so every score is 0.")
    elif not evaluation.counts.predicted:
        logger.warning("Nothing was predicted. The model may need more training, or a lower threshold.")
    if report:
        from globalpointer_ner.web.pages import write_page
        from globalpointer_ner.web.report import render_report

        title = f"{system.name} on {', '.join(source.path for source in gold)}"
        page = render_report(
            title,
            evaluation,
            candidates=system.candidates,
            baseline_name=rival.name if rival else "",
            training_mentions=mentions(training) if training else system.training_mentions(),
        )
        write_page(page, report)
    return evaluation


def _read_gold(gold: list[Source], system: System, renames: Mapping[str, str]) -> list[Document]:
    findings = Findings()
    documents = [relabel(document, renames) for document in read_labelled(gold, findings)]
    audit_declared_labels({gold[0].path: documents}, findings)
    documents = system.in_own_terms(documents, findings)
    findings.log()
    return documents


def _predict(
    system: System,
    documents: Sequence[Document],
    gold: Source,
    renames: Mapping[str, str],
    threshold: Threshold | None = None,
    keep_candidates: bool = False,
) -> Answers:
    """The system's predictions, renamed."""
    findings = Findings()
    found = system.predict(documents, gold, findings, threshold, keep_candidates)
    if any(span.label in renames for spans in found for span in spans or ()):
        found = [spans and _renamed(spans, renames) for spans in found]
    if system.candidates and not renames.keys().isdisjoint(system.candidates.thresholds):
        system.candidates = None  # They are thresholded and decoded by the system's own labels.
    audit_labels(documents, found, system.name, findings)
    findings.log()
    return found


def _renamed(spans: Sequence[Span], renames: Mapping[str, str]) -> list[Span]:
    renamed = (replace(span, label=renames.get(span.label, span.label)) for span in spans)
    return list({span.key: span for span in renamed}.values())
