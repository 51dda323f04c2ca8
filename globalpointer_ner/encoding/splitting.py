"""Where words end, and where tokens must be cut so that entities can end there too."""

import numpy as np
import regex
from numpy.typing import NDArray

from globalpointer_ner.documents import Span
from globalpointer_ner.encoding.characters import (
    IDEOGRAPHS,
    LETTER,
    MARK,
    PUNCTUATION,
    SPACE,
    UNSPACED,
    WORD_LETTER,
    among,
    classify,
    code_points,
    with_marks,
)
from globalpointer_ner.storage.model_folder import SplitRule, Splitting

# Each pattern matches what is set apart from its neighbours. An empty match is a single cut.
RULES: dict[SplitRule, regex.Pattern] = {
    "ideographs": regex.compile(rf"[{IDEOGRAPHS}]\p{{M}}*"),
    "digits": regex.compile(r"\p{N}+"),
    "case": regex.compile(r"(?<=\p{Ll})(?=\p{Lu})"),
    "letters": regex.compile(rf"[[{UNSPACED}\p{{Hangul}}]&&\p{{L}}]\p{{M}}*", regex.V1),
}
WORD = regex.compile(rf"{WORD_LETTER}[{WORD_LETTER}\p{{M}}]*", regex.V1)
PIECE = regex.compile(rf"{WORD.pattern}|[{UNSPACED}]+", regex.V1)
# An e-mail address, a URL or a path: written as one word, of any number of tokens.
IDENTIFIER = regex.compile(r"(?=.*\w[@/\\_]++\w)[!-~]{8,}+")
_LONGEST_WORD = 200


def cut_points(text: str, splitting: Splitting) -> list[int]:
    """Sorted positions, each between two characters that are not spaces, that no token may cover.

    Punctuation is always set apart, so `Mira, hello` reads like the `Mira , hello` of word-per-line corpora, and a
    literal `[SEP]` is text like any other.
    """
    codes = code_points(text)
    classes = classify(codes)
    punctuation = with_marks(classes, PUNCTUATION)
    cut = np.zeros(len(text) + 1, dtype=bool)
    cut[1:-1] = (punctuation[:-1] | punctuation[1:]) & ~among(classes[1:], MARK)
    for rule in splitting.rules:
        cut[[edge for match in RULES[rule].finditer(text) for edge in match.span()]] = True
    if words := splitting.words:
        lengths = set(map(len, words))
        for match in PIECE.finditer(text):
            if len(word := match[0]) in lengths and (places := words.get(lower(word))):
                cut[[match.start() + place for place in places if place < len(word)]] = True
    solid = codes != SPACE
    return list((np.flatnonzero(cut[1:-1] & solid[:-1] & solid[1:]) + 1).tolist())


def inside_word(text: str) -> NDArray[np.bool_]:
    """For each position 0..len(text), whether it is inside a word. Scripts written without spaces have no words."""
    letters = with_marks(classify(code_points(text)), LETTER)
    inside = np.zeros(len(text) + 1, dtype=bool)
    inside[1:-1] = letters[:-1] & letters[1:]
    return inside


def snap_to_words(text: str, span: Span) -> Span:
    """The span with each clipped word completed, or left out if the span has other words and less than half of it."""
    offset = max(0, span.start - _LONGEST_WORD)
    words = [match.span() for match in WORD.finditer(text, offset, span.end + _LONGEST_WORD)]
    start, end = span.start, span.end
    for first, stop in words:
        if first < start < stop:
            rest = text[stop:end].lstrip()
            start = end - len(rest) if rest and stop - start < start - first else first
        if first < end < stop:
            rest = text[start:first].rstrip()
            end = start + len(rest) if rest and end - first < stop - end else stop
    return Span(start, end, span.label)


def lower(text: str) -> str:
    """Lower case that keeps every offset: `İ` would become two code points, so it stays."""
    lowered = text.lower()
    if len(lowered) == len(text):
        return lowered
    return "".join(char.lower() if len(char.lower()) == 1 else char for char in text)
