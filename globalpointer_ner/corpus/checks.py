"""Find what is wrong with data before it costs a training run."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from globalpointer_ner.corpus.duplicates import text_key
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings

RARE_LABEL = 5
MOST_UNKNOWN = 0.05


def audit_splits(splits: Mapping[str, Sequence[Document]], findings: Findings) -> None:
    """Report text shared between splits, text labelled two ways, rare labels, and labels that differ only by case."""
    distinct: dict[int, tuple[str, Document]] = {}  # One list may serve as two splits.
    for split, documents in splits.items():
        for document in documents:
            distinct.setdefault(id(document), (split, document))
    _audit_repeats(list(distinct.values()), findings)
    _audit_labels([document for _, document in distinct.values()], findings)


def _audit_repeats(documents: Sequence[tuple[str, Document]], findings: Findings) -> None:
    first_seen: dict[int, tuple[str, Document]] = {}
    # Offsets compare only between texts that are equal to the character.
    first_labelled: dict[str, Document] = {}
    for split, document in documents:
        first_split, first = first_seen.setdefault(text_key(document.text), (split, document))
        if first_split != split and document.text.strip():
            message = f"this text is also in {first_split}, at {first.location}"
            findings.warn(f"shared by {first_split} and {split}", document.location, message)
        if document.entities is not None:
            earlier = first_labelled.setdefault(document.text, document)
            differing = {span.key for span in document.spans} ^ {span.key for span in earlier.spans}
            if any(document.covers(label) and earlier.covers(label) for _, _, label in differing):
                message = f"the same text is labelled otherwise at {earlier.location}"
                findings.warn("conflict", document.location, message)


def _audit_labels(documents: Sequence[Document], findings: Findings) -> None:
    counts = Counter(span.label for document in documents for span in document.spans)
    places = {span.label: document.location for document in reversed(documents) for span in document.spans}
    spellings: dict[str, str] = {}
    for label, count in counts.most_common():
        if (usual := spellings.setdefault(label.casefold(), label)) != label:
            message = f"the labels {label} and {usual} differ only by case; `data.rename_labels` can merge them"
            findings.warn(f"case of {label}", places[label], message)
        elif count < RARE_LABEL:
            findings.warn("rare label", places[label], f"the label {label} is rare ({count} in all), too rare to learn")


def audit_vocabulary(documents: Sequence[Document], tokenizer: Tokenizer, findings: Findings) -> dict[str, float]:
    """For each language, the fraction of tokens that the encoder cannot read, in an even sample of its text."""
    languages: dict[str, list[Document]] = {}
    for document in documents:
        languages.setdefault(document.language or UNKNOWN_LANGUAGE, []).append(document)
    unknown_id = tokenizer.unknown_id()
    rates = {}
    for language, own in languages.items():
        texts = [document.text[:5000] for document in own[:: 1 + len(own) // 500]]
        ids = np.concatenate([tokens.ids for tokens in tokenizer.encode(texts)])
        rates[language] = float(np.mean(ids == unknown_id)) if len(ids) and unknown_id is not None else 0.0
        if rates[language] > MOST_UNKNOWN:
            which = "the text" if language == UNKNOWN_LANGUAGE else f"the `{language}` text"
            message = f"the encoder reads {rates[language]:.0%} of {which} as [UNK]; choose one that knows its script"
            findings.warn(f"unknown {language}", own[0].location, message)
    return rates
