"""What suits a model with few examples: a head that shares them among labels, a lower threshold, more recasing."""

import math
from collections.abc import Sequence
from typing import Literal

from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import Document
from globalpointer_ner.training.planning.presets import count_tokens, language_kind

# The efficient head is for at least this many labels, with fewer than this many examples each on average.
MANY_LABELS = 6
FEW_EXAMPLES = 250
# The threshold for up to a tenth of `ENOUGH_ENTITIES`. From there it rises to 0.
LOWEST_THRESHOLD = -1.5
ENOUGH_ENTITIES = 10_000
# Under this many tokens of a language other than English, this fraction of rows is shown in lower case or capitals.
LITTLE_TEXT_TOKENS = 50_000
LITTLE_TEXT_RECASE = 0.5


def choose_head(documents: Sequence[Document]) -> Literal["globalpointer", "efficient"]:
    """The head for this data. The efficient one learns where entities start and end from all labels together."""
    labels = [span.label for document in documents for span in document.spans]
    count = len(set(labels))
    return "efficient" if count >= MANY_LABELS and len(labels) < FEW_EXAMPLES * count else "globalpointer"


def prior_threshold(documents: Sequence[Document]) -> float:
    """The threshold, as a logit, before dev adjusts it. A model that saw few entities misses more than it invents."""
    entities = max(1, sum(len(document.spans) for document in documents))
    scarcity = min(1.0, math.log10(ENOUGH_ENTITIES / entities))
    return round(LOWEST_THRESHOLD * scarcity, 2) if scarcity > 0 else 0.0


def needs_more_recasing(splits: Splits) -> bool:
    """Whether the usual fraction of rows in one case is too few to learn such text from.

    A multilingual vocabulary respells about one word in five wrongly, so the model has more to learn than in English.
    """
    if language_kind(splits.taught) != "other":
        return False
    return count_tokens([*splits.taught, *splits.other_text()]) < LITTLE_TEXT_TOKENS
