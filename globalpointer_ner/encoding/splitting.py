"""Where words end, and where tokens must be cut so that entities can end there too."""

import numpy as np
import regex
from numpy.typing import NDArray

from globalpointer_ner.model_folder import SplitRule, Splitting

_IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_UNSPACED = _IDEOGRAPHS + r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"

# Each pattern matches what is set apart from its neighbours. An empty match is a single cut.
_PUNCTUATION = regex.compile(r"[\p{P}\p{S}]\p{M}*")
RULES: dict[SplitRule, regex.Pattern] = {
    "ideographs": regex.compile(rf"[{_IDEOGRAPHS}]\p{{M}}*"),
    "digits": regex.compile(r"\p{N}+"),
    "case": regex.compile(r"(?<=\p{Ll})(?=\p{Lu})"),
    "letters": regex.compile(rf"[[{_UNSPACED}\p{{Hangul}}]&&\p{{L}}]\p{{M}}*", regex.V1),
}
WORD = regex.compile(rf"{_LETTER}[{_LETTER}\p{{M}}]*", regex.V1)
PIECE = regex.compile(rf"{WORD.pattern}|[{_UNSPACED}]+", regex.V1)


def cut_points(text: str, splitting: Splitting) -> list[int]:
    """Sorted positions, each between two characters that are not spaces, that no token may cover.

    Punctuation is always set apart, so `Mira, hello` reads like the `Mira , hello` of word-per-line corpora, and a
    literal `[SEP]` is text like any other.
    """
    cuts: set[int] = set()
    for pattern in (_PUNCTUATION, *(RULES[rule] for rule in splitting.rules)):
        for match in pattern.finditer(text):
            cuts.update(match.span())
    if splitting.words:
        for match in PIECE.finditer(text):
            cuts.update(match.start() + cut for cut in splitting.words.get(lower(match[0]), ()))
    return sorted(cut for cut in cuts if 0 < cut < len(text) and " " not in text[cut - 1 : cut + 1])


def inside_word(text: str) -> NDArray[np.bool_]:
    """For each position 0..len(text), whether it parts a word. Scripts written without spaces have no words."""
    inside = np.zeros(len(text) + 1, dtype=bool)
    for match in WORD.finditer(text):
        inside[match.start() + 1 : match.end()] = True
    return inside


def lower(text: str) -> str:
    """Lower case that keeps every offset: `İ` would become two code points, so it stays."""
    lowered = text.lower()
    if len(lowered) == len(text):
        return lowered
    return "".join(char.lower() if len(char.lower()) == 1 else char for char in text)
