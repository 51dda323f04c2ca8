"""The one mask of the spans that a model may give, for the loss, the divergences and decoding."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.encoding.breaks import AFTER, BEFORE, BLOCK
from globalpointer_ner.storage.model_folder import ModelSettings

Mask = NDArray[np.bool_]


def candidate_mask(
    can_start: Mask, can_end: Mask, in_word: Mask, breaks: NDArray[np.int64], width: int, settings: ModelSettings
) -> Mask:
    """True where a span is allowed, `[batch, label, start, width]`, with one label for all if none differs.

    Args:
        can_start, can_end: `[batch, token]`, as in `Tokens`, and False at special tokens and padding.
        in_word, breaks: `[batch, token, 2]`, as in `Tokens`.
    """
    shared = _between(can_start, can_end, width)
    if settings.splitting.blocks:
        shared = _within_blocks(shared, breaks)
    if not settings.label_limits:
        return shared[:, None]
    # Many labels share a few kinds of limit, so each kind's mask is made once.
    masks = {(False, False): shared}
    limits = [settings.label_limits.get(label) for label in settings.labels]
    kinds = [(own.whole_words, own.blocks) if own else (False, False) for own in limits]
    for whole_words, blocks in set(kinds) - set(masks):
        mask = shared & _between(~in_word[:, :, BEFORE], ~in_word[:, :, AFTER], width) if whole_words else shared
        masks[whole_words, blocks] = _within_blocks(mask, breaks) if blocks else mask
    candidates = shared[:, None] if len(masks) == 1 else np.stack([masks[kind] for kind in kinds], axis=1)
    widths = np.array([(own and own.max_span) or width for own in limits])
    return candidates if widths.min() >= width else candidates & (np.arange(width) < widths[:, None, None])


def _between(starts: Mask, ends: Mask, width: int) -> Mask:
    """The spans from one of `starts` to one of `ends`, `[batch, start, width]`."""
    return starts[:, :, None] & _band(ends, width)


def _within_blocks(spans: Mask, breaks: NDArray[np.int64]) -> Mask:
    """`spans`, less those with a `BLOCK` break inside."""
    opens = breaks[:, :, BEFORE] == BLOCK
    # Most batches hold only sentences, in which no block but the first opens.
    if not (opens[:, 1:] & (breaks[:, :-1, AFTER] == BLOCK)).any():
        return spans
    blocks = opens.cumsum(axis=1, dtype=np.int32)
    return spans & (blocks[:, :, None] == _band(blocks, spans.shape[2]))


def _band(values: NDArray[Any], width: int) -> NDArray[Any]:
    """`result[row, start, w] = values[row, start + w]`, or zero past the end."""
    padded = np.zeros((len(values), values.shape[1] + width - 1), dtype=values.dtype)
    padded[:, : values.shape[1]] = values
    return np.lib.stride_tricks.sliding_window_view(padded, width, axis=1)
