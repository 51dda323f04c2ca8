"""What each source's annotators looked for, and signs that they looked for less than a config says."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings, suggest

# A source that would hold this many of a label, at another's rate, is unlikely to have none by chance.
EXPECTED = 8


def within_coverage(documents: Iterable[Document], findings: Findings) -> list[Document]:
    """Without the entities whose label their source says that it does not cover."""
    kept = []
    for document in documents:
        if outside := [span for span in document.spans if not document.covers(span.label)]:
            message = f"{outside[0].label} is not among this source's `labels`, so it is neither taught nor scored here"
            findings.warn(f"uncovered {outside[0].label}", document.location_of(outside[0]), message)
            document = replace(document, entities=tuple(span for span in document.spans if span not in outside))
        kept.append(document)
    return kept


def audit_coverage(sources: Mapping[str, Sequence[Document]], findings: Findings) -> None:
    """Warn of each source that lacks a label that is common in another, and of named labels that no source has."""
    counts = {name: Counter(span.label for each in own for span in each.spans) for name, own in sources.items()}
    present = sorted({label for own in counts.values() for label in own})
    for name, own in sources.items():
        for label in sorted({label for each in own for label in each.labels or ()} - set(present)):
            findings.warn(
                f"no {label}", name, f"`labels` names {label}, which no source has. {suggest(label, present)}"
            )
        others = [other for other in sources if other != name]
        lacking = {
            label: other
            for label in present
            for other in others
            if not counts[name][label] and _expected(label, own, counts[other][label], sources[other]) >= EXPECTED
        }
        if lacking:
            message = (
                f"has no {', '.join(lacking)}, though {next(iter(lacking.values()))} has many, so it teaches that "
                f"there are none. If nobody looked for them, give it `labels: [{', '.join(sorted(counts[name]))}]`"
            )
            findings.warn(f"lacks labels: {name}", name, message)


def _expected(label: str, here: Sequence[Document], count: int, there: Sequence[Document]) -> float:
    """No more than were seen there, as a rate from one or two says little."""

    def characters(documents: Sequence[Document]) -> int:
        return sum(len(each.text) for each in documents if each.entities is not None and each.covers(label))

    declared = all(each.labels is not None for each in here)
    return 0 if declared or not count else min(count, count * characters(here) / max(1, characters(there)))
