"""Which documents belong together, so that the hold-out and the folds keep them on one side."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

from globalpointer_ner.corpus.duplicates import text_key
from globalpointer_ner.documents import Document
from globalpointer_ner.io.articles import follows_mark

K = TypeVar("K", bound=Hashable)
# Fewer files than this are batches or corpora; this many are taken for one article, case or book each.
MANY_FILES = 10


def group_keys(documents: Sequence[Document], fraction: float) -> list[int]:
    """For each document, a key that it shares with the rest of its article, or else file, or else with its repeats.

    An article or file is one group only if it has at most twice the `fraction` of all text that is to be held out.
    A group's key is that of the longest text that it alone has, so it does not depend on names or order.
    """
    names = _group_names(documents)
    keys = [text_key(document.text) for document in documents]
    homes = Counter(key for _, key in set(zip(names, keys, strict=True)))
    largest = 2 * fraction * sum(len(document.text) for document in documents)
    grouped = list(keys)
    for name, positions in members(names).items():
        if name and sum(len(documents[position].text) for position in positions) <= largest:
            # Ties go by text and not by key, since the largest of several keys is seldom held out.
            texts = {documents[position].text: keys[position] for position in positions}
            *_, key = max((homes[key] == 1, len(text), text, key) for text, key in texts.items())
            for position in positions:
                grouped[position] = key
    return grouped


def _group_names(documents: Sequence[Document]) -> list[str | None]:
    """For each document, its article, or the file that stands for one, or None."""
    files = {document.file for document in documents}
    if len(files) < MANY_FILES:
        # Where marks only separate a file's articles, the first has no mark above it and so no name.
        files = {document.file for document in documents if follows_mark(document)}
    return [document.group or (document.file if document.file in files else None) for document in documents]


def members(keys: Sequence[K]) -> dict[K, list[int]]:
    """For each key, in order of first appearance, the positions that have it."""
    groups: dict[K, list[int]] = {}
    for position, key in enumerate(keys):
        groups.setdefault(key, []).append(position)
    return groups
