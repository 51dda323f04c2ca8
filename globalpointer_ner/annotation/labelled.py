"""Which texts are labelled already."""

from collections.abc import Iterable
from pathlib import Path

from globalpointer_ner.api.run_data import run_data
from globalpointer_ner.config import Source
from globalpointer_ner.corpus.duplicates import text_key
from globalpointer_ner.corpus.labelled_data import read_labelled_data
from globalpointer_ner.errors import DataError, Findings, logger
from globalpointer_ner.io.sources import read_documents


def labelled_keys(sources: Iterable[Source]) -> set[int]:
    """The `text_key`s of each source's labelled records, or of all its texts if it has no labels."""
    keys: set[int] = set()
    for source in sources:
        with_labels: set[int] = set()
        without: set[int] = set()
        for document in read_documents(source, Findings()):
            (without if document.entities is None else with_labels).add(text_key(document.text))
        keys |= with_labels or without
    return keys


def run_keys(model: Path | None) -> set[int]:
    """The `text_key`s of today's train, dev and test files of the model's run. Empty if they cannot be read."""
    if (data := run_data(model)) is None:
        return set()
    try:
        labelled = read_labelled_data(data, Findings())
    except DataError as error:
        logger.warning("The data that trained %s cannot be read. %s: %s", model, error.location, error.message)
        return set()
    return {text_key(document.text) for document in (*labelled.train, *labelled.dev, *labelled.test)}
