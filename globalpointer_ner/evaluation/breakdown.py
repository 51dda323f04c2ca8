"""The properties by which the report slices entities: their length, and whether training had their mention."""

from collections.abc import Iterable

import regex

from globalpointer_ner.documents import Document, Span

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+")
_LENGTHS = {1: "1", 2: "2", 3: "3", 5: "4–5", 10: "6–10"}
_LONGEST = "over 10"
LENGTH_NAMES = [*_LENGTHS.values(), _LONGEST]


def mention_key(text: str, span: Span) -> str:
    """The span's text, in lower case and with single spaces."""
    return " ".join(text[span.start : span.end].casefold().split())


def mentions(documents: Iterable[Document]) -> set[str]:
    """The `mention_key` of every gold entity."""
    return {mention_key(document.text, span) for document in documents for span in document.spans}


def length_name(text: str, span: Span) -> str:
    """Which of `LENGTH_NAMES` fits. Each Chinese or Japanese character counts as a word."""
    words = len(_WORD.findall(text, span.start, span.end))
    return next((name for most, name in _LENGTHS.items() if words <= most), _LONGEST)
