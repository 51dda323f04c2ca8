"""Keep the best texts of a stream: those with the most uncertainty for their length, and unlike each other.

    worth(x) = Σ_m uncertainty(x, m) / (words(x) + OVERHEAD) · (1 − max_y cosine(x, y))

The sum is over the mentions m that no chosen text y is uncertain about, as one labelling answers it. The cosine is of
words, weighted by how rare they are. Choosing only ever lowers another text's worth, so texts are chosen greedily.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from globalpointer_ner.chunking import Chunk
from globalpointer_ner.corpus.duplicates import text_key
from globalpointer_ner.documents import Document, Entity

# Opening a text costs as much as reading this many words. Without it, texts of one word would always win.
OVERHEAD = 5
# So that texts without any uncertainty are still chosen unlike each other.
_MIN_UNCERTAINTY = 1e-4
# The texts that wait beside those kept, before they compete again.
_WAITING_TEXTS = 2_000
_WAITING_CHARACTERS = 2_000_000
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_DIGITS = regex.compile(r"\d+")


class _Entry(NamedTuple):
    """A text on the shortlist. Its worth is `base_worth` plus the `uncertainties` of its mentions."""

    document: Document
    uncertainties: dict[str, float]
    base_worth: float


def count_words(text: str) -> int:
    """The number of words. In a script without spaces, each character counts as one."""
    return len(_WORD.findall(text))


class Shortlist:
    """The best `count` of the texts offered so far. Its memory does not grow with their number."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._entries: dict[int, _Entry] = {}
        self._waiting = Chunk[str](len, _WAITING_CHARACTERS, max(_WAITING_TEXTS, count))
        # The worth of the last text kept, which a newcomer must be able to beat.
        self._min_worth = 0.0

    def offer(self, document: Document, spans: Iterable[Entity]) -> None:
        """Consider a text, unless the same is here already. `spans` have probabilities, and may overlap."""
        cost = count_words(document.text) + OVERHEAD
        uncertainties: dict[str, float] = {}
        for span in spans:
            mention = _plain(span.text)
            uncertainties[mention] = uncertainties.get(mention, 0.0) + min(span.score, 1 - span.score) / cost
        entry = _Entry(document, uncertainties, _MIN_UNCERTAINTY / cost)
        key = text_key(document.text)
        if key in self._entries or entry.base_worth + sum(uncertainties.values()) <= self._min_worth:
            return
        self._entries[key] = entry
        self._waiting.add(document.text)
        if self._waiting.full:
            self._narrow()

    def best(self) -> list[Document]:
        self._narrow()
        return [entry.document for entry in self._entries.values()]

    def _narrow(self) -> None:
        keys = list(self._entries)
        entries = list(self._entries.values())
        chosen = _choose(entries, self.count) if entries else {}
        self._entries = {keys[number]: entries[number] for number in chosen}
        self._min_worth = min(chosen.values()) if len(chosen) == self.count else 0.0
        self._waiting.take()


def _choose(entries: Sequence[_Entry], count: int) -> dict[int, float]:
    """The numbers of the best entries, in order, each with its worth when it was chosen."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [_plain(entry.document.text) for entry in entries]
    words = TfidfVectorizer(analyzer=lambda text: _WORD.findall(text) or [text], binary=True).fit_transform(texts)
    uncertainties = DictVectorizer().fit_transform([{"": 0.0} | entry.uncertainties for entry in entries])
    by_word = words.T.tocsr()
    base_worth = np.array([entry.base_worth for entry in entries])
    unasked = np.ones(uncertainties.shape[1])
    likeness = np.zeros(len(entries))
    chosen: dict[int, float] = {}
    while len(chosen) < min(count, len(entries)):
        worth = (base_worth + uncertainties @ unasked) * np.maximum(0.0, 1 - likeness)
        worth[list(chosen)] = -1.0
        best = int(worth.argmax())
        chosen[best] = float(worth[best])
        unasked[uncertainties[best].indices] = 0.0
        likeness = np.maximum(likeness, (words[best] @ by_word).toarray()[0])
    return chosen


def _plain(text: str) -> str:
    """The text in lower case with every number as 0, since texts that differ only so teach the same."""
    return _DIGITS.sub("0", text.casefold())
