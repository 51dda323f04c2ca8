"""What training would make of some data, for `gpner check`."""

from collections.abc import Sequence
from dataclasses import dataclass

from globalpointer_ner.config.schema import Model
from globalpointer_ner.corpus.checks import audit_vocabulary
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.alignment import report_clipped
from globalpointer_ner.encoding.pretrained import load_pretrained
from globalpointer_ner.encoding.splitting import snap_to_words
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings
from globalpointer_ner.inference.reach import audit_reach
from globalpointer_ner.training.planning.conventions import Conventions, distinct, in_word_spans
from globalpointer_ner.training.planning.model_settings import fit_settings


@dataclass(frozen=True)
class LabelFit:
    """A label's limits, and the best recall that they and decoding allow."""

    best_recall: float
    max_span: int | None
    whole_words: bool
    crosses_blocks: bool


@dataclass(frozen=True)
class EncoderFit:
    """How an encoder would read some data. `unknown_rate` is the fraction of unknown tokens, by language."""

    name: str
    max_length: int
    max_span: int | None
    decoding: str
    unknown_rate: dict[str, float]
    best_recall: float
    labels: dict[str, LabelFit]


def audit_clipped(documents: Sequence[Document], findings: Findings) -> None:
    """Report the entities that start or end inside a word, where the others with their label do not."""
    documents = distinct(documents)
    found = list(in_word_spans(documents))
    meant = Conventions.of(documents).usual(span.label for _, span in found)
    for document, span in found:
        if span.label not in meant:
            report_clipped(document, span, snap_to_words(document.text, span), findings)


def audit_encoder(documents: Sequence[Document], name: str, max_length: int | None, findings: Findings) -> EncoderFit:
    """How an encoder would read the documents, with the settings that training on them would choose."""
    pretrained = load_pretrained(name)
    wanted = Model(max_length=max_length or "auto")
    # Unlabelled text has no labels to fit, and settings need one.
    fitted = (
        documents if any(document.spans for document in documents) else [*documents, Document("a", (Span(0, 1, "A"),))]
    )
    settings = fit_settings(fitted, pretrained.backend, wanted, pretrained.position_limit, findings)
    tokenizer = Tokenizer(pretrained.backend, settings.splitting, settings.whole_words)
    unknown_rate = audit_vocabulary(documents, tokenizer, findings)
    reach = audit_reach(documents, tokenizer, settings, findings)
    labels = {}
    for label, _ in reach.gold.most_common():
        limits = settings.limits_of(label)
        labels[label] = LabelFit(reach.best_recall(label), limits.max_span, limits.whole_words, not limits.blocks)
    return EncoderFit(
        name, settings.max_length, settings.max_span, settings.decoding, unknown_rate, reach.best_recall(), labels
    )
