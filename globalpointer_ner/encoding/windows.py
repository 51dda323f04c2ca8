"""Cut a long text into overlapping windows, and decide which of them answers for a span."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from globalpointer_ner.encoding.tokenizer import Tokens

_SENTENCE_ENDS = frozenset(".!?。！？；؟।…")


class Window(NamedTuple):
    """A half-open range of token positions."""

    start: int
    stop: int


def cut_windows(text: str, tokens: Tokens, size: int, max_span: int | None) -> list[Window]:
    """Windows of at most `size` tokens, cut at line and sentence ends where there are any.

    Neighbours overlap by at least `max_span`, up to half a window, so any span that short lies whole in one of them.
    """
    overlap = min(size // 2, max(size // 4, max_span or 0))
    windows, start = [], 0
    while len(tokens) - start > size:
        stop = _best_cut(text, tokens, start + size - size // 4, start + size)
        windows.append(Window(start, stop))
        start = _best_cut(text, tokens, max(start + 1, stop - overlap - size // 8), stop - overlap)
    return [*windows, Window(start, len(tokens))] if len(tokens) else []


def owner(windows: Sequence[Window], seen_in: int, first: int, last: int) -> int:
    """Of the windows that hold tokens `first..last`, as `seen_in` does, the one that gives them most context.

    Taking the highest score over windows instead would favour false positives.
    """
    low = high = seen_in
    while low > 0 and windows[low - 1].stop > last:
        low -= 1
    while high + 1 < len(windows) and windows[high + 1].start <= first:
        high += 1

    def context(index: int) -> float:
        before = first - windows[index].start if index > 0 else math.inf
        after = windows[index].stop - 1 - last if index + 1 < len(windows) else math.inf
        return min(before, after)

    return max(range(low, high + 1), key=context)


def _best_cut(text: str, tokens: Tokens, earliest: int, latest: int) -> int:
    def quality(position: int) -> tuple[bool, bool, bool, bool, int]:
        end, start = int(tokens.ends[position - 1]), int(tokens.starts[position])
        gap, final = text[end:start], text[end - 1]
        sentence = final in _SENTENCE_ENDS and (bool(gap) or not final.isascii())
        return "\n" in gap, sentence, bool(gap), bool(tokens.can_start[position]), position

    return max(range(earliest, latest + 1), key=quality)
