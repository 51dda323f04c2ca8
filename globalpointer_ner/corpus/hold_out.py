"""Set training documents aside for dev, when a config gives none."""

import hashlib
import random
from collections import Counter
from collections.abc import Sequence

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings

# A group with more units than this is a whole file rather than an article, and is split like loose texts.
LONGEST_ARTICLE = 200

Sides = tuple[list[Document], list[Document]]


def split_by_content(documents: Sequence[Document], share: float, findings: Findings) -> Sides:
    """Train and dev. A document's side follows from its text, so adding or reordering data moves none.

    An article's sentences follow its first. Only data too small to give any dev is split another way.
    """
    sizes = Counter(document.group for document in documents)
    openings: dict[str, str] = {}
    by_article = [
        openings.setdefault(each.group, each.text) if each.group and sizes[each.group] <= LONGEST_ARTICLE else each.text
        for each in documents
    ]
    articles = set(by_article)
    enough = len(articles) >= 2 / share or 0 < sum(draw(key) < share for key in articles) < len(articles)
    keys = by_article if enough else [document.text for document in documents]
    held = {key for key in keys if draw(key) < share}
    return _sides(documents, keys, held if 0 < len(held) < len(set(keys)) else {min(keys, key=draw)}, findings)


def split_off(documents: Sequence[Document], share: float, findings: Findings) -> Sides:
    """Train and dev, by a shuffle. An article's sentences stay together if there are enough articles."""
    by_article = len({document.group for document in documents}) >= 2 / share
    keys = [(by_article and document.group) or document.text for document in documents]
    groups = list(dict.fromkeys(keys))
    random.Random(0).shuffle(groups)
    return _sides(documents, keys, set(groups[: max(1, round(share * len(groups)))]), findings)


def draw(text: str) -> float:
    """As good as a random number from 0 to 1, and always the same for one text."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8]) / 2**64


def _sides(documents: Sequence[Document], keys: Sequence[str], held: set[str], findings: Findings) -> Sides:
    keyed = list(zip(keys, documents, strict=True))
    # A label that only dev had could never be learned.
    taught = {span.label for key, document in keyed if key not in held for span in document.spans}
    held -= {key for key, document in keyed if any(span.label not in taught for span in document.spans)}
    train = [document for key, document in keyed if key not in held]
    dev = [document for key, document in keyed if key in held]
    if not dev:
        findings.warn("no dev", "data.dev", "too little data to hold any out, so dev scores come from training text")
        return train, train
    findings.notice("dev split", "data.dev", f"not given, so {len(dev):,} training documents are held out for it")
    return train, dev
