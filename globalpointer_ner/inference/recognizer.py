"""Texts in, entities out. Validation, `evaluate`, `predict` and the server all come through here."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, Self, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document, Entity, RawSpan, outer_first
from globalpointer_ner.encoding.batches import Batch, collate_windows, group_by_length
from globalpointer_ner.encoding.tokenizer import Tokenizer, Tokens
from globalpointer_ner.encoding.windows import Window, each_window, owner
from globalpointer_ner.errors import UsageError, suggest
from globalpointer_ner.inference.chunks import check_texts, chunks, parts
from globalpointer_ner.inference.decoding import Candidate, Nesting, decode
from globalpointer_ner.inference.onnx_backend import OnnxBackend
from globalpointer_ner.inference.thresholds import Threshold, by_label, for_language, probability, raw_threshold
from globalpointer_ner.inference.workers import side_by_side
from globalpointer_ner.storage.model_files import verify
from globalpointer_ner.storage.model_folder import ModelSettings, Precision, find_model, is_export, read_settings

# Batches begun for each thread: enough to keep it busy while the next part is tokenised.
_AHEAD = 16
_WINDOWS_A_STEP = 200

_Found = TypeVar("_Found", Entity, RawSpan)
# The row, label, start, width and score of each span that passes.
_Hits = Iterable[tuple[int, int, int, int, float]]


class Backend(Protocol):
    """One whose rounding would let padding matter has `pads = False`, and gets windows of one length at a time."""

    batch_tokens: int

    def scores(self, batch: Batch) -> NDArray[np.float32]:
        """`[batch, label, start, width]`, as wide as `batch.candidates`."""

    def states(self, batch: Batch) -> NDArray[np.float32]:
        """`[batch, token, hidden]`."""


@dataclass(slots=True)
class _Text:
    """A text on its way through the network. `scored` counts its windows that have come back."""

    number: int
    tokens: Tokens
    windows: list[Window]
    scored: int = 0
    found: list[Candidate] = field(default_factory=list)


# A text, and the number of one of its windows.
_Row = tuple[_Text, int]


class _Job(NamedTuple):
    rows: list[_Row]
    batch: Batch


class Recognizer:
    """A trained model, ready to tag text of any length. It pickles, weights and all, and threads may share it."""

    def __init__(self, settings: ModelSettings, tokenizer: Tokenizer, backend: Backend) -> None:
        self.settings, self.tokenizer, self.backend = settings, tokenizer, backend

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
            return cls(settings, tokenizer, OnnxBackend(folder, settings, device, threads))

        from globalpointer_ner.inference.torch_backend import TorchBackend

        return cls(settings, tokenizer, TorchBackend.load(folder, settings, device, threads, precision))

    @property
    def labels(self) -> list[str]:
        return list(self.settings.labels)

    @property
    def thresholds(self) -> dict[str, float]:
        """For each label, the probability that an entity must pass unless `predict` is given another."""
        floors = by_label(self.settings, self.raw_threshold(None))
        return {label: probability(floor, self.settings.calibration) for label, floor in floors.items()}

    @property
    def fingerprint(self) -> str:
        """Differs whenever the weights, settings or tokenizer do. It reads all the weights, so ask once."""
        digest = hashlib.sha256(self.settings.model_dump_json(exclude_defaults=True).encode())
        digest.update(self.tokenizer.backend.to_str().encode())
        digest.update(getattr(self.backend, "digest", bytes)())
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
        return type(self)(for_language(self.settings, language), self.tokenizer, self.backend)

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
        return _results(self._steps(texts, self.raw_threshold(threshold), self._entity_maker(), _AHEAD))

    def steps(self, texts: Iterable[str], *, threshold: Threshold | None = None) -> Iterator[list[Entity] | None]:
        """Like `stream`, with a None after each short piece of work, at which the caller may pause or give up."""
        return self._steps(texts, self.raw_threshold(threshold), self._entity_maker(), ahead=1)

    def raw_threshold(self, threshold: Threshold | None) -> Threshold:
        """The head's own score at which an entity has this probability; one for each label, where they differ."""
        return raw_threshold(self.settings, threshold)

    def calibrated(self, spans: Iterable[RawSpan]) -> list[Entity]:
        """The spans as entities, with probabilities in place of their logits."""
        calibration = self.settings.calibration
        return [Entity(*each.key, each.text, probability(each.score, calibration)) for each in spans]

    def raw_stream(self, texts: Iterable[str], floor: Threshold) -> Iterator[list[RawSpan]]:
        """For each text, the decoded spans whose logit is above `floor`."""
        return _results(self._steps(texts, floor, self._span_maker(RawSpan, float), _AHEAD))

    def raw_spans(self, texts: Iterable[str], floor: Threshold) -> Iterator[list[RawSpan]]:
        """Like `raw_stream`, but undecoded: every span above `floor`, however they overlap."""
        return _results(self._steps(texts, floor, self._span_maker(RawSpan, float, decoded=False), _AHEAD))

    def token_states(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """What the head reads, `[token, hidden]`, for the first window of each text that has tokens."""
        prepared = self._prepare(range(len(texts)), texts)
        states = {}
        for rows, batch in self._batches([(text, 0) for text in prepared if text.windows]):
            for (text, _), values, content in zip(rows, self.backend.states(batch), batch.content, strict=True):
                states[text.number] = values[content]
        return [states[number] for number in sorted(states)]

    @property
    def _pads(self) -> bool:
        return getattr(self.backend, "pads", True)

    def _steps(
        self, texts: Iterable[str], floor: Threshold, finish: Callable[[str, _Text], list[_Found]], ahead: int
    ) -> Iterator[list[_Found] | None]:
        check_texts(texts)
        # Thresholds come before decoding, so that a span that is dropped displaces no other.
        floors = np.array(list(by_label(self.settings, floor).values()))[:, None, None]

        def tag(chunk: Sequence[str]) -> Iterator[list[_Found] | None]:
            results: list[list[_Found]] = [[] for _ in chunk]
            for scored in self._score_all(self._jobs(chunk), floors, ahead):
                for text in self._collect(*scored) if scored else ():
                    results[text.number] = finish(chunk[text.number], text)
                yield None
            yield from results

        return (step for chunk in chunks(texts) for step in tag(chunk))

    def _jobs(self, chunk: Sequence[str]) -> Iterator[_Job | None]:
        """The batches, made as they are needed, with a None wherever it is fair to pause."""
        rows: list[_Row] = []
        for numbers in parts(chunk):
            if len(numbers) == 1:
                texts = [(yield from self._prepare_in_steps(numbers[0], chunk[numbers[0]]))]
            else:
                texts = self._prepare(numbers, [chunk[number] for number in numbers])
            rows += [(text, window) for text in texts for window in range(len(text.windows))]
            yield None
            if not self._pads:
                full, rows = self._split_full(rows)
                yield from self._batches(full)
        yield from self._batches(sorted(rows, key=lambda row: row[0].number))

    def _split_full(self, rows: Sequence[_Row]) -> tuple[list[_Row], list[_Row]]:
        """The rows that fill batches of one length each, and those that are to wait for more of theirs."""
        by_length: dict[int, list[_Row]] = defaultdict(list)
        for row, length in zip(rows, self._lengths(rows), strict=True):
            by_length[length].append(row)
        full, waiting = [], []
        for length, own in by_length.items():
            count = len(own) - len(own) % max(1, self.backend.batch_tokens // length)
            full += own[:count]
            waiting += own[count:]
        return full, waiting

    def _lengths(self, rows: Sequence[_Row]) -> list[int]:
        special = self.tokenizer.special_count
        return [stop - start + special for start, stop in (text.windows[window] for text, window in rows)]

    def _prepare(self, numbers: Iterable[int], texts: Sequence[str]) -> list[_Text]:
        encoded = zip(numbers, texts, self.tokenizer.encode(texts), strict=True)
        return [_Text(number, tokens, list(self._windows(text, tokens))) for number, text, tokens in encoded]

    def _prepare_in_steps(self, number: int, text: str) -> Generator[None, None, _Text]:
        """For a text that may be very long."""
        tokens, windows = (yield from self.tokenizer.encode_in_steps(text)), []
        for window in self._windows(text, tokens):
            windows.append(window)
            if not len(windows) % _WINDOWS_A_STEP:
                yield None
        return _Text(number, tokens, windows)

    def _windows(self, text: str, tokens: Tokens) -> Iterator[Window]:
        size = self.settings.max_length - self.tokenizer.special_count
        return each_window(text, tokens, size, self.settings.max_span)

    def _batches(self, rows: Sequence[_Row]) -> Iterator[_Job]:
        windows = [(text.tokens, text.windows[window]) for text, window in rows]
        lengths, budget = self._lengths(rows), self.backend.batch_tokens
        # A few texts, as a server gets them, differ so much in length that one batch of them would be half padding.
        for indices in group_by_length(range(len(rows)), lengths, budget, budget / 16 if self._pads else 0):
            batch = collate_windows([windows[index] for index in indices], self.tokenizer, self.settings.max_span)
            yield _Job([rows[index] for index in indices], batch)

    def _score_all(
        self, jobs: Iterator[_Job | None], floors: NDArray[np.float64], ahead: int
    ) -> Iterator[tuple[_Job, _Hits] | None]:
        backend = self.backend
        if not isinstance(backend, OnnxBackend) or backend.lanes == 1:
            return (job and _find(backend.scores, floors, job) for job in jobs)
        find, find_alone = (partial(_find, scores, floors) for scores in (backend.scores_on_one_thread, backend.scores))
        return side_by_side(find, find_alone, jobs, backend.lanes, ahead * backend.lanes)

    def _collect(self, job: _Job, hits: _Hits) -> Iterator[_Text]:
        """Hand a batch's spans to their texts. Yields the texts that are now complete."""
        offset = len(self.tokenizer.prefix)
        for row, label, start, width, score in hits:
            text, window = job.rows[row]
            first = text.windows[window].start + start - offset
            if len(text.windows) == 1 or owner(text.windows, window, first, first + width) == window:
                text.found.append(Candidate(first, first + width, label, score))
        for text, _ in job.rows:
            text.scored += 1
            if text.scored == len(text.windows) and text.found:
                yield text

    def _entity_maker(self) -> Callable[[str, _Text], list[Entity]]:
        return self._span_maker(Entity, partial(probability, calibration=self.settings.calibration))

    def _span_maker(
        self, kind: type[_Found], score_of: Callable[[float], float], decoded: bool = True
    ) -> Callable[[str, _Text], list[_Found]]:
        """A function from a text and its candidates to spans of this `kind`, in reading order."""
        settings = self.settings
        nesting = Nesting.of(settings)

        def finish(text: str, scored: _Text) -> list[_Found]:
            spans = []
            kept = decode(scored.found, settings.decoding, nesting) if decoded else scored.found
            for first, last, label, logit in kept:
                start, end = int(scored.tokens.starts[first]), int(scored.tokens.ends[last])
                spans.append(kind(start, end, settings.labels[label], text[start:end], score_of(logit)))
            return outer_first(spans)

        return finish


def _find(
    scores_of: Callable[[Batch], NDArray[np.float32]], floors: NDArray[np.float64], job: _Job
) -> tuple[_Job, _Hits]:
    scores = scores_of(job.batch)
    flat = np.flatnonzero((scores > floors) & job.batch.candidates)
    places = np.unravel_index(flat, scores.shape)
    return job, zip(*(axis.tolist() for axis in places), scores[places].tolist(), strict=True)


def _results(steps: Iterable[list[_Found] | None]) -> Iterator[list[_Found]]:
    return (step for step in steps if step is not None)
