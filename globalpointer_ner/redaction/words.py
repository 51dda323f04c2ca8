"""Words, and the keys by which they are compared whatever their letter case and accents."""

import unicodedata
from functools import lru_cache

import regex

# In these scripts a name is not set apart by spaces (in Korean, from its particles), so each character is a word.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
# A capital starts a word in `MiraVoss` and in `MVoss`.
_INNER_CAPITAL = r"(?<=\p{Ll})\p{Lu}|(?<=\p{Lu})\p{Lu}\p{Ll}{2}"
WORD = regex.compile(
    rf"(?=[\p{{L}}\p{{N}}]){UNSPACED}\p{{M}}*+|\p{{N}}++|{_LETTER}(?:(?!{_INNER_CAPITAL}){_LETTER})*+", regex.V1
)
SPACED_LETTER = regex.compile(_LETTER, regex.V1)
_UNSPACED = regex.compile(UNSPACED)
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
_STROKES = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


@lru_cache(maxsize=50_000)
def fold(word: str) -> str:
    """A word's key: in lower case, and without accents."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", bare.translate(_STROKES))


def key_of(text: str) -> str:
    """The keys of a text's words, run together."""
    return "".join(map(fold, WORD.findall(text)))


def is_unspaced(character: str) -> bool:
    return bool(_UNSPACED.match(character))
