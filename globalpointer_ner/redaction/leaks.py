"""How much leaks from labelled documents, and the threshold that reaches a wanted recall."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import regex

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.redaction.edits import Edit
from globalpointer_ner.redaction.passages import read_passages
from globalpointer_ner.redaction.words import UNSPACED, key_of

# The thresholds among which a wanted recall chooses, from the highest.
THRESHOLDS = (0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_TAIL = 0.025
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_WORD = regex.compile(rf"{UNSPACED}|[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]++", regex.V1)


class Leak(NamedTuple):
    """A mention with a letter or a digit left. It is given by its `file:line` and its offsets, never by its text."""

    location: str
    label: str
    start: int
    end: int


@dataclass(frozen=True)
class LeakReport:
    """What a redaction leaves of labelled documents.

    Attributes:
        names: The mentions, counting a name once in each document.
        other_words: The words outside the mentions, of which `hidden_words` were hidden.
    """

    mentions: int
    names: int
    leaks: list[Leak]
    documents: int
    leaking_documents: list[str]
    other_words: int
    hidden_words: int

    @property
    def leak_rate(self) -> float:
        return len(self.leaks) / self.mentions

    @property
    def leak_interval(self) -> tuple[float, float]:
        """The 95% Clopper-Pearson interval. Its sample size is `names`, as a name's mentions tend to leak together."""
        from scipy.special import betaincinv

        leaked = self.leak_rate * self.names
        low = betaincinv(leaked, self.names - leaked + 1, _TAIL) if self.leaks else 0.0
        high = betaincinv(leaked + 1, self.names - leaked, 1 - _TAIL) if self.leak_rate < 1 else 1.0
        return float(low), float(high)

    @property
    def hidden_rate(self) -> float:
        return self.hidden_words / max(1, self.other_words)

    def reaches(self, recall: float) -> bool:
        return (self.mentions - len(self.leaks)) / self.mentions >= recall

    def supports(self, recall: float) -> bool:
        """Whether the whole interval reaches the recall."""
        return 1 - self.leak_interval[1] >= recall

    def to_json(self) -> dict[str, Any]:
        rates = {"leak_rate": self.leak_rate, "leak_interval": self.leak_interval, "hidden_rate": self.hidden_rate}
        return rates | asdict(self) | {"leaks": [leak._asdict() for leak in self.leaks]}


def measure_leaks(
    documents: Sequence[Document], edits: Iterable[Iterable[Edit]], labels: Collection[str]
) -> LeakReport:
    """Compare each document's edits with its mentions of these labels. Tags count neither as leaks nor as words."""
    leaks: list[Leak] = []
    leaking_documents = []
    mentions = names = other_words = hidden_words = 0
    for document, own in zip(documents, edits, strict=True):
        text = document.text
        spans = [span for span in document.spans if span.label in labels]
        readable = _readable(text)
        hidden = _marked(text, ((edit.start, edit.end) for edit in own))
        gold = _marked(text, ((span.start, span.end) for span in spans))
        leaked = [span for span in spans if _has_letter_left(text, span, readable, hidden)]
        leaks += [Leak(document.location_of(span), span.label, span.start, span.end) for span in leaked]
        leaking_documents += [document.location] if leaked else []
        mentions += len(spans)
        names += len({key_of(text[span.start : span.end]) for span in spans})
        for word in _WORD.finditer(text):
            if readable[word.start()] and gold.find(1, *word.span()) < 0:
                other_words += 1
                hidden_words += hidden.find(1, *word.span()) >= 0
    return LeakReport(mentions, names, leaks, len(documents), leaking_documents, other_words, hidden_words)


def choose_threshold(report_at: Callable[[float], LeakReport], recall: float, default: float) -> float:
    """The highest threshold that is shown to give the recall.

    Data too small to show that may lower the default, but never raise it: the choice is then the highest threshold up
    to the default at which the recall is seen, or else the highest of those with the fewest leaks.
    """
    reports: Mapping[float, LeakReport] = {threshold: report_at(threshold) for threshold in THRESHOLDS}
    cautious = [threshold for threshold in THRESHOLDS if threshold <= default]
    supported = [threshold for threshold in THRESHOLDS if reports[threshold].supports(recall)]
    reached = [threshold for threshold in cautious if reports[threshold].reaches(recall)]
    return (supported or reached or [min(cautious, key=lambda threshold: len(reports[threshold].leaks))])[0]


def names_needed(recall: float) -> int:
    """How many names, none of which leaks, it takes to support a recall."""
    return math.ceil(math.log(_TAIL) / math.log(recall))


def _readable(text: str) -> bytearray:
    passages = [passage for passage in read_passages(text) if passage.text]
    return _marked(text, (each for passage in passages for each in passage.decoded.source_ranges(0, len(passage.text))))


def _marked(text: str, ranges: Iterable[tuple[int, int]]) -> bytearray:
    """For each character of the text, whether it lies in one of the ranges."""
    marks = bytearray(len(text))
    for start, end in ranges:
        marks[start:end] = b"\1" * (end - start)
    return marks


def _has_letter_left(text: str, span: Span, readable: bytearray, hidden: bytearray) -> bool:
    letters = (match.start() for match in _ALPHANUMERIC.finditer(text, span.start, span.end))
    return any(readable[offset] and not hidden[offset] for offset in letters)
