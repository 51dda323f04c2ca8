"""Which documents belong together, so that the hold-out and the folds keep them on one side."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

from globalpointer_ner.corpus.duplicates import text_key
from globalpointer_ner.documents import Document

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
            # Ties go by text: the largest of several keys would seldom be low enough to be held out.
            texts = {documents[position].text: keys[position] for position in positions}
            *_, key = max((homes[key] == 1, len(text), text, key) for text, key in texts.items())
            for position in positions:
                grouped[position] = key
    return grouped


def _group_names(documents: Sequence[Document]) -> list[str | None]:
    """For each document, its article, or the file that stands for one, or None."""
    if len({document.file for document in documents}) >= MANY_FILES:
        return [document.group or document.file for document in documents]
    names = [document.group for document in documents]
    for file, positions in members([document.file for document in documents]).items():
        # Where marks only separate a file's articles, the first has no mark above it and so no name.
        first_named = next((position for position in positions if names[position]), 0)
        for position in positions:
            if position < first_named:
                names[position] = file
    return names


def members(keys: Sequence[K]) -> dict[K, list[int]]:
    """For each key, in order of first appearance, the positions that have it."""
    groups: dict[K, list[int]] = {}
    for position, key in enumerate(keys):
        groups.setdefault(key, []).append(position)
    return groups
