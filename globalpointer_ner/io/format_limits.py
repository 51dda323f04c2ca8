"""What a document may have that some formats cannot hold."""

import re
from collections.abc import Callable
from typing import Any

from globalpointer_ner.documents import Document, Entity

SURROGATE = re.compile(r"[\ud800-\udfff]")
NOT_IN_TAGS = re.compile(r"[\t\r\n|]")

HAS: dict[str, Callable[[Document], Any]] = {
    "scores": lambda document: any(isinstance(span, Entity) for span in document.spans),
    "ids": lambda document: document.id is not None,
    "languages": lambda document: document.language,
    "a record's other fields": lambda document: document.extra or not document.complete,
    "a `label` field of the record's own": lambda document: "label" in document.extra and document.entities is not None,
    "unlabelled text, which will read as having no entities": lambda document: document.entities is None,
    "half of a surrogate pair, which becomes U+FFFD": lambda document: SURROGATE.search(document.text),
    "spaces in a label, which become _": lambda document: any(len(s.label.split()) > 1 for s in document.spans),
    "a tab, line break or | in a label, which becomes _": lambda d: any(NOT_IN_TAGS.search(s.label) for s in d.spans),
}
SCORES, IDS, LANGUAGES, EXTRA, OWN_LABEL, UNLABELLED, HALF_PAIRS, SPACES, TABS = HAS
