"""`gliner`: a GLiNER model, which finds labels that it is only told the names of."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import Field

from globalpointer_ner.chunking import chunked
from globalpointer_ner.documents import Document, Entity
from globalpointer_ner.errors import ModelError, first_line, missing_extra
from globalpointer_ner.inference.thresholds import Threshold, threshold_by_label
from globalpointer_ner.storage.digests import digest
from globalpointer_ner.taggers.entry import LoadOptions, ModelName, ScoringEntry, Text
from globalpointer_ner.taggers.protocol import Tagger
from globalpointer_ner.taggers.windows import Window, join_entities, split_text

_DEFAULT_THRESHOLD = 0.5
_WINDOW_SIZES = (1200, 600, 300, 150, 75, 36, 16)
_MAX_TOKENS = 512
_CHUNK_CHARACTERS = 10_000


class GlinerEntry(ScoringEntry):
    gliner: ModelName
    labels: list[Text] = Field(min_length=1)

    def load(self, options: LoadOptions) -> "GlinerTagger":
        try:
            from gliner import GLiNER
        except ImportError:
            raise missing_extra("gliner") from None
        from globalpointer_ner.nn.devices import choose_device

        device = choose_device(options.device)
        try:
            model = GLiNER.from_pretrained(self.gliner, map_location=str(device))
        except Exception as error:  # Network, hub and parser errors share no base class.
            hint = "Check the name and the connection, or give a GLiNER model's folder."
            raise ModelError(f"cannot load this GLiNER model: {first_line(error)}", self.gliner, hint) from None
        return GlinerTagger(model, self.labels, options.threads)

    def paths(self) -> list[Path]:
        return [Path(self.gliner)]


class GlinerTagger(Tagger):
    def __init__(self, model: Any, labels: Sequence[str], threads: int | None = None) -> None:
        self._model = model
        self._labels = list(dict.fromkeys(labels))
        self._threads = threads

    @property
    def labels(self) -> list[str]:
        return self._labels

    @property
    def thresholds(self) -> dict[str, float]:
        return dict.fromkeys(self._labels, _DEFAULT_THRESHOLD)

    @property
    def fingerprint(self) -> str:
        weights = (tensor.cpu().float().numpy().tobytes() for tensor in self._model.state_dict().values())
        return digest([repr(self._labels), digest(weights)])

    def tag(self, documents: Sequence[Document], *, threshold: Threshold | None = None) -> Iterator[list[Entity]]:
        thresholds = self.thresholds | threshold_by_label(threshold, self._labels)
        for texts in chunked((document.text for document in documents), len, _CHUNK_CHARACTERS):
            windows = [self._split(text) for text in texts]
            found = self._find([window.text for own in windows for window in own], thresholds)
            for text, own in zip(texts, windows, strict=True):
                yield join_entities(text, own, islice(found, len(own)))

    def _split(self, text: str) -> list[Window]:
        """The longest windows that the model reads to their end. It would drop the rest of a longer one."""
        for size in _WINDOW_SIZES:
            windows = split_text(text, size)
            if all(self._fits(window.text) for window in windows):
                return windows
        raise ModelError("the labels leave the GLiNER model no room for text", hint="Share them among several taggers.")

    def _fits(self, text: str) -> bool:
        config = self._model.config
        processor = self._model.data_processor
        words = [word for word, _, _ in processor.words_splitter(text)]
        prompt = [part for label in self._labels for part in (config.ent_token, label)]
        tokenizer = processor.transformer_tokenizer
        tokens = tokenizer([*prompt, config.sep_token, *words], is_split_into_words=True, verbose=False)["input_ids"]
        return len(words) <= config.max_len and len(tokens) <= min(tokenizer.model_max_length, _MAX_TOKENS)

    def _find(self, texts: list[str], thresholds: dict[str, float]) -> Iterator[list[Entity]]:
        from globalpointer_ner.nn.devices import using_threads

        with using_threads(self._threads):
            results = self._model.inference(texts, self._labels, threshold=min(thresholds.values())) if texts else []
        for spans in results:
            entities = (
                Entity(span["start"], span["end"], span["label"], span["text"], span["score"]) for span in spans
            )
            yield [entity for entity in entities if entity.score > thresholds[entity.label]]
