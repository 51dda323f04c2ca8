"""`spacy`: a spaCy pipeline's entities, and the spans of its span categorisers and rulers."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import Field

from globalpointer_ner.documents import Document, Entity
from globalpointer_ner.errors import ModelError, first_line, missing_extra
from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.storage.digests import digest
from globalpointer_ner.taggers.entry import Entry, LoadOptions, ModelName, Text
from globalpointer_ner.taggers.protocol import UNSCORED, Tagger
from globalpointer_ner.taggers.windows import join_entities, split_text

# spaCy's recogniser needs about 1 GB for 100,000 characters, and takes a batch of windows at once.
_WINDOW_CHARACTERS = 10_000
_BATCH_WINDOWS = 16


class SpacyEntry(Entry):
    """`labels` is for those of custom components, which spaCy cannot list."""

    spacy: ModelName
    labels: list[Text] = Field(default_factory=list)

    def load(self, options: LoadOptions) -> "SpacyTagger":
        try:
            import spacy
        except ImportError:
            raise missing_extra("spacy") from None
        try:
            pipeline = spacy.load(self.spacy)
        except Exception as error:  # Each component raises its own.
            hint = "Give a pipeline's folder, or install it with: python -m spacy download NAME"
            raise ModelError(f"cannot load this spaCy pipeline: {first_line(error)}", self.spacy, hint) from None
        return SpacyTagger(pipeline, self.labels)

    def paths(self) -> list[Path]:
        return [Path(self.spacy)]


class SpacyTagger(Tagger):
    def __init__(self, pipeline: Any, more_labels: Sequence[str] = ()) -> None:
        self._pipeline = pipeline
        components = [
            component
            for name, component in pipeline.pipeline
            if {"doc.ents", "doc.spans"} & set(pipeline.get_pipe_meta(name).assigns)
        ]
        own_labels = [label for component in components for label in getattr(component, "labels", ())]
        self._labels = list(dict.fromkeys([*own_labels, *more_labels]))
        if not self._labels:
            hint = "Choose a pipeline with `ner` or a ruler, or list a custom component's `labels`."
            raise ModelError("this spaCy pipeline has no entity labels", hint=hint)

    @property
    def labels(self) -> list[str]:
        return self._labels

    @property
    def fingerprint(self) -> str:
        return digest(self._pipeline.to_bytes(exclude=["vocab"]))

    def tag(self, documents: Sequence[Document], *, threshold: Threshold | None = None) -> Iterator[list[Entity]]:
        size = min(_WINDOW_CHARACTERS, self._pipeline.max_length)
        windows = [split_text(document.text, size) for document in documents]
        docs = self._pipeline.pipe((window.text for own in windows for window in own), batch_size=_BATCH_WINDOWS)
        for document, own in zip(documents, windows, strict=True):
            yield join_entities(document.text, own, map(self._entities, islice(docs, len(own))))

    def _entities(self, doc: Any) -> set[Entity]:
        for span in doc.ents:
            if span.label_ not in self._labels:
                message = f"the spaCy pipeline gave the label `{span.label_}`, which none of its components lists"
                raise ModelError(message, hint="Add it to the tagger's `labels`.")
        grouped = [span for group in doc.spans.values() for span in group if span.label_ in self._labels]
        return {
            Entity(span.start_char, span.end_char, span.label_, span.text, UNSCORED) for span in (*doc.ents, *grouped)
        }
