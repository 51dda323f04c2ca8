"""The review page: one offline HTML page of the rows that `gpner review` lists, each in its text."""

from collections.abc import Sequence
from typing import Protocol

from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document, Span
from globalpointer_ner.web.pages import render


class ReviewRow(Protocol):
    """A likely mistake in the labels. It has no `gold` if a span should be added, and no `suggested` if removed."""

    @property
    def document(self) -> Document: ...
    @property
    def gold(self) -> Span | None: ...
    @property
    def suggested(self) -> Span | None: ...
    @property
    def location(self) -> str: ...
    @property
    def score(self) -> float: ...


def render_review(rows: Sequence[ReviewRow]) -> str:
    """The page's HTML, with the rows in the order given. `templates/review/rows.js` reads its data."""
    # A long document may have many rows, and is written once.
    documents = {id(row.document): row.document for row in rows}
    indices = {key: index for index, key in enumerate(documents)}
    data = {
        "documents": [
            {
                "text": document.text,
                "language": document.language or UNKNOWN_LANGUAGE,
                "spans": [span.key for span in document.spans],
            }
            for document in documents.values()
        ],
        "rows": [
            {
                "document": indices[id(row.document)],
                "gold": row.gold and row.gold.key,
                "suggested": row.suggested and row.suggested.key,
                "location": row.location,
                "score": row.score,
            }
            for row in rows
        ],
    }
    return render("review.html", data=data)
