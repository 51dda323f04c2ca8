"""Text as an array of code points, and the class of each, so that numpy does what a loop over matches would."""

import re
import sys

import numpy as np
import regex
from numpy.typing import NDArray

from globalpointer_ner.documents import LONE_SURROGATE

IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
UNSPACED = IDEOGRAPHS + r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
WORD_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"

SPACE = ord(" ")
BLANK, SURROGATE, CAPITAL, MARK, PUNCTUATION, LETTER, EXTENDER, _KNOWN = (1 << bit for bit in range(8))
_PATTERNS: dict[int, regex.Pattern[str] | re.Pattern[str]] = {
    BLANK: regex.compile(r"[\s\p{Cc}\u200b\ufeff]"),
    SURROGATE: LONE_SURROGATE,
    CAPITAL: regex.compile(r"[\p{Lu}\p{Lt}]"),
    MARK: regex.compile(r"\p{M}"),
    PUNCTUATION: regex.compile(r"[\p{P}\p{S}]"),
    LETTER: regex.compile(WORD_LETTER, regex.V1),
    # What else continues a grapheme: skin tones, Hangul's loose vowels. A name may end before an invisible non-joiner.
    EXTENDER: regex.compile(r"(?!\u200c)[\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=V}\p{GCB=T}]"),
}
# The second half of a flag, and a joiner with the emoji that it attaches.
_EMOJI_JOINT = regex.compile(r"\p{Regional_Indicator}\K\p{Regional_Indicator}|\u200d\p{Extended_Pictographic}")
# Filled in as characters turn up, as all of Unicode would take seconds. Threads that race write the same values.
_CLASSES = np.zeros(sys.maxunicode + 1, dtype=np.uint8)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def as_text(codes: NDArray[np.uint32]) -> str:
    return codes.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def classify(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """For each character, the bits of the classes that it belongs to."""
    classes = _CLASSES[codes]
    if classes.all():
        return classes
    for code in set(codes[classes == 0].tolist()):
        _CLASSES[code] = _KNOWN | sum(bit for bit, pattern in _PATTERNS.items() if pattern.match(chr(code)))
    return _CLASSES[codes]


def among(classes: NDArray[np.uint8], wanted: int) -> NDArray[np.bool_]:
    return (classes & wanted).astype(bool)


def with_marks(classes: NDArray[np.uint8], wanted: int) -> NDArray[np.bool_]:
    """True at the characters of a class, and at the combining marks that they carry."""
    found, marks = among(classes, wanted), among(classes, MARK)
    if marks.any():
        carriers = np.where(found | ~marks, np.arange(len(classes), dtype=np.int32), 0)
        return found[np.maximum.accumulate(carriers)]
    return found


def to_grapheme_ends(text: str, classes: NDArray[np.uint8], positions: NDArray[np.int32]) -> NDArray[np.int32]:
    """Each position, moved on to the end of the character that a reader sees there: a letter with its marks, a flag."""
    if text.isascii():
        return positions
    inside = among(classes, MARK | EXTENDER)
    for match in _EMOJI_JOINT.finditer(text):
        inside[match.start() : match.end()] = True
    if not inside.any():
        return positions
    stops = np.append(np.flatnonzero(~inside), len(classes)).astype(np.int32)
    return stops[stops.searchsorted(positions)]
