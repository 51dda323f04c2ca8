"""The names of the articles in a word-per-line file, which become their sentences' `Document.group`."""

import re

_BY_MARK = re.compile(r"#\d+$")
_BY_ID = "#id="


def article_name(file: str, marks: int, article_id: str | None = None) -> str | None:
    """The name of the article after so many `marks` such as -DOCSTART-, or else of the one with this `doc_id`."""
    if marks:
        return f"{file}#{marks}"
    return f"{file}{_BY_ID}{article_id}" if article_id else None


def follows_mark(group: str | None) -> bool:
    return bool(group and _BY_MARK.search(group))


def is_named_by_id(group: str | None) -> bool:
    return bool(group and _BY_ID in group)
