"""Find the breaks that separate a text's words, and tell them from the newlines of hard-wrapped prose."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
import regex
from numpy.typing import NDArray

from globalpointer_ner.encoding.characters import BLANK, IDEOGRAPHS, PUNCTUATION, UNSPACED, among

# `LINE` is a newline that may still fall inside a name. `BLOCK` surely separates two things.
LINE, BLOCK = 1, 2
# The columns of `Tokens.breaks` and `Tokens.in_word`.
BEFORE, AFTER = 0, 1

# The widths at which people wrap prose. Narrower lines are more often a list, and wider ones whole paragraphs.
NARROWEST, WIDEST = 35, 132
# Lines of proportional type differ in length by about this much.
_FULL = 0.8
# Even a narrow column has this many words a line, and a list of names has fewer.
_WORDS = 3.5
_NEIGHBOURS = 3

_CELL = regex.compile(r"(?<=\S) *+\t")
_FIRST_WORD = regex.compile(rf"\s*+([^\s{UNSPACED}]+|.)")
_WIDE = regex.compile(rf"[{IDEOGRAPHS}\p{{Hangul}}]")


def find_breaks(text: str) -> Iterator[tuple[int, int]]:
    """The position and kind of each break. A text's edges, blank lines, tabs and ends of a list's items are `BLOCK`."""
    yield from ((0, BLOCK), (len(text), BLOCK))
    if "\t" in text:
        yield from ((match.end(), BLOCK) for match in _CELL.finditer(text))
    lines = text.splitlines(keepends=True)
    if len(lines) > 1:
        ends = accumulate(map(len, lines[:-1]))
        yield from ((end, kind) for end, kind in zip(ends, _line_ends(lines), strict=True) if kind)


def _line_ends(lines: list[str]) -> Iterator[int]:
    """The kind of break after each line but the last; 0 where it ended only because the next word did not fit."""
    widths = [_width(line.rstrip()) for line in lines]
    initials = [[word[0] for word in line.split()] for line in lines]
    small, large = ([sum(map(case, own)) for own in initials] for case in (str.islower, str.isupper))
    near = [slice(max(0, index - _NEIGHBOURS), index + _NEIGHBOURS + 2) for index in range(len(lines) - 1)]
    # How wide each line would be with the next word on it; 0 at the end of a paragraph.
    reaches = [
        width + 1 + _width(word[1]) if width and word and not line.endswith("\u2029") else 0
        for line, width, word in zip(lines, widths, map(_FIRST_WORD.match, map(str.rstrip, lines[1:])), strict=False)
    ]
    full = [
        _FULL * max(widths[own]) <= reach and max(widths[own]) <= WIDEST
        for reach, own in zip(reaches, near, strict=True)
    ]
    for index, (reach, own) in enumerate(zip(reaches, near, strict=True)):
        # Names start with capitals, and sentences mostly do not. Text in one case has only its shape to go by.
        prose = 0 < sum(large[own]) <= 2 * sum(small[own])
        filled = [fills for fills, other in zip(full[own], reaches[own], strict=True) if other]
        wordy = reach >= NARROWEST or sum(map(len, initials[own])) >= _WORDS * len(initials[own])
        if not reach:
            yield BLOCK
        elif full[index] and (prose or (wordy and 2 * sum(filled) >= len(filled))):
            yield 0
        elif max(widths[index : index + 2]) >= NARROWEST or (prose and any(small[index : index + 2])):
            yield LINE
        else:
            yield BLOCK


def token_breaks(breaks: list[tuple[int, int]], starts: NDArray[np.int32]) -> NDArray[np.int8]:
    """The kinds of break before and after each token, `[token, 2]`. Of several in one gap, the strongest counts."""
    positions, kinds = np.array(breaks, dtype=np.int32).reshape(-1, 2).T
    gaps = np.zeros(len(starts) + 1, dtype=np.int8)
    np.maximum.at(gaps, starts.searchsorted(positions), kinds.astype(np.int8))
    return np.stack([gaps[:-1], gaps[1:]], axis=1)


def bare_blocks(breaks: list[tuple[int, int]], classes: NDArray[np.uint8], bounds: list[int]) -> NDArray[np.intp]:
    """The first blank of each `BLOCK` that follows a word within one of the texts that start at `bounds`.

    Read as a comma, it separates two names for a pretrained encoder at once. A break's own vectors take long to learn.
    """
    positions = np.array([at for at, kind in breaks if kind == BLOCK], dtype=np.intp)
    solid = np.flatnonzero(~among(classes, BLANK))
    following = solid.searchsorted(positions)
    following = following[(following > 0) & (following < len(solid))]
    before, after = solid[following - 1], solid[following]
    same_text = np.searchsorted(bounds, before, side="right") == np.searchsorted(bounds, after, side="right")
    return before[same_text & ~among(classes[before], PUNCTUATION)] + 1


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))
