"""Read files of predictions, given how gold is read."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.evaluation.evaluate import Answers
from globalpointer_ner.evaluation.matching import match_predictions
from globalpointer_ner.io.sources import read_documents, read_some
from globalpointer_ner.io.tags import parse_tag

# The options that say which of gold's texts and labels count, and not how a file is laid out.
_GOLD_ONLY = {"path", "documents", "sample", "labels", "complete", "weak", "language"}
_SAMPLED_LINES = 100


def read_predictions(files: list[Source], gold: Source, documents: Sequence[Document], findings: Findings) -> Answers:
    """The predictions for each of gold's `documents`. Files that cannot be read as they are get its reading options."""
    before = len(findings)
    try:
        matched = _matched(files, documents, findings)
    except DataError:
        with_options = [_with_gold_options(source, gold) for source in files]
        if with_options == files:
            raise
        del findings[before:]
        files = with_options
        matched = _matched(files, documents, findings)
    if files == [gold] and (gold.tag_columns or gold.tags_field):
        message = "gold and predictions are the same column or field. Name the predictions' with --predictions-option"
        findings.warn("same labels", gold.path, message)
    return matched


def split_columns(gold: Source, predictions: Source) -> tuple[Source, Source]:
    """Gold and predictions, each with its own column if both name one file in conlleval's layout."""
    last = _last_of_two_tag_columns(gold)
    if not last or Path(gold.path).expanduser().resolve() != Path(predictions.path).expanduser().resolve():
        return gold, predictions
    if gold.tag_columns is None:
        if predictions.tag_columns is None and _is_readable(gold):  # The columns are nested layers.
            return gold, predictions
        gold = gold.model_copy(update={"tag_columns": [last if predictions.tag_columns == [last - 1] else last - 1]})
    return gold, _with_gold_options(predictions, gold)


def _matched(files: Sequence[Source], documents: Sequence[Document], findings: Findings) -> Answers:
    stored = [document for source in files for document in read_some(source, findings, predictions=True)]
    if all(document.entities is None for document in stored):
        raise DataError("has no labelled documents", files[0].path, 'Predictions need "entities", even if empty.')
    return match_predictions(documents, stored, findings)


def _with_gold_options(predictions: Source, gold: Source) -> Source:
    """The source with gold's reading options, for a file that cannot be read without them. Its own options win.

    Of a file that ends in two columns of tags, the last is read: that is conlleval's layout of word, gold, predicted.
    """
    options = {name: getattr(gold, name) for name in gold.model_fields_set - _GOLD_ONLY}
    if last := _last_of_two_tag_columns(predictions):
        options["tag_columns"] = [last]
    return predictions.model_copy(
        update={name: options[name] for name in options.keys() - predictions.model_fields_set}
    )


def _is_readable(source: Source) -> bool:
    try:
        next(read_documents(source, Findings()), None)
    except DataError:
        return False
    return True


def _last_of_two_tag_columns(source: Source) -> int | None:
    """The number of columns, if most of the file's first lines hold a word and end in two tags."""
    path = Path(source.path).expanduser()
    if not path.is_file():
        return None
    with path.open(encoding=source.encoding or "utf-8", errors="replace") as stream:
        rows = [re.split(r"[\s,;]+", line.strip()) for line in islice(stream, _SAMPLED_LINES) if line.strip()]
    widths = Counter(len(row) for row in rows if len(row) > 2 and all(map(parse_tag, row[-2:])))
    return widths.most_common(1)[0][0] if widths.total() > len(rows) / 2 else None
