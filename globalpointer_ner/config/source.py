"""Where data is, and how to read it. docs/data.md explains the options."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from globalpointer_ner.config.values import Count, Name, Section
from globalpointer_ner.documents import TextUnit

IN_MEMORY = "<memory>"


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("should name a text encoding, such as utf-8, cp1252 or gb18030") from None
    return name


def _rereadable(documents: Any) -> Any:
    if hasattr(documents, "iterrows"):  # Iterating over a data frame gives its column names.
        return documents.to_dict("records")
    if documents is not None and (isinstance(documents, str | bytes | Mapping) or not isinstance(documents, Iterable)):
        raise ValueError("should be a list of documents or records, or a `datasets.Dataset`")
    return list(documents) if isinstance(documents, Iterator) else documents


class SpanFields(Section):
    """The names of a span's fields, where they are not the usual ones. Each may be a dotted path."""

    start: Name | None = None
    end: Name | None = None
    length: Name | None = None
    label: Name | None = None
    text: Name | None = None


class Source(Section):
    """A file, folder, glob, `dataset:NAME:SPLIT` or `hf:OWNER/NAME:SPLIT`, and how to read it.

    From Python, `documents` may hold the data itself: `Document`s, records or a `datasets.Dataset`. `path` then only
    names it in messages.
    """

    path: Name
    documents: Annotated[Any, AfterValidator(_rereadable)] = Field(default=None, exclude=True, repr=False)
    format: str | None = None
    language: Name | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    unit: TextUnit = "line"
    offsets: Literal["exclusive", "inclusive", "utf16", "lf", "words"] | None = None
    text_field: str | None = None
    tags_field: str | None = None
    span_fields: SpanFields | None = None
    records_field: str | None = None
    tag_names: list[str] | None = None
    rename_tags: dict[str, str] = {}
    bare_tags: bool | None = None
    header: bool | None = None
    word_column: Count | None = None
    tag_columns: list[Count] | None = None
    position_digits: bool = False
    tags: str | None = None
    sample: Count | None = None
    labels: Annotated[list[Name], Field(min_length=1)] | None = None
    complete: bool = True
    weak: bool = False
    keep_empty: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        value = {"path": value} if isinstance(value, str | os.PathLike) else value
        if not isinstance(value, dict):
            return value
        named = {} if value.get("documents") is None else {"path": IN_MEMORY}
        return named | {key: os.fspath(each) if isinstance(each, os.PathLike) else each for key, each in value.items()}

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        """Copies share the documents, which may be many."""
        memo = {} if memo is None else memo
        memo[id(self.documents)] = self.documents
        return super().__deepcopy__(memo)
