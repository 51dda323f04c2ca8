"""Texts in, entities out. Validation, `evaluate`, `predict` and the server all come through here."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Self, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document, Entity, RawSpan, Span, TextUnit, outer_first
from globalpointer_ner.encoding.markup import AttributeValue, attribute_values
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import UsageError, suggest
from globalpointer_ner.inference.backend import Backend
from globalpointer_ner.inference.chunks import check_texts, chunks
from globalpointer_ner.inference.onnx_backend import OnnxBackend
from globalpointer_ner.inference.reach import unreachable_spans
from globalpointer_ner.inference.scoring import Scorer
from globalpointer_ner.inference.thresholds import Threshold, for_language, minimum_logits, probability
from globalpointer_ner.storage.model_files import verify
from globalpointer_ner.storage.model_folder import (
    ModelSettings,
    Precision,
    find_model,
    is_export,
    read_settings,
)

# Batches begun for each worker: enough to keep it busy while the next texts are tokenised.
_AHEAD = 16

_Found = TypeVar("_Found", Entity, RawSpan)


class Recognizer:
    """A trained model, ready to tag text of any length. It pickles, weights and all, and threads may share it.

    Attributes:
        folder: Where it was loaded from, if it was.
    """

    def __init__(
        self, settings: ModelSettings, tokenizer: Tokenizer, backend: Backend, folder: Path | None = None
    ) -> None:
        self.settings = settings
        self.tokenizer = tokenizer
        self.backend = backend
        self.folder = folder

    @classmethod
    def load(
        cls, model: str | Path, *, device: str = "auto", threads: int | None = None, precision: Precision = "fp32"
    ) -> Self:
        """Load a model folder, an export, a run's folder or a Hugging Face hub name.

        Args:
            precision: `bf16`, or `auto` for bf16 where the device has it, trades the scores' last digits for speed.
                An export keeps the precision that it was made in.
        """
        if precision not in get_args(Precision):
            raise UsageError(f"there is no precision `{precision}`", hint=suggest(str(precision), get_args(Precision)))
        folder = find_model(model)
        settings = read_settings(folder)
        verify(folder)
        tokenizer = Tokenizer.load(folder, settings.splitting, settings.whole_words)
        if is_export(folder, settings):
            return cls(settings, tokenizer, OnnxBackend(folder, settings, device, threads), folder)

        from globalpointer_ner.inference.torch_backend import TorchBackend

        return cls(settings, tokenizer, TorchBackend.load(folder, settings, device, threads, precision), folder)

    @property
    def labels(self) -> list[str]:
        return list(self.settings.labels)

    @property
    def thresholds(self) -> dict[str, float]:
        """For each label, the probability that an entity must pass unless `predict` is given another."""
        return {label: probability(logit, self.settings.calibration) for label, logit in self.minimum_logits().items()}

    @property
    def smallest_unit(self) -> TextUnit:
        """The smallest part of a text file that holds this model's entities whole.

        It is `paragraph` if some label spans lines, `file` if some label spans blank lines, and otherwise `line`.
        """
        return self.settings.smallest_unit

    @property
    def fingerprint(self) -> str:
        """A digest that differs whenever the weights, settings or tokenizer do. It reads all the weights."""
        digest = hashlib.sha256(self.settings.model_dump_json(exclude_defaults=True).encode())
        digest.update(self.tokenizer.backend.to_str().encode())
        digest.update(self.backend.digest())
        return digest.hexdigest()

    def predict(self, texts: Iterable[str], *, threshold: Threshold | None = None) -> list[list[Entity]]:
        """One list of entities for each text, in reading order.

        Args:
            threshold: Keep entities whose `score` is above this, between 0 and 1. The default was tuned on dev. A
                mapping gives it by label, with `"*"` for the others: `{"PER": 0.3}`.
        """
        return list(self.stream(texts, threshold=threshold))

    def in_language(self, language: str | None) -> Self:
        """The same model, with the threshold that self-training learnt for this language, if it learnt one."""
        return type(self)(for_language(self.settings, language), self.tokenizer, self.backend, self.folder)

    def reachable(self, documents: Sequence[Document]) -> list[set[Span]]:
        """For each document, those of its spans that this model could give, counting every limit and decoding."""
        lost = unreachable_spans(documents, self.tokenizer, self.settings)
        return [{span for span in each.spans if span.key not in own} for each, own in zip(documents, lost, strict=True)]

    def tag(self, documents: Sequence[Document], *, threshold: Threshold | None = None) -> Iterator[list[Entity]]:
        """Like `stream`, with each document tagged in its own language."""
        if not self.settings.language_thresholds:
            return self.stream((document.text for document in documents), threshold=threshold)
        texts: dict[str | None, list[str]] = defaultdict(list)
        for document in documents:
            texts[document.language].append(document.text)
        streams = {name: self.in_language(name).stream(own, threshold=threshold) for name, own in texts.items()}
        return (next(streams[document.language]) for document in documents)

    def stream(self, texts: Iterable[str], *, threshold: Threshold | None = None) -> Iterator[list[Entity]]:
        """Like `predict`, holding only some of the texts at a time."""
        return _results(self._entity_steps(texts, threshold, _AHEAD))

    def steps(self, texts: Iterable[str], *, threshold: Threshold | None = None) -> Iterator[list[Entity] | None]:
        """Like `stream`, with a None after each short piece of work, at which the caller may pause or give up."""
        return self._entity_steps(texts, threshold, ahead=1)

    def minimum_logits(self, threshold: Threshold | None = None) -> dict[str, float]:
        """For each label, the logit at which an entity has this probability. Refuses an invalid threshold."""
        return minimum_logits(self.settings, threshold)

    def calibrated(self, spans: Iterable[RawSpan]) -> list[Entity]:
        """The spans as entities, with probabilities in place of their logits."""
        calibration = self.settings.calibration
        return [Entity(*each.key, each.text, probability(each.score, calibration)) for each in spans]

    def raw_spans(self, texts: Iterable[str], floor: Threshold) -> Iterator[list[RawSpan]]:
        """For each text, every span whose logit is above `floor`, undecoded. That is one logit, or one a label."""
        return _results(self._steps(texts, floor, RawSpan, decoded=False))

    def decoded_raw_spans(self, texts: Iterable[str], floor: Threshold) -> Iterator[list[RawSpan]]:
        """Those of `raw_spans` that the model's decoding keeps where they overlap."""
        return _results(self._steps(texts, floor, RawSpan))

    def token_states(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """What the head reads, `[token, hidden]`, for the first window of each text that has tokens."""
        return self._scorer().token_states(texts)

    def _scorer(self) -> Scorer:
        return Scorer(self.settings, self.tokenizer, self.backend)

    def _entity_steps(
        self, texts: Iterable[str], threshold: Threshold | None, ahead: int
    ) -> Iterator[list[Entity] | None]:
        score_of = partial(probability, calibration=self.settings.calibration)
        return self._steps(texts, self.minimum_logits(threshold), Entity, score_of, ahead=ahead)

    def _steps(
        self,
        texts: Iterable[str],
        min_logits: Threshold,
        kind: type[_Found],
        score_of: Callable[[float], float] = float,
        decoded: bool = True,
        ahead: int = _AHEAD,
    ) -> Iterator[list[_Found] | None]:
        """Each text's spans of this `kind`, with a None wherever the caller may pause."""
        check_texts(texts)
        labels = self.settings.labels
        # Thresholds come before decoding, so that a span that is dropped displaces no other.
        logits = [min_logits[label] if isinstance(min_logits, Mapping) else min_logits for label in labels]

        def tag(chunk: Sequence[str]) -> Iterator[list[_Found] | None]:
            results: list[list[_Found]] = [[] for _ in chunk]
            values: list[tuple[int, AttributeValue]] = self._attribute_values(chunk)
            passages = [*chunk, *(chunk[number][value.start : value.end] for number, value in values)]
            # For each passage, the number of its text and its offset there.
            origins = [*zip(range(len(chunk)), repeat(0)), *((number, value.start) for number, value in values)]
            for found in self._scorer().score(passages, logits, decoded, ahead):
                for passage, start, end, label, logit in found:
                    number, offset = origins[passage]
                    mention = passages[passage][start:end]
                    results[number].append(kind(offset + start, offset + end, labels[label], mention, score_of(logit)))
                yield None
            yield from (outer_first(spans) if len(spans) > 1 else spans for spans in results)

        return (step for chunk in chunks(texts) for step in tag(chunk))

    def _attribute_values(self, texts: Sequence[str]) -> list[tuple[int, AttributeValue]]:
        """The HTML attributes to read as texts of their own, each with the number of its text."""
        names = self.settings.splitting.attributes
        return [(number, value) for number, text in enumerate(texts) for value in attribute_values(text, names)]


def _results(steps: Iterable[list[_Found] | None]) -> Iterator[list[_Found]]:
    return (step for step in steps if step is not None)
