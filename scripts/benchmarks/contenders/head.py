"""One forward and backward pass of a head and its loss. The result is how far it raises the peak of memory."""

from collections.abc import Callable

import torch
from clock import JOB, await_turn, finish, now, peak_megabytes

Loss = Callable[[torch.Tensor], torch.Tensor]


def ours() -> Loss:
    from globalpointer_ner.nn.heads import GlobalPointer
    from globalpointer_ner.nn.losses import span_loss

    head = GlobalPointer(JOB["hidden"], JOB["labels"], 64, rope=True)

    def loss(states: torch.Tensor) -> torch.Tensor:
        scores = head(states, JOB["span"])
        length, width = scores.shape[2:]
        return span_loss(scores, gold(scores), torch.arange(length)[:, None] + torch.arange(width) < length).mean()

    return loss


def dense() -> Loss:
    from bert4torch.layers import GlobalPointer
    from bert4torch.losses import MultilabelCategoricalCrossentropy

    head = GlobalPointer(JOB["hidden"], JOB["labels"], 64)

    def loss(states: torch.Tensor) -> torch.Tensor:
        scores = head(states, torch.ones(states.shape[:2], dtype=torch.long)).flatten(0, 1).flatten(1)
        return MultilabelCategoricalCrossentropy()(scores, gold(scores))

    return loss


def gold(scores: torch.Tensor) -> torch.Tensor:
    marks = torch.zeros(scores.shape, dtype=scores.dtype if JOB["dense"] else torch.bool)
    marks.view(-1)[0] = 1
    return marks


torch.optim.AdamW([torch.zeros(1)])  # Any training makes one, and its imports are no part of the head.
loss = dense() if JOB["dense"] else ours()
loss(torch.randn(1, 8, JOB["hidden"], requires_grad=True)).backward()
states = torch.randn(JOB["batch"], JOB["tokens"], JOB["hidden"], requires_grad=True)
await_turn()
before, started = peak_megabytes(), now()
loss(states).backward()
finish(megabytes=peak_megabytes() - before, seconds=now() - started)
