"""Choose each label's longest span from its own entities, with room for longer ones than the data shows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.splitting import IDENTIFIER
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.planning.conventions import Conventions

MIN_SPAN = 16
# Doubling a label's usual length, as headroom, stops at this many tokens.
_MOST_DOUBLED = 64
# A label of e-mail addresses, URLs or paths gets this many times its usual length, within these bounds.
_IDENTIFIER_FACTOR = 4
_IDENTIFIER_SPANS = (64, 128)
# A label's length outliers are at most this many or this fraction of it, and this many times as long as the rest.
_OUTLIER_COUNT = 2
_OUTLIER_FRACTION = 0.01
_OUTLIER_FACTOR = 3


class Mention(NamedTuple):
    """A training entity on the token grid.

    Attributes:
        length: In tokens.
        strongest_break: The strongest kind of break inside it; 0 for none.
    """

    document: Document
    span: Span
    length: int
    strongest_break: int

    @property
    def text(self) -> str:
        """The entity's own text."""
        return self.document.text[self.span.start : self.span.end]


def fit_max_spans(mentions: Sequence[Mention], conventions: Conventions, findings: Findings) -> dict[str, int]:
    """For each label, the tokens in its longest span. Length outliers are reported, and have no say."""
    by_label: dict[str, list[Mention]] = {label: [] for label in conventions.totals}
    for mention in sorted(mentions, key=lambda mention: -mention.length):
        by_label[mention.span.label].append(mention)
    identifiers = conventions.usual(each.span.label for each in mentions if IDENTIFIER.fullmatch(each.text))
    limits = {}
    for label, own in by_label.items():
        suspects = own[: _count_outliers([mention.length for mention in own])]
        # One long word is no paragraph that was marked by mistake.
        outliers = [mention for mention in suspects if not IDENTIFIER.fullmatch(mention.text)]
        for mention in outliers:
            _report(mention, findings)
        lengths = [mention.length for mention in own if not any(mention is outlier for outlier in outliers)]
        limits[label] = _with_headroom(lengths or [1], label in identifiers)
    return limits


def _with_headroom(lengths: Sequence[int], identifiers: bool) -> int:
    usual = int(np.quantile(lengths, 0.99, method="higher"))
    limit = max(MIN_SPAN, math.ceil(1.25 * max(lengths)), min(2 * usual, _MOST_DOUBLED))
    return max(limit, int(np.clip(_IDENTIFIER_FACTOR * usual, *_IDENTIFIER_SPANS))) if identifiers else limit


def _count_outliers(lengths: Sequence[int]) -> int:
    """How many of these lengths, longest first, stand far apart from the rest, as a paragraph marked by mistake does.

    Entities that are truly long come in every length up to the longest.
    """
    most = min(len(lengths) // 2, max(_OUTLIER_COUNT, int(_OUTLIER_FRACTION * len(lengths))))
    jumps = [count for count in range(1, most + 1) if lengths[count - 1] > _OUTLIER_FACTOR * lengths[count]]
    return sum(length > 1.5 * MIN_SPAN for length in lengths[: max(jumps, default=0)])


def _report(mention: Mention, findings: Findings) -> None:
    label = mention.span.label
    message = (
        f"{label} {mention.text!r:.60} has {mention.length} tokens, far more than any other {label}, and looks like a "
        "mistake; it is left out of the choice of `model.max_span`. Correct it, or set `model.max_span` to keep it"
    )
    findings.warn("length outlier", mention.document.location_of(mention.span), message)
