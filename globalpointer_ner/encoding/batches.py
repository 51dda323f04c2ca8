"""Group windows of like length under a token budget, and pad them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.encoding.alignment import Example
from globalpointer_ner.encoding.tokenizer import Tokenizer


@dataclass(frozen=True)
class Batch:
    """Windows with their special tokens and padding.

    Attributes:
        ids, capitals, attention: `[batch, token]`.
        content: True at the text's own tokens, `[batch, token]`.
        candidates: True where a span is allowed, `[batch, 1, start, width]`; width 0 is a span of one token.
        gold: A row of window, label, start and width for each entity.
    """

    ids: NDArray[np.int64]
    capitals: NDArray[np.int64]
    attention: NDArray[np.bool_]
    content: NDArray[np.bool_]
    candidates: NDArray[np.bool_]
    gold: NDArray[np.int64]


def group_by_length(
    indices: Iterable[int], lengths: Sequence[int], budget: int, most_padding: float = math.inf
) -> list[list[int]]:
    """Batches of at most `budget` tokens, padding included. A window over the budget goes alone."""
    batches: list[list[int]] = []
    held = 0
    for index in sorted(indices, key=lengths.__getitem__):
        padded = len(batches[-1]) * lengths[index] if batches else math.inf
        if padded + lengths[index] > budget or padded - held > most_padding:
            batches.append([])
            held = 0
        batches[-1].append(index)
        held += lengths[index]
    return batches


def collate(examples: Sequence[Example], tokenizer: Tokenizer, max_span: int | None) -> Batch:
    offset, longest = len(tokenizer.prefix), max(map(len, examples))
    length, width = longest + tokenizer.special_count, min(max_span or longest, longest)
    # Padding is masked and comes last, so its id changes nothing.
    ids, capitals = np.zeros((2, len(examples), length), dtype=np.int64)
    attention, content, can_start = np.zeros((3, len(examples), length), dtype=bool)
    can_end = np.zeros((len(examples), length + width - 1), dtype=bool)
    gold = []
    for row, example in enumerate(examples):
        own, whole = slice(offset, offset + len(example)), slice(len(example) + tokenizer.special_count)
        ids[row, whole] = [*tokenizer.prefix, *example.ids.tolist(), *tokenizer.suffix]
        attention[row, whole] = content[row, own] = True
        can_start[row, own], can_end[row, own], capitals[row, own] = (
            example.can_start,
            example.can_end,
            example.capitals,
        )
        gold += [(row, label, first + offset, last - first) for label, first, last in example.gold.tolist()]
    candidates = can_start[:, :, None] & np.lib.stride_tricks.sliding_window_view(can_end, width, axis=1)
    return Batch(ids, capitals, attention, content, candidates[:, None], np.array(gold, dtype=np.int64).reshape(-1, 4))
