"""The unlabelled texts most worth labelling next."""

import os
import time
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from itertools import tee
from pathlib import Path
from typing import Any

from globalpointer_ner.annotation.labelled import find_origin, labelled_keys, text_key
from globalpointer_ner.annotation.shortlist import Shortlist, count_words
from globalpointer_ner.api.documents import Given, sources
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, Findings, UsageError, logger
from globalpointer_ner.inference.calibration import MIN_LOGIT
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.io.sources import read_documents, source_files
from globalpointer_ner.storage.model_folder import find_model

_QUIET_SECONDS = 30


@dataclass
class _Tally:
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
        model: A recogniser, or what `Recognizer.load` takes. If that lies in a run's folder, the run's train, dev and
            test texts are left out.
        pool: Paths, which are streamed, or documents. `options` say how to read them.
        labelled: More texts to leave out.
    """
    if count < 1:
        raise UsageError(f"the count is {count}", hint="Ask for at least one text.")
    findings, tally, given = Findings(), _Tally(), sources(pool, **options)
    for source in given:
        source_files(source)  # A mistyped last path should not wait for a million texts before it.
    known = labelled_keys(sources(labelled)) if labelled else set()
    if not isinstance(model, Recognizer):
        folder = find_model(os.fspath(model))
        known |= _trained_on(folder, expected=not labelled)
        model = Recognizer.load(folder, device=device, threads=threads)
    documents = (document for source in given for document in read_documents(source, findings))
    chosen = _choose(model, _unknown(documents, known, tally), count, tally)
    findings.log()
    if not tally.read:
        raise DataError("has no text", given[0].path, "Check that this is the file you meant.")
    _sum_up(chosen, count, tally)
    found = model.predict(document.text for document in chosen)
    return [replace(document, entities=tuple(own)) for document, own in zip(chosen, found, strict=True)]


def _trained_on(folder: Path, expected: bool) -> set[bytes]:
    if origin := find_origin(folder):
        splits = origin.splits
        return {text_key(document.text) for own in (splits.train, splits.dev, splits.test) for document in own}
    if expected:
        logger.warning("The model's training data was not found. Name it with --labelled, or it may be suggested.")
    return set()


def _unknown(documents: Iterable[Document], known: Set[bytes], tally: _Tally) -> Iterator[tuple[bytes, Document]]:
    said_at = time.monotonic()
    for document in (document for document in documents if document.text.strip()):
        key, mixed = text_key(document.text), tally.some_lack_labels
        tally.read += 1
        if key in known:
            tally.known += 1
        else:
            tally.with_labels += document.entities is not None
            if document.entities is None or not mixed:
                yield key, document
        if time.monotonic() - said_at > _QUIET_SECONDS:
            said_at = time.monotonic()
            logger.info("Read %s texts.", f"{tally.read:,}")


def _choose(
    recognizer: Recognizer, pool: Iterable[tuple[bytes, Document]], count: int, tally: _Tally
) -> list[Document]:
    """Only the end of the pool shows whether its labels mark finished records, or are an earlier model's, on all."""
    unlabelled, with_labels = Shortlist(count), Shortlist(count)
    pool, ahead = tee(pool)
    scored = recognizer.raw_spans((document.text for _, document in ahead), MIN_LOGIT)
    for spans, (key, document) in zip(scored, pool, strict=True):
        (unlabelled if document.entities is None else with_labels).offer(key, document, recognizer.calibrated(spans))
    return (unlabelled if tally.some_lack_labels else with_labels).best()


def _sum_up(chosen: list[Document], count: int, tally: _Tally) -> None:
    labelled = tally.known + tally.with_labels * tally.some_lack_labels
    words = sum(count_words(document.text) for document in chosen)
    logger.info(
        f"Chose {len(chosen):,} of {tally.read:,} texts, with {words:,} words; {labelled:,} are labelled already."
    )
    if tally.with_labels and not tally.some_lack_labels:
        logger.warning(
            "Every record of the pool has labels, so they were ignored. Name finished texts with --labelled."
        )
    if len(chosen) < count:
        logger.warning("The pool has only %d different texts that are not labelled already.", len(chosen))
