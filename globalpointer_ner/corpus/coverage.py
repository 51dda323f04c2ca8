"""Which labels were annotated in each source: as its `labels` option says, or as the other sources suggest."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from globalpointer_ner.corpus.groups import MANY_FILES, members
from globalpointer_ner.documents import Document, labels_of
from globalpointer_ner.errors import Findings, suggest

# A label is common once other batches have this many examples.
_COMMON = 10
# A shortfall is beyond chance if its probability is below e to the minus this, about 1 in 8,000.
_SURPRISE = 9
# A rate differs sharply if it is below this fraction of the usual one.
_SHARP = 0.4
# A batch with less than this fraction of another's text may be examples that were added for one label.
_ADDED = 0.1

Sources = Mapping[str, Sequence[Document]]


@dataclass(frozen=True)
class _Batch:
    """The labelled documents of a source, or of one of its files."""

    name: str
    documents: Sequence[Document]
    counts: Counter[str]
    characters: int

    @classmethod
    def of(cls, name: str, documents: Iterable[Document]) -> "_Batch":
        labelled = [document for document in documents if document.entities is not None]
        counts = Counter(span.label for document in labelled for span in document.spans)
        return cls(name, labelled, counts, sum(len(document.text) for document in labelled))

    def rate(self, label: str) -> float:
        return self.counts[label] / self.characters


@dataclass(frozen=True)
class _Shortfall:
    """`batch` has far fewer of `label` than the number `expected` at the rate of `usual`."""

    batch: _Batch
    label: str
    expected: float
    usual: _Batch


def within_coverage(document: Document) -> Document:
    """The document without the entities whose label its source's `labels` leaves out."""
    kept = tuple(span for span in document.spans if document.covers(span.label))
    return document if len(kept) == len(document.spans) else replace(document, entities=kept)


def annotated_only_for(labels: frozenset[str], documents: Iterable[Document]) -> list[Document]:
    """The documents, with these `labels` on each whose source declares none."""
    return [replace(document, labels=labels) if document.labels is None else document for document in documents]


def infer_coverage(sources: Sources, findings: Findings) -> list[Document]:
    """All the documents. Where a source or file lacks a common label beyond chance, it is marked as not annotated."""
    present = labels_of(document for own in sources.values() for document in own)
    absent: dict[int, set[str]] = {}
    for shortfall in _report_absent(list(_shortfalls(sources)), findings):
        for document in shortfall.batch.documents:
            absent.setdefault(id(document), set()).add(shortfall.label)
    return [
        replace(document, labels=present - absent[id(document)]) if id(document) in absent else document
        for own in sources.values()
        for document in own
    ]


def audit_coverage(sources: Sources, findings: Findings) -> None:
    """Report labels that a source or file lacks, or has far fewer of than the others, and mistyped `labels`."""
    audit_declared_labels(sources, findings)
    shortfalls = list(_shortfalls(sources))
    _report_absent(shortfalls, findings)
    for each in shortfalls:
        if count := each.batch.counts[each.label]:
            message = (
                f"has {count:,} {each.label}, where the rate of {each.usual.name} would give {each.expected:,.0f}. "
                "If many were never marked, mark them, or give it `complete: false`"
            )
            findings.warn("label rate", each.batch.name, message)


def audit_declared_labels(sources: Sources, findings: Findings) -> None:
    """Report each label that a source's `labels` names and no source has."""
    present = labels_of(document for own in sources.values() for document in own)
    for name, own in sources.items():
        for label in sorted({label for document in own for label in document.labels or ()} - present):
            message = f"`labels` names {label}, which no source has. {suggest(label, sorted(present))}"
            findings.warn(f"no {label}", name, message)


def _report_absent(shortfalls: Sequence[_Shortfall], findings: Findings) -> list[_Shortfall]:
    """Say which labels count as not annotated where, and return those shortfalls."""
    absent = [each for each in shortfalls if not each.batch.counts[each.label]]
    for name, positions in members([each.batch.name for each in absent]).items():
        labels = ", ".join(absent[position].label for position in positions)
        message = (
            f"has no {labels}, though {absent[positions[0]].usual.name} has many, so training treats {labels} as not "
            "annotated here. If it truly has none, list every label in its `labels` option"
        )
        findings.notice(f"not annotated: {labels}", name, message)
    return absent


def _shortfalls(sources: Sources) -> Iterator[_Shortfall]:
    """Those of each source against the other sources, and of each file against the other files of its source."""
    yield from _compare([_Batch.of(name, own) for name, own in sources.items()])
    for own in sources.values():
        files = members([document.file for document in own])
        yield from _compare([_Batch.of(file, (own[position] for position in files[file])) for file in files])


def _compare(batches: Sequence[_Batch]) -> Iterator[_Shortfall]:
    """A batch with no entities at all is a set of negative examples, and one that declares its labels is believed."""
    batches = [batch for batch in batches if batch.counts]
    judged = [batch for batch in batches if all(each.labels is None and each.complete for each in batch.documents)]
    for label in sorted({label for batch in batches for label in batch.counts}):
        usual = _usual(label, batches)
        if usual is None:
            continue
        total = sum(batch.counts[label] for batch in batches)
        for batch in judged:
            count = batch.counts[label]
            expected = usual.rate(label) * batch.characters
            too_few = count < _SHARP * expected and _beyond_chance(count, expected, total - count)
            if too_few and not _are_added_examples(label, usual, batch):
                yield _Shortfall(batch, label, expected, usual)


def _are_added_examples(label: str, small: _Batch, large: _Batch) -> bool:
    """Whether `small` is a few texts that were chosen for a label none of whose mentions occurs in `large`.

    Their rate says nothing of `large`, and without its negative examples the model would find the label everywhere.
    """
    if small.characters > _ADDED * large.characters:
        return False
    text = "\n".join(document.text for document in large.documents)
    mentions = {
        each.text[span.start : span.end] for each in small.documents for span in each.spans if span.label == label
    }
    return not any(mention in text for mention in mentions)


def _usual(label: str, batches: Sequence[_Batch]) -> _Batch | None:
    """The batch with the median rate, of those that have the label.

    None if there are many batches and they disagree, as articles do: a label's rate then follows the subject.
    """
    ranked = sorted(batches, key=lambda batch: batch.rate(label))
    if len(ranked) >= MANY_FILES:
        lower_quartile = ranked[len(ranked) // 4].rate(label)
        upper_quartile = ranked[-1 - len(ranked) // 4].rate(label)
        if not lower_quartile or upper_quartile > 1.5 * lower_quartile:
            return None
    having = [batch for batch in ranked if batch.counts[label]]
    return having[len(having) // 2]


def _beyond_chance(count: int, expected: float, elsewhere: int) -> bool:
    """Whether `count` is too few for `expected`, which was estimated from `elsewhere` examples.

    At equal rates, each example falls here with a known probability. This is Chernoff's bound on that binomial's tail.
    """
    if elsewhere < _COMMON:
        return False
    total = count + elsewhere
    here = expected / (expected + elsewhere)
    sides = ((count, here), (elsewhere, 1 - here))
    return sum(seen * math.log(seen / (total * chance)) for seen, chance in sides if seen) >= _SURPRISE
