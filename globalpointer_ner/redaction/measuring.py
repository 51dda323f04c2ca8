"""Run a redactor on labelled data, to see what leaks or to choose its threshold."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from globalpointer_ner.api.run_data import dev_of_run
from globalpointer_ner.chunking import chunked
from globalpointer_ner.config import Source
from globalpointer_ner.corpus.labels import relabel_for_model
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, Findings, UsageError, logger
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.io.sources import read_labelled, source_files
from globalpointer_ner.progress import counted, progress_bar
from globalpointer_ner.redaction.leaks import THRESHOLDS, LeakReport, choose_threshold, measure_leaks, names_needed
from globalpointer_ner.redaction.records import Field, Record
from globalpointer_ner.redaction.redactor import Redactor
from globalpointer_ner.redaction.tagging import TaggedRecord
from globalpointer_ner.storage.model_folder import find_model
from globalpointer_ner.taggers.protocol import Tagger

_QUOTES_TEXT = "`gpner convert` on it says why, but may quote its text."


def read_gold(sources: Sequence[Source], tagger: Tagger) -> list[Document]:
    """Labelled documents, under the labels that the model knows. No message quotes them."""
    for source in sources:
        source_files(source)
    findings = Findings()
    try:
        documents = read_labelled(sources, findings)
    except DataError as error:
        raise DataError("cannot be read as labelled data", error.location, _QUOTES_TEXT) from None
    if warnings := [finding for finding in findings if finding.severity != "notice"]:
        logger.warning("%s: there is a warning about the labelled data. %s", warnings[0].location, _QUOTES_TEXT)
    return relabel_for_model(documents, tagger.settings if isinstance(tagger, Recognizer) else None, findings)


def read_dev(model: Tagger | str | os.PathLike[str], tagger: Tagger) -> list[Document]:
    """The dev data of the run that made a model."""
    hint = "Give labelled documents that the model was not trained on, with --data."
    is_stored = isinstance(tagger, Recognizer) and isinstance(model, str | os.PathLike)
    try:
        dev = dev_of_run(find_model(str(model))) if is_stored else []
    except DataError as error:
        raise DataError("the run's data can no longer be read", error.location, hint) from None
    if not dev:
        raise UsageError("--recall needs labelled data, and the model is not in a run that has dev data", hint=hint)
    return dev


def measure(redactor: Redactor, documents: Sequence[Document]) -> LeakReport:
    return _report(redactor, documents, _tag(redactor, documents))


def fit_recall(redactor: Redactor, documents: Sequence[Document], recall: float) -> tuple[Redactor, LeakReport]:
    """The redactor at the threshold that gives this recall on the documents, and what leaks there."""

    def at(threshold: float) -> Redactor:
        return replace(redactor, thresholds=dict.fromkeys(redactor.thresholds, threshold))

    tagged = _tag(at(min(THRESHOLDS)), documents)
    report_at = cache(lambda threshold: _report(at(threshold), documents, tagged))
    default = max(min(THRESHOLDS), min(redactor.thresholds.values()))
    threshold = choose_threshold(report_at, recall, default)
    report = report_at(threshold)
    if not report.reaches(recall):
        message = "No threshold gives a recall of %s. The best is %.3f, at %s, which is used."
        logger.warning(message, recall, 1 - report.leak_rate, threshold)
    if report.names < names_needed(recall):
        message = "The data is too small to support a recall of %s: that takes %d names without a leak, and it has %d."
        logger.warning(message, recall, names_needed(recall), report.names)
    elif report.reaches(recall) and not report.supports(recall):
        message = "The data is too small to support a recall of %s: the true recall may be as low as %.3f."
        logger.warning(message, recall, 1 - report.leak_interval[1])
    return at(threshold), report


def _tag(redactor: Redactor, documents: Sequence[Document]) -> list[TaggedRecord]:
    if not any(span.label in redactor.thresholds for document in documents for span in document.spans):
        hint = "Give data that has them, or match the names with `rename_labels` in a tagger file."
        raise DataError(f"the labelled data has no mention of {', '.join(redactor.thresholds)}", hint=hint)
    records = (Record(document.location, [Field((), document.text)], document.text) for document in documents)
    with progress_bar("Measured", "documents") as report:
        chunks = counted(chunked(records, lambda record: len(record.source)), report, len(documents))
        return [tagged for chunk in chunks for tagged in redactor.tag(chunk)]


def _report(redactor: Redactor, documents: Sequence[Document], tagged: Sequence[TaggedRecord]) -> LeakReport:
    edits = (redactor.redact(record).edits.get(0, ()) for record in tagged)
    return measure_leaks(documents, edits, redactor.thresholds)
