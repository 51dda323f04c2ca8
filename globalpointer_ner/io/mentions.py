"""Find the spans of entities that are given by their text alone, as LLMs give them."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from globalpointer_ner.documents import Span, outer_first
from globalpointer_ner.io.words import UNSPACED_SCRIPTS, Offsets

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]"
# Arabic and Hebrew join prepositions to the front of a name, and Korean joins particles to its end.
_PREFIX = rf"(?<=(?<!{_LETTER})(?:[وفبلك]{{1,2}}|[והבכלמש]{{1,3}}))"
_WORD_START = regex.compile(rf"(?<!{_LETTER})|(?!{_LETTER})|{_PREFIX}", regex.V1)
_WORD_END = regex.compile(rf"(?!\p{{M}})(?:(?<!{_LETTER})|(?!{_LETTER})|(?=\p{{Hangul}}))", regex.V1)
# Curly quotes, and Turkish's dotted and dotless i, whose case does not fold as other letters' does.
_LOOK_ALIKES = str.maketrans("\u2018\u2019\u201c\u201d\u0130\u0131", "''\"\"ii")


@dataclass(frozen=True)
class Mention:
    """An entity's text and label, without offsets."""

    text: str
    label: str


@dataclass(frozen=True)
class Alignment:
    """The mention that each span stands for, and the mentions that the text lacks."""

    mentions: dict[Span, Mention]
    not_found: tuple[Mention, ...]

    @property
    def spans(self) -> tuple[Span, ...]:
        """In reading order."""
        return tuple(outer_first(self.mentions))


def align_mentions(text: str, mentions: Iterable[Mention]) -> Alignment:
    """Every occurrence of each mention as whole words: exact ones, or failing that, ignoring case and spacing.

    An occurrence inside a longer mention counts only if there is no other, so that `Mira` is not marked within
    `Mira Voss`. A text that is listed with several labels gives them to its occurrences in order.
    """
    labels: dict[str, list[str]] = {}
    for mention in mentions:
        labels.setdefault(mention.text.strip(), []).append(mention.label)
    search = _Search(text)
    spans: dict[Span, Mention] = {}
    not_found: list[Mention] = []
    taken = bytearray(len(text))
    for wanted in sorted(labels, key=len, reverse=True):
        found = search.exact(wanted) or search.loose(wanted)
        if not found:
            not_found += [Mention(wanted, label) for label in dict.fromkeys(labels[wanted])]
            continue
        free = [(start, end) for start, end in found if not any(taken[start:end])]
        spans |= {span: Mention(wanted, span.label) for span in _labelled(free or found, labels[wanted])}
        for start, end in free:
            taken[start:end] = b"\1" * (end - start)
    return Alignment(spans, tuple(not_found))


def is_whole_words(text: str, start: int, end: int) -> bool:
    """Whether a span cuts no word. In scripts without spaces, a word may end at any character."""
    return bool(_WORD_START.match(text, start) and _WORD_END.match(text, end))


def _labelled(occurrences: Offsets, labels: list[str]) -> Iterator[Span]:
    """The nth occurrence with the nth label. The last of the shorter list pairs with the rest of the longer."""
    for index in range(max(len(occurrences), len(labels))):
        start, end = occurrences[min(index, len(occurrences) - 1)]
        yield Span(start, end, labels[min(index, len(labels) - 1)])


@dataclass
class _Search:
    """Finds whole words in one text."""

    text: str

    def exact(self, wanted: str) -> Offsets:
        return self._whole_words((start, start + len(wanted)) for start in _find_all(self.text, wanted))

    def loose(self, wanted: str) -> Offsets:
        folded, origins = self._folded
        wanted = "".join(map(_fold, wanted))
        found = ((origins[start], origins[start + len(wanted) - 1] + 1) for start in _find_all(folded, wanted))
        # A match must not end within one character, as `Jose` would in the letter and accent that `é` folds to.
        return self._whole_words(each for each in found if "".join(map(_fold, self.text[slice(*each)])) == wanted)

    @cached_property
    def _folded(self) -> tuple[str, list[int]]:
        """The folded text, and the offset that each of its characters came from."""
        parts = list(map(_fold, self.text))
        return "".join(parts), [offset for offset, part in enumerate(parts) for _ in part]

    def _whole_words(self, candidates: Iterable[tuple[int, int]]) -> Offsets:
        kept: Offsets = []
        for start, end in candidates:
            overlaps = bool(kept) and start < kept[-1][1]
            if not overlaps and is_whole_words(self.text, start, end):
                kept.append((start, end))
        return kept


def _find_all(text: str, wanted: str) -> Iterator[int]:
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        yield start
        start = text.find(wanted, start + 1)


def _fold(character: str) -> str:
    """A character without its case or width, or nothing for whitespace."""
    return "".join(unicodedata.normalize("NFKD", character.translate(_LOOK_ALIKES)).casefold().split())
