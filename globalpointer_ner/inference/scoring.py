"""Take texts through the tokenizer and the network, window by window, and collect the spans that score high enough.

With the fastest encoders, a Python loop over texts would take as long as the network. So texts of like length are
pooled, and a pool's tokens lie end to end. Token positions here count from the start of their pool.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.encoding.batches import Batch, collate_windows, group_by_length
from globalpointer_ner.encoding.tokenizer import JoinedTokens, Tokenizer
from globalpointer_ner.encoding.windows import Window, each_window, owner
from globalpointer_ner.inference.backend import Backend
from globalpointer_ner.inference.chunks import pools
from globalpointer_ner.inference.decoding import Candidate, Nesting, decode
from globalpointer_ner.inference.workers import map_in_threads
from globalpointer_ner.storage.model_folder import ModelSettings

_WINDOWS_BETWEEN_PAUSES = 200
# For each span: the number of its text, its start and end in characters, the number of its label, and its logit.
Found = Iterable[tuple[int, int, int, int, float]]


@dataclass(slots=True)
class _Pool:
    """Texts on their way through the network.

    Attributes:
        numbers: Each text's position among all the texts.
        windows: Those of all the texts, in order. Windows of different texts never overlap.
        windows_done: How many of them have been scored.
        candidates: The spans that passed so far, undecoded.
    """

    numbers: list[int]
    joined: JoinedTokens
    windows: list[Window]
    windows_done: int = 0
    candidates: list[Candidate] = field(default_factory=list)


class _Job(NamedTuple):
    """A batch, and for each of its rows, the number of its window in the pool and that window's start."""

    pool: _Pool
    windows: NDArray[np.int64]
    starts: NDArray[np.int64]
    batch: Batch


class _Hits(NamedTuple):
    """The spans of a batch that pass. Each array is `[span]`, and `starts` count in the batch's rows."""

    rows: NDArray[np.intp]
    labels: NDArray[np.intp]
    starts: NDArray[np.intp]
    widths: NDArray[np.intp]
    logits: NDArray[np.float32]


@dataclass(frozen=True)
class Scorer:
    """Scores texts in batches of windows of like length."""

    settings: ModelSettings
    tokenizer: Tokenizer
    backend: Backend

    def score(
        self, texts: Sequence[str], minimum_logits: Sequence[float], decoded: bool, ahead: int
    ) -> Iterator[Found]:
        """After each short piece of work, the spans of the texts that it finished, if any.

        Args:
            minimum_logits: For each label, what a span must pass.
            decoded: Whether to settle overlaps, or give every span that passes.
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
            if result is None:
                yield ()
                continue
            job, hits = result
            self._collect(job, hits)
            yield self._found(job.pool, decoded) if job.pool.windows_done == len(job.pool.windows) else ()

    def token_states(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """What the head reads, `[token, hidden]`, for the first window of each text that has tokens."""
        states = {}
        for job in filter(None, self._jobs(texts, first_only=True)):
            numbers = _text_numbers(job.pool, job.starts)
            for number, values, content in zip(numbers, self.backend.states(job.batch), job.batch.content, strict=True):
                states[number] = values[content]
        return [states[number] for number in sorted(states)]

    def _jobs(self, texts: Sequence[str], first_only: bool = False) -> Iterator[_Job | None]:
        """The batches, made as they are needed, with a None wherever the caller may pause."""
        for numbers in pools(texts, self.backend.pool_characters):
            pooled = [texts[number] for number in numbers]
            for joined in self.tokenizer.encode_in_steps(pooled):
                if joined is None:
                    yield None
                    continue
                windows = yield from self._windows(pooled, joined, first_only)
                yield from self._batches(_Pool(numbers, joined, windows))

    def _windows(
        self, texts: Sequence[str], joined: JoinedTokens, first_only: bool
    ) -> Generator[None, None, list[Window]]:
        size = self.settings.max_length - self.tokenizer.special_count
        windows = []
        for number, (first, stop) in enumerate(pairwise(joined.bounds)):
            if first < stop <= first + size:
                windows.append(Window(first, stop))
                continue
            for own in each_window(texts[number], joined.of_text(number), size, self.settings.max_span):
                windows.append(Window(first + own.start, first + own.stop))
                if first_only:
                    break
                if not len(windows) % _WINDOWS_BETWEEN_PAUSES:
                    yield None
        return windows

    def _batches(self, pool: _Pool) -> Iterator[_Job]:
        starts, stops = np.fromiter(chain.from_iterable(pool.windows), np.int64).reshape(-1, 2).T
        lengths = stops - starts
        budget = self.backend.batch_tokens
        # A few texts, as a server gets them, differ so much in length that one batch of them would be half padding.
        most_padding = budget / 16 if self.backend.pads else 0
        sizes = (lengths + self.tokenizer.special_count).tolist()
        for rows in map(np.array, group_by_length(range(len(sizes)), sizes, budget, most_padding)):
            batch = collate_windows(pool.joined.tokens, starts[rows], lengths[rows], self.tokenizer, self.settings)
            yield _Job(pool, rows, starts[rows], batch)

    def _collect(self, job: _Job, hits: _Hits) -> None:
        """Hand a batch's spans to its pool, less those that another window answers for."""
        pool = job.pool
        firsts = job.starts[hits.rows] + hits.starts - len(self.tokenizer.prefix)
        columns = job.windows[hits.rows], firsts, firsts + hits.widths, hits.labels, hits.logits
        for window, first, last, label, logit in zip(*(column.tolist() for column in columns), strict=True):
            if owner(pool.windows, window, first, last) == window:
                pool.candidates.append(Candidate(first, last, label, logit))
        pool.windows_done += len(job.windows)

    def _found(self, pool: _Pool, decoded: bool) -> Found:
        """Spans of different texts never overlap, so a pool is decoded as one text."""
        kept = pool.candidates
        if decoded:
            kept = decode(kept, self.settings.decoding, Nesting.of(self.settings))
        if not kept:
            return ()
        firsts, lasts, labels, logits = map(list, zip(*kept, strict=True))
        tokens = pool.joined.tokens
        starts = tokens.starts[firsts].tolist()
        ends = tokens.ends[lasts].tolist()
        return zip(_text_numbers(pool, firsts), starts, ends, labels, logits, strict=True)


def _text_numbers(pool: _Pool, positions: Sequence[int] | NDArray[np.int64]) -> list[int]:
    """For each of these tokens, the position of its text among all the texts."""
    in_pool = np.searchsorted(pool.joined.bounds, positions, side="right") - 1
    return list(np.take(pool.numbers, in_pool).tolist())


def _find(
    scores_of: Callable[[Batch], NDArray[np.float32]], minimums: NDArray[np.float64], job: _Job
) -> tuple[_Job, _Hits]:
    scores = scores_of(job.batch)
    flat = np.flatnonzero((scores > minimums) & job.batch.candidates)
    rows, labels, starts, widths = np.unravel_index(flat, scores.shape)
    return job, _Hits(rows, labels, starts, widths, scores.take(flat))
