"""The names of the articles in a word-per-line file, which become their sentences' `Document.group`."""

import re
from collections.abc import Mapping

from globalpointer_ner.documents import Document

ARTICLE_FIELD = re.compile(r"doc(ument)?[\W_]*id", re.IGNORECASE)
_BY_MARK = re.compile(r"#\d+$")
_BY_ID = "#id="


def article_name(file: str, marks: int, article_id: str | None) -> str | None:
    """The name of the article after so many `marks` such as -DOCSTART-, or else of the one with this `doc_id`."""
    if marks:
        return f"{file}#{marks}"
    return f"{file}{_BY_ID}{article_id}" if article_id else None


def commented_id(metadata: Mapping[str, str]) -> str | None:
    """The id in a sentence's comment such as `# doc_id = 7`."""
    return next((value for name, value in metadata.items() if ARTICLE_FIELD.fullmatch(name)), None)


def follows_mark(document: Document) -> bool:
    """Whether its article was numbered by a mark, in this file or in one that it was converted from."""
    return bool(_BY_MARK.search(document.group or ""))


def is_named_by_id(document: Document) -> bool:
    return (document.group or "").startswith(f"{document.file}{_BY_ID}")
