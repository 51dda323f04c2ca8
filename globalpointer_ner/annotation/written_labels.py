"""Put a review's rows back into the label names of the user's files, which the config may have renamed or merged."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from globalpointer_ner.annotation.doubts import Doubt
from globalpointer_ner.documents import Document


def with_written_labels(
    doubts: Sequence[Doubt], written: Sequence[Document], mapping: Mapping[str, str | None]
) -> list[Doubt]:
    """The same rows, about the documents as they are written.

    Where several labels were merged, a suggestion gets the one that is commonest in its file.

    Args:
        mapping: From a label as written to its name in training, as `label_mapping` gives it.
    """
    spellings: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
    for document in written:
        for span in document.spans:
            spellings[document.file, mapping.get(span.label, span.label)][span.label] += 1

    def restore(doubt: Doubt) -> Doubt:
        document = written[doubt.number]
        originals = {(span.start, span.end, mapping.get(span.label, span.label)): span for span in document.spans}
        gold = originals[doubt.gold.key] if doubt.gold else None
        suggested = doubt.suggested
        if suggested and gold and doubt.gold and suggested.label == doubt.gold.label:
            suggested = replace(suggested, label=gold.label)
        elif suggested and (counts := spellings[document.file, suggested.label]):
            suggested = replace(suggested, label=counts.most_common(1)[0][0])
        return replace(doubt, document=document, gold=gold, suggested=suggested)

    return [restore(doubt) for doubt in doubts]
