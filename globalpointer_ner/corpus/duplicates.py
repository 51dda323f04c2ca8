"""The one definition of "the same text"."""

import unicodedata
from collections.abc import Iterable

from globalpointer_ner.documents import Document
from globalpointer_ner.storage.digests import digest

KEY_BITS = 64


def text_key(text: str) -> int:
    """A 64-bit digest that is equal for texts that differ only in spacing, letter case or Unicode form.

    `Mira, hello` and a CoNLL file's `Mira , hello` have one key. Models store these, so they must never change.
    """
    plain = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return int(digest(plain)[: KEY_BITS // 4], 16)


class ScoredTexts:
    """The texts of dev and test, which nothing may be trained on. `text in scored` says whether a text repeats them.

    One file may have a sentence a record and another an article a record, so lines are compared as well.
    """

    def __init__(self, documents: Iterable[Document]) -> None:
        texts = (text for document in documents for text in {document.text, *document.text.split("\n")})
        self._keys = {text_key(text) for text in texts if text.strip()}

    def __contains__(self, text: str) -> bool:
        if text_key(text) in self._keys:
            return True
        lines = text.split("\n") if "\n" in text else []
        return sum(len(line) for line in lines if text_key(line) in self._keys) > len(text) / 2
