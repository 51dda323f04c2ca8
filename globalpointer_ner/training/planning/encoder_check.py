"""How an encoder would read some data, for `gpner check --encoder`."""

from collections.abc import Sequence
from typing import Any

from globalpointer_ner.config.schema import Model
from globalpointer_ner.corpus.checks import audit_reach, audit_vocabulary
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.pretrained import load_pretrained
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.planning.model_settings import fit_settings


def audit_encoder(
    documents: Sequence[Document], name: str, max_length: int | None, findings: Findings
) -> dict[str, Any]:
    """How an encoder would read the documents, with the settings that training on them would choose."""
    pretrained = load_pretrained(name)
    wanted = Model(max_length=max_length or "auto")
    # Unlabelled text has no labels to fit, and settings need one.
    fitted = (
        documents if any(document.spans for document in documents) else [*documents, Document("a", (Span(0, 1, "A"),))]
    )
    settings = fit_settings(fitted, pretrained.backend, wanted, pretrained.position_limit, findings)
    tokenizer = Tokenizer(pretrained.backend, settings.splitting, settings.whole_words)
    return {
        "name": name,
        "max_length": settings.max_length,
        "max_span": settings.max_span,
        "unknown_rate": audit_vocabulary(documents, tokenizer, findings),
        "best_recall": audit_reach(documents, tokenizer, settings, findings),
    }
