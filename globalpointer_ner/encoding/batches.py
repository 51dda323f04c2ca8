"""Group windows of like length under a token budget, and pad them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.encoding.alignment import NO_GOLD, Example
from globalpointer_ner.encoding.breaks import AFTER, BEFORE, BLOCK
from globalpointer_ner.encoding.candidates import candidate_mask
from globalpointer_ner.encoding.tokenizer import Tokenizer, Tokens
from globalpointer_ner.storage.model_folder import ModelSettings

_TOKEN_ARRAYS = ("ids", "can_start", "can_end", "in_word", "capitals", "breaks")


@dataclass(frozen=True)
class Batch:
    """Windows with their special tokens and padding.

    Attributes:
        ids, capitals, attention: `[batch, token]`.
        breaks: The kinds of break before and after each token, `[batch, token, 2]`.
        content: True at the text's own tokens, `[batch, token]`.
        candidates: True where a span is allowed, `[batch, label, start, width]`; width 0 is a span of one token.
            Where all labels have the same, that axis has one entry.
        gold: A row of window, label, start and width for each entity.
    """

    ids: NDArray[np.int64]
    capitals: NDArray[np.int64]
    breaks: NDArray[np.int64]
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


def collate(examples: Sequence[Example], tokenizer: Tokenizer, settings: ModelSettings) -> Batch:
    """A batch to train on."""
    offset = len(tokenizer.prefix)
    gold = [
        (row, label, first + offset, last - first)
        for row, example in enumerate(examples)
        for label, first, last in example.gold.tolist()
    ]
    lengths = np.array([len(example) for example in examples])
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(example, name) for example in examples]) for name in _TOKEN_ARRAYS
    }
    joined = Example(**arrays, gold=NO_GOLD)
    batch = collate_windows(joined, lengths.cumsum() - lengths, lengths, tokenizer, settings)
    return replace(batch, gold=np.array(gold, dtype=np.int64).reshape(-1, 4))


def collate_windows(
    tokens: Tokens | Example,
    starts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    tokenizer: Tokenizer,
    settings: ModelSettings,
) -> Batch:
    """A batch without gold, of the windows of `tokens` that have these starts and lengths."""
    longest = int(lengths.max())
    offset = len(tokenizer.prefix)
    positions = np.arange(-offset, longest + len(tokenizer.suffix))
    lengths = lengths[:, None]
    past_end = positions >= lengths
    content = (positions >= 0) & ~past_end
    attention = positions < lengths + len(tokenizer.suffix)
    sources = starts[:, None] + positions
    outside = np.nonzero(~content)

    def padded(values: NDArray[Any]) -> NDArray[Any]:
        rows = values.take(sources, axis=0, mode="clip")
        rows[outside] = 0
        return rows

    # Padding is masked and comes last, so its id changes nothing.
    ids = padded(tokens.ids).astype(np.int64)
    ids[:, :offset] = tokenizer.prefix
    ids[attention & past_end] = tokenizer.suffix * len(starts)
    capitals = padded(tokens.capitals).astype(np.int64)
    breaks = padded(tokens.breaks).astype(np.int64)
    edges = padded(tokens.can_start), padded(tokens.can_end), padded(tokens.in_word)
    candidates = candidate_mask(*edges, breaks, min(settings.max_span or longest, longest), settings)
    return Batch(ids, capitals, breaks, attention, content, candidates, np.zeros((0, 4), dtype=np.int64))


def random_batch(lengths: Sequence[int], tokenizer: Tokenizer, settings: ModelSettings) -> Batch:
    """Windows of random tokens, the same for the same lengths, to trace or compare networks with."""
    generator = np.random.default_rng(list(lengths))
    examples = []
    for length in lengths:
        ids = generator.integers(tokenizer.backend.get_vocab_size(), size=length, dtype=np.int32)
        anywhere = np.ones(length, dtype=bool)
        capitals = generator.integers(3, size=length, dtype=np.int8)
        breaks = np.zeros((length, 2), dtype=np.int8)
        if settings.splitting.breaks:
            breaks[0, BEFORE] = breaks[-1, AFTER] = BLOCK
        examples.append(Example(ids, anywhere, anywhere, np.zeros((length, 2), dtype=bool), capitals, breaks, NO_GOLD))
    return collate(examples, tokenizer, settings)
