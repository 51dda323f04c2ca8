"""Cut a long text into overlapping windows, and decide which of them answers for a span."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from globalpointer_ner.encoding.breaks import BEFORE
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
    return list(each_window(text, tokens, size, max_span))


def each_window(text: str, tokens: Tokens, size: int, max_span: int | None) -> Iterator[Window]:
    """`cut_windows` one at a time, so that the caller can do other work in between."""
    overlap = min(size // 2, max(size // 4, max_span or 0))
    start = 0
    while len(tokens) - start > size:
        stop = _best_cut(text, tokens, start + size - size // 4, start + size)
        yield Window(start, stop)
        start = _best_cut(text, tokens, max(start + 1, stop - overlap - size // 8), stop - overlap)
    if len(tokens):
        yield Window(start, len(tokens))


def owner(windows: Sequence[Window], seen_in: int, first: int, last: int) -> int:
    """The window that gives tokens `first..last` most context, among those that hold them as `seen_in` does.

    Taking the highest score over windows instead would favour false positives. `windows` may be those of several texts
    end to end: a window that does not overlap the one before it begins a text.
    """
    low = high = seen_in
    while low > 0 and windows[low - 1].stop > last:
        low -= 1
    while high + 1 < len(windows) and windows[high + 1].start <= first:
        high += 1
    if low == high:
        return seen_in

    def continues(index: int) -> bool:
        return 0 < index < len(windows) and windows[index].start < windows[index - 1].stop

    def context(index: int) -> float:
        before = first - windows[index].start if continues(index) else math.inf
        after = windows[index].stop - 1 - last if continues(index + 1) else math.inf
        return min(before, after)

    return max(range(low, high + 1), key=context)


def _best_cut(text: str, tokens: Tokens, earliest: int, latest: int) -> int:
    """Where to cut: the last break, else the last newline, sentence end, space, or place where a span may start."""
    before, after = slice(earliest - 1, latest), slice(earliest, latest + 1)
    columns = tokens.ends[before], tokens.starts[after], tokens.can_start[after], tokens.breaks[after, BEFORE]
    rows = zip(range(earliest, latest + 1), *(column.tolist() for column in columns), strict=True)
    qualities = [
        (
            kind,
            "\n" in text[end:start],
            text[end - 1] in _SENTENCE_ENDS and (end < start or not text[end - 1].isascii()),
            end < start,
            can_start,
            position,
        )
        for position, end, start, can_start, kind in rows
    ]
    return max(qualities)[-1]
