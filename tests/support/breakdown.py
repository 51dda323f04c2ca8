"""The report's tables, counted in Python, as an oracle for its script."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from globalpointer_ner.documents import Document, Span, inner_spans
from globalpointer_ner.evaluation.breakdown import LENGTH_NAMES, length_name, mention_key
from globalpointer_ner.evaluation.mistakes import Outcome
from globalpointer_ner.evaluation.scores import Counts, Predictions


def slices(
    documents: Sequence[Document], predictions: Predictions, seen: Collection[str] | None
) -> dict[str, dict[str, Counts]]:
    """By length, by nesting and, given the training data's `mentions`, by whether they hold the entity's text."""

    def tally(names: Sequence[str], name_of: Callable[[str, Span, set[Span]], str]) -> dict[str, Counts]:
        counts: Counter[tuple[str, str]] = Counter()
        for document, predicted in zip(documents, predictions, strict=True):
            inner = inner_spans(document.spans)
            gold = {span.key: name_of(document.text, span, inner) for span in document.spans}
            counts.update((name, "gold") for name in gold.values())
            inner = inner_spans(predicted)
            for span in predicted:
                # A correct prediction falls where its gold span does, so that no slice scores over 1.
                name = gold.get(span.key) or name_of(document.text, span, inner)
                counts[name, "predicted"] += 1
                counts[name, "correct"] += span.key in gold
        rows = {name: Counts(*(counts[name, side] for side in ("gold", "predicted", "correct"))) for name in names}
        return {name: row for name, row in rows.items() if row != Counts()}

    tables = {
        "Length in words": tally(LENGTH_NAMES, lambda text, span, _: length_name(text, span)),
        "Nesting": tally(["outer", "inner"], lambda _, span, inner: "inner" if span in inner else "outer"),
    }
    if seen is not None:
        names = ["seen", "unseen"]
        tables["In training"] = tally(names, lambda text, span, _: names[mention_key(text, span) not in seen])
    return tables


def confusion(outcomes: Iterable[Outcome]) -> Counter[tuple[str | None, str | None]]:
    """Counts of (gold label, predicted label); None stands for no entity. A wrong boundary is a miss and an extra."""
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for kind, gold, predicted in outcomes:
        wanted, found = gold.label if gold else None, predicted.label if predicted else None
        counts.update([(wanted, None), (None, found)] if kind == "wrong boundary" else [(wanted, found)])
    return counts
