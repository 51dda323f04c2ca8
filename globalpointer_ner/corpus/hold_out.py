"""Choose the training documents that serve as dev, when a config gives none."""

import random
from collections import Counter
from collections.abc import Sequence

from globalpointer_ner.corpus.duplicates import KEY_BITS, text_key
from globalpointer_ner.corpus.groups import group_keys, members
from globalpointer_ner.documents import Document

# Dev grows beyond its fraction, to about twice that, until it has this many entities.
WANTED_ENTITIES = 30


def hold_out(documents: Sequence[Document], fraction: float, shuffled: bool) -> set[int]:
    """The positions of the documents to hold out: whole groups, less any text that another group has too.

    A group is held out if its key, read as a number from 0 to 1, is below `fraction`. So adding, reordering or
    relabelling documents moves none, except where dev would be too small or too large. With `shuffled`, an exact
    fraction of the groups is drawn instead. The result is empty if nothing can be spared.
    """
    texts = [text_key(document.text) for document in documents]
    entities = sum(len(document.spans) for document in documents)
    wanted_entities = 1 if shuffled else min(WANTED_ENTITIES, 2 * fraction * entities)
    for keys in (group_keys(documents, fraction), texts):
        groups = _without_shared_texts(members(keys), texts)
        if shuffled:
            order = list(groups)
            random.Random(0).shuffle(order)
            drawn = round(fraction * len(order))
        else:
            order = sorted(groups)
            drawn = sum(key < fraction * 2**KEY_BITS for key in order)
        if held := _take([groups[key] for key in order], drawn, documents, fraction, wanted_entities):
            return held
    return set()


def _without_shared_texts(groups: dict[int, list[int]], texts: Sequence[int]) -> dict[int, list[int]]:
    """A text that several groups have, such as a heading, stays in train wherever it stands."""
    homes = Counter(text for group in groups.values() for text in {texts[position] for position in group})
    return {key: [position for position in group if homes[texts[position]] == 1] for key, group in groups.items()}


def _take(
    groups: Sequence[list[int]], drawn: int, documents: Sequence[Document], fraction: float, wanted_entities: float
) -> set[int]:
    """The first `drawn` groups; more if dev would be too small to score, and fewer if it would be too large."""
    wanted_text = fraction * sum(len(document.text) for document in documents)
    all_labels = Counter(span.label for document in documents for span in document.spans)
    held: set[int] = set()
    held_labels: Counter[str] = Counter()
    held_text = 0
    for rank, group in enumerate(groups):
        text = sum(len(documents[position].text) for position in group)
        labels = Counter(span.label for position in group for span in documents[position].spans)
        enough = held_text >= wanted_text / 2 and held_labels.total() >= wanted_entities
        if (enough and rank >= drawn) or (held and held_text + text > (2 if enough else 4) * wanted_text):
            break
        # Train keeps about half of each label's examples, or that label could not be learned.
        if all(held_labels[label] + count <= all_labels[label] * (1 + fraction) / 2 for label, count in labels.items()):
            held.update(group)
            held_labels += labels
            held_text += text
    return held if held_labels else set()
