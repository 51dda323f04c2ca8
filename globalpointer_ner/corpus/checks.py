"""Find what is wrong with data before it costs a training run."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.encoding.alignment import encode_documents
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings
from globalpointer_ner.storage.model_folder import ModelSettings

RARE_LABEL = 5
MOST_UNKNOWN = 0.05


def audit_splits(splits: Mapping[str, Sequence[Document]], findings: Findings) -> None:
    """Text shared between splits, text labelled two ways, rare labels, and labels that differ only by case."""
    first_seen: dict[str, tuple[str, Document]] = {}
    counts: Counter[str] = Counter()
    places: dict[str, str] = {}
    for split, documents in splits.items():
        for document in documents:
            home, earlier = first_seen.setdefault(document.text, (split, document))
            if earlier is document and home != split:  # One list serving as two splits.
                continue
            if home != split and document.text.strip():
                message = f"this text is also in {home}, at {earlier.location}, which flatters scores"
                findings.warn(f"shared by {home} and {split}", document.location, message)
            labelled = document.entities is not None and earlier.entities is not None
            if labelled and {span.key for span in document.spans} != {span.key for span in earlier.spans}:
                findings.warn(
                    "conflict", document.location, f"the same text is labelled otherwise at {earlier.location}"
                )
            for span in document.spans:
                counts[span.label] += 1
                places.setdefault(span.label, document.location)
    spellings: dict[str, str] = {}
    for label, count in counts.most_common():
        if (usual := spellings.setdefault(label.casefold(), label)) != label:
            message = f"the labels {label} and {usual} differ only by case; `data.rename_labels` can merge them"
            findings.warn(f"case of {label}", places[label], message)
        elif count < RARE_LABEL:
            findings.warn("rare label", places[label], f"the label {label} is rare ({count} in all), too rare to learn")


def audit_vocabulary(documents: Sequence[Document], tokenizer: Tokenizer, findings: Findings) -> dict[str, float]:
    """For each language, the share of tokens that the encoder cannot read, in an even sample of its text."""
    languages: dict[str, list[Document]] = {}
    for document in documents:
        languages.setdefault(document.language or UNKNOWN_LANGUAGE, []).append(document)
    unknown_id, rates = tokenizer.unknown_id(), {}
    for language, own in languages.items():
        texts = [document.text[:5000] for document in own[:: 1 + len(own) // 500]]
        ids = np.concatenate([tokens.ids for tokens in tokenizer.encode(texts)])
        rates[language] = float(np.mean(ids == unknown_id)) if len(ids) and unknown_id is not None else 0.0
        if rates[language] > MOST_UNKNOWN:
            which = "the text" if language == UNKNOWN_LANGUAGE else f"the `{language}` text"
            message = f"the encoder reads {rates[language]:.0%} of {which} as [UNK]; choose one that knows its script"
            findings.warn(f"unknown {language}", own[0].location, message)
    return rates


def audit_reach(
    documents: Sequence[Document], tokenizer: Tokenizer, settings: ModelSettings, findings: Findings
) -> float:
    """The best recall that these tokens and windows allow. Each entity out of reach is a finding."""
    before = len(findings)
    for _ in encode_documents(documents, tokenizer, settings, findings):
        pass
    return 1 - (len(findings) - before) / max(1, sum(len(document.spans) for document in documents))
