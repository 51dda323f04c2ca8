"""Join words into a text, and find their offsets in one."""

from array import array
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import regex

UNSPACED_SCRIPTS = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ー\u3000-\u303f\uff00-\uff65\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
_UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]")
_HANGUL = regex.compile(r"\p{Hangul}")
_NEEDS_SPACE = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}\p{{Hangul}}]]{{2}}", regex.V1)

Offsets = list[tuple[int, int]]


class CompactOffsets(Sequence[tuple[int, int]]):
    """Word offsets for `Document.words`, in a tenth of the memory of a list."""

    __slots__ = ("_edges",)

    def __init__(self, words: Sequence[tuple[int, int]]) -> None:
        self._edges = array("I", chain.from_iterable(words))

    def __len__(self) -> int:
        return len(self._edges) // 2

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        return self._edges[2 * index], self._edges[2 * index + 1]


def holds_its_spaces(words: Sequence[str]) -> bool:
    """Whether the words are single characters, or have the text's spaces among them as words of their own."""
    spaces = words.count(" ")
    if sum(map(len, words)) <= 1.02 * len(words) and all(len(word) == 1 or not word.isalpha() for word in words):
        text = "".join(words)
        return bool(spaces or _UNSPACED.search(text) or (len(words) > 3 and _HANGUL.search(text)))
    # A tokenizer such as spaCy's makes words only of the spaces that are doubled.
    pairs = (before[-1:] + after[:1] for before, after in pairwise(words))
    return spaces * 6 >= len(words) and not any(map(_NEEDS_SPACE.fullmatch, pairs))


def join_words(words: Sequence[str], tight: bool = False) -> tuple[str, Offsets]:
    """Text and word offsets. Scripts that are written without spaces, such as Chinese and Thai, get none.

    Args:
        tight: Add no spaces at all, as the rest of the file shows that it holds its own.
    """
    tight = tight or holds_its_spaces(words)
    unspaced = not tight and bool(_UNSPACED.search("".join(words)))
    parts, offsets, position = [], [], 0
    for index, word in enumerate(words):
        if index and not (tight or (unspaced and _touch(words[index - 1][-1:] + word[:1]))):
            parts.append(" ")
            position += 1
        parts.append(word)
        offsets.append((position, position + len(word)))
        position += len(word)
    return "".join(parts), offsets


def join_touching(words: Sequence[str], touches_next: Sequence[bool]) -> str:
    """The text of words, with a space after each that does not touch the next."""
    return "".join(word + " " * (not touches) for word, touches in zip(words, touches_next, strict=True)).rstrip(" ")


def locate_words(words: Sequence[str], text: str) -> Offsets | None:
    """Word offsets in a given text, or None unless the words spell it."""
    offsets, position = [], 0
    for word in words:
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return None
        position = start + len(word)
        offsets.append((start, position))
    return None if text[position:].strip() else offsets


def split_words(text: str) -> Offsets:
    return [match.span() for match in regex.finditer(r"\S+", text)]


def _touch(pair: str) -> bool:
    return " " in pair or bool(_UNSPACED.search(pair))
