"""Take texts through the tokenizer and the network, window by window, and collect the spans that score high enough."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.encoding.batches import Batch, collate_windows, group_by_length
from globalpointer_ner.encoding.tokenizer import Tokenizer, Tokens
from globalpointer_ner.encoding.windows import Window, each_window, owner
from globalpointer_ner.inference.backend import Backend
from globalpointer_ner.inference.chunks import parts
from globalpointer_ner.inference.decoding import Candidate
from globalpointer_ner.inference.workers import map_in_threads
from globalpointer_ner.storage.model_folder import ModelSettings

_WINDOWS_BETWEEN_PAUSES = 200
# The row, label, start, width and logit of each span of a batch that passes.
_Hits = Iterable[tuple[int, int, int, int, float]]


@dataclass(slots=True)
class ScoredText:
    """A text on its way through the network.

    Attributes:
        number: Its position among the texts.
        windows_done: How many of its windows have been scored.
        candidates: The spans that passed so far, undecoded.
    """

    number: int
    tokens: Tokens
    windows: list[Window]
    windows_done: int = 0
    candidates: list[Candidate] = field(default_factory=list)


# A text, and the number of one of its windows.
_Row = tuple[ScoredText, int]


class _Job(NamedTuple):
    rows: list[_Row]
    batch: Batch


@dataclass(frozen=True)
class Scorer:
    """Scores texts in batches of windows of like length."""

    settings: ModelSettings
    tokenizer: Tokenizer
    backend: Backend

    def score(self, texts: Sequence[str], minimum_logits: Sequence[float], ahead: int) -> Iterator[ScoredText | None]:
        """Each text that has candidates, as it is finished, with a None wherever the caller may pause.

        Args:
            minimum_logits: For each label, what a span must pass.
            ahead: How many batches to begin for each worker before a result is used.
        """
        backend = self.backend
        minimums = np.array(minimum_logits)[:, None, None]
        find = partial(_find, backend.scores, minimums)
        jobs = self._jobs(texts)
        results: Iterable[tuple[_Job, _Hits] | None]
        if backend.workers == 1:
            results = (job and find(job) for job in jobs)
        else:
            find_on_one_thread = partial(_find, backend.scores_on_one_thread, minimums)
            results = map_in_threads(find_on_one_thread, find, jobs, backend.workers, ahead * backend.workers)
        for result in results:
            if result:
                yield from self._collect(*result)
            yield None

    def token_states(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """What the head reads, `[token, hidden]`, for the first window of each text that has tokens."""
        prepared = self._prepare(range(len(texts)), texts)
        states = {}
        for rows, batch in self._batches([(text, 0) for text in prepared if text.windows]):
            for (text, _), values, content in zip(rows, self.backend.states(batch), batch.content, strict=True):
                states[text.number] = values[content]
        return [states[number] for number in sorted(states)]

    def _jobs(self, texts: Sequence[str]) -> Iterator[_Job | None]:
        """The batches, made as they are needed, with a None wherever the caller may pause."""
        rows: list[_Row] = []
        for numbers in parts(texts):
            if len(numbers) == 1:
                prepared = [(yield from self._prepare_in_steps(numbers[0], texts[numbers[0]]))]
            else:
                prepared = self._prepare(numbers, [texts[number] for number in numbers])
            rows += [(text, window) for text in prepared for window in range(len(text.windows))]
            yield None
            if not self.backend.pads:
                full, rows = self._split_full(rows)
                yield from self._batches(full)
        yield from self._batches(sorted(rows, key=lambda row: row[0].number))

    def _split_full(self, rows: Sequence[_Row]) -> tuple[list[_Row], list[_Row]]:
        """The rows that fill batches of one length each, and those that must wait for more of their length."""
        by_length: dict[int, list[_Row]] = defaultdict(list)
        for row, length in zip(rows, self._lengths(rows), strict=True):
            by_length[length].append(row)
        full: list[_Row] = []
        waiting: list[_Row] = []
        for length, own in by_length.items():
            count = len(own) - len(own) % max(1, self.backend.batch_tokens // length)
            full += own[:count]
            waiting += own[count:]
        return full, waiting

    def _lengths(self, rows: Sequence[_Row]) -> list[int]:
        special = self.tokenizer.special_count
        return [stop - start + special for start, stop in (text.windows[window] for text, window in rows)]

    def _prepare(self, numbers: Iterable[int], texts: Sequence[str]) -> list[ScoredText]:
        encoded = zip(numbers, texts, self.tokenizer.encode(texts), strict=True)
        return [ScoredText(number, tokens, list(self._windows(text, tokens))) for number, text, tokens in encoded]

    def _prepare_in_steps(self, number: int, text: str) -> Generator[None, None, ScoredText]:
        """`_prepare` with pauses, for a text that may be very long."""
        tokens = yield from self.tokenizer.encode_in_steps(text)
        windows = []
        for window in self._windows(text, tokens):
            windows.append(window)
            if not len(windows) % _WINDOWS_BETWEEN_PAUSES:
                yield None
        return ScoredText(number, tokens, windows)

    def _windows(self, text: str, tokens: Tokens) -> Iterator[Window]:
        size = self.settings.max_length - self.tokenizer.special_count
        return each_window(text, tokens, size, self.settings.max_span)

    def _batches(self, rows: Sequence[_Row]) -> Iterator[_Job]:
        windows = [(text.tokens, text.windows[window]) for text, window in rows]
        budget = self.backend.batch_tokens
        # A few texts, as a server gets them, differ so much in length that one batch of them would be half padding.
        most_padding = budget / 16 if self.backend.pads else 0
        for indices in group_by_length(range(len(rows)), self._lengths(rows), budget, most_padding):
            batch = collate_windows([windows[index] for index in indices], self.tokenizer, self.settings)
            yield _Job([rows[index] for index in indices], batch)

    def _collect(self, job: _Job, hits: _Hits) -> Iterator[ScoredText]:
        """Hand a batch's spans to their texts. Yields the texts that are now complete, and have candidates."""
        offset = len(self.tokenizer.prefix)
        for row, label, start, width, logit in hits:
            text, window = job.rows[row]
            first = text.windows[window].start + start - offset
            if len(text.windows) == 1 or owner(text.windows, window, first, first + width) == window:
                text.candidates.append(Candidate(first, first + width, label, logit))
        for text, _ in job.rows:
            text.windows_done += 1
            if text.windows_done == len(text.windows) and text.candidates:
                yield text


def _find(
    scores_of: Callable[[Batch], NDArray[np.float32]], minimums: NDArray[np.float64], job: _Job
) -> tuple[_Job, _Hits]:
    scores = scores_of(job.batch)
    flat = np.flatnonzero((scores > minimums) & job.batch.candidates)
    places = np.unravel_index(flat, scores.shape)
    return job, zip(*(axis.tolist() for axis in places), scores[places].tolist(), strict=True)
