"""Tag the texts of files, folders and datasets."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from globalpointer_ner.api.documents import Given, sources
from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.io.formats.jsonl_writer import SCORE_DIGITS
from globalpointer_ner.io.stream_batching import document_batches
from globalpointer_ner.taggers.loading import load_tagger
from globalpointer_ner.taggers.protocol import Tagger


def tag_documents(
    model: Tagger | str | os.PathLike[str], data: Given, *, threshold: Threshold | None = None, **options: Any
) -> Iterator[Document]:
    """Stream the documents of `data` with a model's entities, as `gpner predict` does. `options` are a source's."""
    tagger = model if isinstance(model, Tagger) else load_tagger(model)
    findings = Findings()
    for batch in document_batches(with_unit_of(tagger, sources(data, **options)), findings):
        yield from tag_batch(tagger, batch, threshold)
    findings.log()


def with_unit_of(tagger: Tagger, given: Sequence[Source]) -> list[Source]:
    """The sources, with plain text cut so that the tagger's entities stay whole, unless they name their own `unit`."""
    unit = {"unit": tagger.smallest_unit}
    return [source if "unit" in source.model_fields_set else source.model_copy(update=unit) for source in given]


def tag_batch(tagger: Tagger, batch: Sequence[Document], threshold: Threshold | None) -> Iterator[Document]:
    """The documents with the tagger's entities, whose scores are rounded. One that it failed on is unlabelled."""
    for document, found in zip(batch, tagger.tag(batch, threshold=threshold), strict=True):
        rounded = (replace(entity, score=round(entity.score, SCORE_DIGITS)) for entity in found or ())
        yield replace(document, entities=None if found is None else tuple(rounded))
