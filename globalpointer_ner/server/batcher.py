"""Batch requests, and share the model among them in time slices.

Turns alternate between the smallest request and the one that has waited longest, so a stream of short requests never
starves a large one. A request that is far smaller than the last one goes out of turn, so one line waits only for the
slice under way, however many large requests there are.
"""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from fastapi import HTTPException

from globalpointer_ner.documents import Entity
from globalpointer_ner.errors import logger
from globalpointer_ner.inference.thresholds import Threshold

# A turn ends with the first step to finish after this long.
SLICE_SECONDS = 0.1
# A shared batch stops growing here, since each of its requests waits for all of it.
BATCH_CHARACTERS = 20_000
# A batch waits for expected requests until none has arrived for this long, and at most this many times as long.
QUIET_SECONDS = 0.008
MAX_QUIET_PERIODS = 10

# For each text its entities, or None if the tagger failed on it.
Predictions = Sequence[list[Entity] | None]
# After each short step of work, the predictions that are newly finished, in the texts' order.
Steps = Iterator[Predictions]


@dataclass
class _Job:
    """A prediction under way, for one request or several."""

    steps: Steps
    text_count: int
    predictions: list[list[Entity] | None] = field(default_factory=list)

    def advance(self) -> bool:
        """Work for one slice, and return whether the job is finished."""
        deadline = time.monotonic() + SLICE_SECONDS
        for finished in self.steps:
            self.predictions += finished
            if time.monotonic() >= deadline and len(self.predictions) < self.text_count:
                return False
        return True


@dataclass(eq=False)
class _Request:
    """A request's texts. Once it has a `job`, they stand at `offset` among that job's texts."""

    texts: list[str]
    threshold: Threshold | None
    characters: int
    reply: asyncio.Future[Predictions]
    job: _Job | None = None
    offset: int = 0

    def is_far_larger_than(self, other: "_Request") -> bool:
        """Whether it is over four times the other's size. Anything up to a sentence counts as one size."""
        return self.characters > 4 * max(other.characters, 100)

    def can_join(self, other: "_Request") -> bool:
        """Whether it can be in the other's batch. Their sizes must be alike, so that a line does not wait for pages."""
        alike = not self.is_far_larger_than(other) and not other.is_far_larger_than(self)
        return self.job is None and self.threshold == other.threshold and alike


class Batcher:
    """A queue of requests, and the loop that runs the model on them, one slice at a time and off the event loop.

    Args:
        steps: A generator function that tags texts at a threshold.
        max_queue: How many requests may wait for a turn.
    """

    def __init__(self, steps: Callable[[list[str], Threshold | None], Steps], max_queue: int) -> None:
        self._steps = steps
        self._max_queue = max_queue
        self._queue: list[_Request] = []
        # While the loop waits: the queue length that it waits for, and the future that wakes it.
        self._wanted = 1
        self._enough: asyncio.Future[None] | None = None

    @property
    def waiting(self) -> int:
        """How many requests wait for a turn."""
        self._queue = [request for request in self._queue if not request.reply.done()]
        return len(self._queue)

    def submit(self, texts: list[str], threshold: Threshold | None = None) -> asyncio.Future[Predictions]:
        """The future entities of each text. Cancelling it drops the work that is left.

        Raises:
            asyncio.QueueFull: Too many requests are waiting.
        """
        if 0 < self._max_queue <= self.waiting:
            raise asyncio.QueueFull
        characters = sum(len(text) + 1 for text in texts)
        request = _Request(texts, threshold, characters, asyncio.get_running_loop().create_future())
        self._queue.append(request)
        if self._enough and not self._enough.done() and len(self._queue) >= self._wanted:
            self._enough.set_result(None)
        return request.reply

    async def run(self) -> None:
        """Serve the queue until cancelled."""
        favoured: _Request | None = None
        expected = 1
        while True:
            await self._gather(expected)
            if not self.waiting:
                continue
            smallest = min(self._queue, key=lambda request: request.characters)
            favoured = smallest if favoured is None or favoured.is_far_larger_than(smallest) else None
            batch = self._take_batch(favoured or self._queue[0])
            await self._run_slice(batch)
            # Clients that are answered together tend to ask again together.
            expected = self.waiting + sum(request.reply.done() for request in batch)

    async def _gather(self, expected: int) -> None:
        """Wait for a request, and then briefly for the expected number, so that they can share a batch."""
        if not self.waiting:
            await self._wait_for(1)
        if all(request.job for request in self._queue):
            return
        for _ in range(MAX_QUIET_PERIODS):
            before = len(self._queue)
            if before >= expected:
                return
            await self._wait_for(expected, QUIET_SECONDS)
            if len(self._queue) == before:
                return

    async def _wait_for(self, count: int, timeout: float | None = None) -> None:
        """Wait until the queue is this long, or the timeout is over."""
        self._wanted = count
        self._enough = asyncio.get_running_loop().create_future()
        await asyncio.wait([self._enough], timeout=timeout)

    def _take_batch(self, first: _Request) -> list[_Request]:
        """Remove from the queue the requests that have this turn with `first`, and return them."""
        if first.job:
            batch = [request for request in self._queue if request.job is first.job]
        else:
            batch = [first]
            room = BATCH_CHARACTERS - first.characters
            for request in self._queue:
                if request is not first and request.characters <= room and request.can_join(first):
                    batch.append(request)
                    room -= request.characters
        self._queue = [request for request in self._queue if request not in batch]
        return batch

    async def _run_slice(self, batch: list[_Request]) -> None:
        job = batch[0].job or self._start_job(batch)
        try:
            finished = await asyncio.to_thread(job.advance)
        except Exception:  # Whatever one request does to the model, the others still get their answers.
            self._handle_failure(batch)
            return
        if not finished:
            self._queue += batch
            return
        for request in batch:
            if not request.reply.done():
                request.reply.set_result(job.predictions[request.offset : request.offset + len(request.texts)])

    def _start_job(self, batch: list[_Request]) -> _Job:
        texts = [text for request in batch for text in request.texts]
        job = _Job(self._steps(texts, batch[0].threshold), len(texts))
        offset = 0
        for request in batch:
            request.job = job
            request.offset = offset
            offset += len(request.texts)
        return job

    def _handle_failure(self, batch: list[_Request]) -> None:
        """Try each request of a shared batch again alone. One that failed alone gets an error."""
        if len(batch) > 1:
            for request in batch:
                self._start_job([request])
            self._queue += batch
        elif not batch[0].reply.done():
            logger.exception("The model failed on a request.")
            batch[0].reply.set_exception(HTTPException(500, "The model failed on this request; see the server's log."))
