"""Divide labelled documents into folds, so that each text can be scored by a model that never saw it."""

from collections.abc import Sequence

from globalpointer_ner.corpus.duplicates import text_key
from globalpointer_ner.corpus.groups import group_keys, members
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError

# A fraction of the training part is made of groups of at most this much of it.
_LARGEST_GROUP = 0.1
_HINT = "Each text is scored by a model that was trained on the others, so label more texts."


def cut_folds(documents: Sequence[Document], count: int) -> list[list[int]]:
    """The documents' positions, in up to `count` folds of like size. Groups stay whole, if there are enough."""
    from sklearn.model_selection import GroupKFold

    keys = group_keys(documents, 1 / count)
    if len(set(keys)) < count:
        keys = [text_key(document.text) for document in documents]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    if len(numbers) < 2:
        raise DataError("there is only one text", documents[0].location, _HINT)
    folds = GroupKFold(min(count, len(numbers))).split(keys, groups=[numbers[key] for key in keys])
    return [held.tolist() for _, held in folds]


def training_part(documents: Sequence[Document], fold: Sequence[int], fraction: float = 1.0) -> list[Document]:
    """The documents that a fold's model learns from: all with a text that the fold lacks, or a `fraction` of them.

    A smaller fraction is part of every larger one, and has whole groups, as a smaller corpus would.
    """
    held = {text_key(documents[position].text) for position in fold}
    others = [document for document in documents if text_key(document.text) not in held]
    if not any(document.spans for document in others):
        raise DataError("too few texts have entities", documents[fold[0]].location, _HINT)
    groups = members(group_keys(others, _LARGEST_GROUP / 2))
    kept: list[int] = []
    has_entities = False
    # By the keys' last bits, since their first bits decide what the model holds out for dev.
    for key in sorted(groups, key=lambda key: key % 2**32):
        if has_entities and len(kept) >= fraction * len(others):
            break
        kept += groups[key]
        has_entities = has_entities or any(others[position].spans for position in groups[key])
    return [others[position] for position in sorted(kept)]
