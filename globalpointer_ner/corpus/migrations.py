"""How `data.split_version: 1` divides data, so that a run of format 1 to 3 resumes with the same splits."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from globalpointer_ner.documents import Document
from globalpointer_ner.io.articles import is_named_by_id
from globalpointer_ner.storage.digests import digest

# A group with more documents than this was split like loose texts.
_LONGEST_ARTICLE = 200


def hold_out_v1(documents: Sequence[Document], fraction: float, shuffled: bool) -> set[int]:
    """The positions of the documents to hold out."""
    # A word-per-line file's `doc_id` made no group.
    documents = [replace(each, group=None) if is_named_by_id(each) else each for each in documents]
    keys, held = (_shuffled if shuffled else _by_content)(documents, fraction)
    keyed = list(zip(keys, documents, strict=True))
    taught = {span.label for key, document in keyed if key not in held for span in document.spans}
    held -= {key for key, document in keyed if any(span.label not in taught for span in document.spans)}
    return {position for position, key in enumerate(keys) if key in held}


class ScoredTextsV1:
    """The texts that were left out of unlabelled text: `exact` ones, and `loose` ones or their lines, spacing aside."""

    def __init__(self, exact: Sequence[Document], loose: Sequence[Document] = ()) -> None:
        self._exact = {document.text for document in exact if document.text.strip()}
        texts = (text for document in loose for text in (document.text, *document.text.split("\n")))
        self._loose = {"".join(text.split()) for text in texts} - {""}

    def __contains__(self, text: str) -> bool:
        return text in self._exact or "".join(text.split()) in self._loose


def _by_content(documents: Sequence[Document], fraction: float) -> tuple[list[str], set[str]]:
    """Each document's key, and the keys to hold out."""
    sizes = Counter(document.group for document in documents)
    openings: dict[str | None, str] = {}
    short = {group for group, size in sizes.items() if group and size <= _LONGEST_ARTICLE}
    keys = [openings.setdefault(each.group, each.text) if each.group in short else each.text for each in documents]
    articles = set(keys)
    enough = len(articles) >= 2 / fraction or 0 < sum(_draw(key) < fraction for key in articles) < len(articles)
    if not enough:
        keys = [document.text for document in documents]
    held = {key for key in keys if _draw(key) < fraction}
    return keys, held if 0 < len(held) < len(set(keys)) else {min(keys, key=_draw)}


def _shuffled(documents: Sequence[Document], fraction: float) -> tuple[list[str], set[str]]:
    """Each document's key, and the keys to hold out."""
    by_article = len({document.group for document in documents}) >= 2 / fraction
    keys = [(by_article and document.group) or document.text for document in documents]
    groups = list(dict.fromkeys(keys))
    random.Random(0).shuffle(groups)
    return keys, set(groups[: max(1, round(fraction * len(groups)))])


def _draw(text: str) -> float:
    return int(digest(text)[:16], 16) / 2**64
