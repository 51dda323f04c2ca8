"""What a `Recognizer` needs of the library that runs its network."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.encoding.batches import Batch


class Backend(Protocol):
    """Turns batches of token ids into span scores.

    Attributes:
        batch_tokens: The most tokens in a batch, padding included.
        pool_characters: How much text is tokenised and cut into batches at a time, while earlier batches are scored.
        pads: False where padding would change the scores, so that a batch must hold windows of one length.
        workers: How many batches to score at once, each with `scores_on_one_thread`.
    """

    batch_tokens: int
    pool_characters: int = 50_000
    pads: bool = True
    workers: int = 1

    def scores(self, batch: Batch) -> NDArray[np.float32]:
        """Logits, `[batch, label, start, width]`, as wide as `batch.candidates`."""

    def scores_on_one_thread(self, batch: Batch) -> NDArray[np.float32]:
        """`scores`, for a batch that shares the machine with others."""
        return self.scores(batch)

    def states(self, batch: Batch) -> NDArray[np.float32]:
        """What the head reads, `[batch, token, hidden]`."""

    def digest(self) -> bytes:
        """Bytes that differ whenever the weights or their precision do."""
