"""The unlabelled texts most worth labelling next."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import tee
from typing import Any

from globalpointer_ner.annotation.labelled import labelled_keys, run_keys
from globalpointer_ner.annotation.shortlist import Shortlist, count_words
from globalpointer_ner.api.documents import Given, sources
from globalpointer_ner.corpus.duplicates import KEY_BITS
from globalpointer_ner.corpus.trained_texts import TrainedTexts
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, Findings, UsageError, logger
from globalpointer_ner.inference.calibration import MIN_LOGIT
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.io.sources import read_documents, source_files
from globalpointer_ner.progress import Report, progress_bar
from globalpointer_ner.training.trained_on import trained_on


@dataclass
class _PoolCounts:
    """The pool's texts so far: all that are not blank, those known as labelled, and those with labels of their own."""

    read: int = 0
    known: int = 0
    with_labels: int = 0

    @property
    def some_lack_labels(self) -> bool:
        return self.read > self.known + self.with_labels


def suggest(
    model: Recognizer | str | os.PathLike[str],
    pool: Given,
    count: int,
    *,
    labelled: Given | None = None,
    device: str = "auto",
    threads: int | None = None,
    **options: Any,
) -> list[Document]:
    """The `count` texts most worth labelling, best first, with the model's entities.

    Args:
        model: A recogniser, or what `Recognizer.load` takes. The texts that it was trained on are left out, and if
            it lies in a run's folder, so are the run's dev and test texts.
        pool: Paths, which are streamed, or documents. `options` say how to read them.
        labelled: More texts to leave out.
    """
    if count < 1:
        raise UsageError(f"the count is {count}", hint="Ask for at least one text.")
    given = sources(pool, **options)
    for source in given:
        source_files(source)  # A mistyped last path should not wait for a million texts before it.
    named = labelled_keys(sources(labelled)) if labelled else set()
    if not isinstance(model, Recognizer):
        model = Recognizer.load(os.fspath(model), device=device, threads=threads)
    trained = trained_on(model.settings, model.folder)
    of_run = run_keys(model.folder)
    if not (trained.complete or of_run or labelled):
        logger.warning("The model does not record its training texts. Name them with --labelled, to leave them out.")
    known = trained | TrainedTexts({KEY_BITS: named | of_run})

    findings = Findings()
    counts = _PoolCounts()
    documents = (document for source in given for document in read_documents(source, findings))
    with progress_bar("Read", "texts") as report:
        chosen = _choose(model, _unknown(documents, known, counts, report), count, counts)
    findings.log()
    if not counts.read:
        raise DataError("has no text", given[0].path, "Check that this is the file you meant.")
    _log_summary(chosen, count, counts)
    found = model.predict(document.text for document in chosen)
    return [replace(document, entities=tuple(own)) for document, own in zip(chosen, found, strict=True)]


def _unknown(
    documents: Iterable[Document], known: TrainedTexts, counts: _PoolCounts, report: Report
) -> Iterator[Document]:
    """The documents that may still need labels. It keeps `counts` up to date."""
    for document in (document for document in documents if document.text.strip()):
        some_lack_labels = counts.some_lack_labels
        counts.read += 1
        report(counts.read, None, "")
        if document.text in known:
            counts.known += 1
        else:
            counts.with_labels += document.entities is not None
            if document.entities is None or not some_lack_labels:
                yield document


def _choose(recognizer: Recognizer, pool: Iterable[Document], count: int, counts: _PoolCounts) -> list[Document]:
    """The best unlabelled documents, or if every one has labels, the best of those. Only the pool's end shows which."""
    unlabelled = Shortlist(count)
    with_labels = Shortlist(count)
    pool, ahead = tee(pool)
    scored = recognizer.raw_spans((document.text for document in ahead), MIN_LOGIT)
    for spans, document in zip(scored, pool, strict=True):
        (unlabelled if document.entities is None else with_labels).offer(document, recognizer.calibrated(spans))
    return (unlabelled if counts.some_lack_labels else with_labels).best()


def _log_summary(chosen: list[Document], count: int, counts: _PoolCounts) -> None:
    labelled = counts.known + counts.with_labels * counts.some_lack_labels
    words = sum(count_words(document.text) for document in chosen)
    logger.info(
        f"Chose {len(chosen):,} of {counts.read:,} texts, with {words:,} words; {labelled:,} are labelled already."
    )
    if counts.with_labels and not counts.some_lack_labels:
        logger.warning(
            "Every record of the pool has labels, so they were ignored. Name finished texts with --labelled."
        )
    if len(chosen) < count:
        logger.warning("The pool has only %d different texts that are not labelled already.", len(chosen))
