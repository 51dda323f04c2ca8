"""Make one corpus of a doccano export, which has a file for each member with every text in it, opened or not."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.formats.doccano import is_export
from globalpointer_ner.io.reading import Reading

# A run of texts without entities was not opened if it is this long, and this unlikely by chance.
_MIN_UNOPENED = 8
_MAX_CHANCE_AT_END = 1e-3
_MAX_CHANCE_WITHIN = 1e-6  # Lower, as a file has many places where one could start.


def unlabel_unopened(documents: Iterable[Document], reading: Reading) -> Iterator[Document]:
    """A file's documents, with the texts of a doccano export that nobody opened as unlabelled."""
    may_unlabel = reading.labels and not (reading.source.keep_empty or reading.predictions)
    export: list[Document] = []
    for document in documents:
        if export or (may_unlabel and reading.format == "doccano" and type(document.id) is int):
            export.append(document)
        else:
            yield document
    for run in _unopened_runs([document.entities == () for document in export]):
        message = (
            f"{len(run):,} texts in a row have no entities, as doccano exports those that nobody opened, so they are "
            "read as unlabelled. If they were checked, set the option `keep_empty: true`"
        )
        reading.findings.warn("unopened", export[run[0]].location, message)
        for index in run:
            export[index] = replace(export[index], entities=None)
    yield from export


def _unopened_runs(is_empty: list[bool]) -> list[list[int]]:
    """The indices of each run of empty texts that is too long for the rate at which the other texts are empty.

    Members work through their texts in order, so those that they did not reach lie together.
    """
    runs = [list(run) for empty, run in groupby(range(len(is_empty)), is_empty.__getitem__) if empty]
    last = len(is_empty) - 1
    texts = len(is_empty)
    empty_texts = sum(is_empty)
    unopened = []
    # The likeliest come first, so that they no longer count in the rate by which the others are judged.
    for run in sorted(runs, key=lambda run: (run[-1] == last, len(run)), reverse=True):
        rate = (empty_texts - len(run) + 1) / (texts - len(run) + 2)
        max_chance = _MAX_CHANCE_AT_END if run[-1] == last else _MAX_CHANCE_WITHIN
        if len(run) >= _MIN_UNOPENED and rate ** len(run) < max_chance:
            unopened.append(run)
            texts -= len(run)
            empty_texts -= len(run)
    return sorted(unopened)


def merge_members(documents: Iterable[Document], findings: Findings, archived: bool = False) -> Iterator[Document]:
    """One document for each text. Every member's file has every text, with no labels where they did no work.

    Args:
        archived: The files came in one archive, which is sign enough that they are one export.
    """
    held: list[Document] = []
    for document in documents:
        if held or (document.id is not None and (archived or is_export(document.extra))):
            held.append(document)
        else:
            yield document
    yield from filter(None, without_copies(held, findings, archived))


def without_copies(documents: list[Document], findings: Findings, archived: bool = False) -> list[Document | None]:
    """The documents, with None for each later copy of a text. The first is replaced by the one with most entities."""
    merged: list[Document | None] = []
    firsts: dict[Any, int] = {}
    for document in documents:
        certain = archived or is_export(document.extra)
        key = (document.id, document.text, document.labels, document.complete)
        may_be_exported = type(document.id) is int or (certain and document.id is not None)
        index = firsts.setdefault(key, len(merged)) if may_be_exported else len(merged)
        earlier = merged[index] if index < len(merged) else None
        # Older exports have no field of their own, so a copy there is dropped only if one of the two is empty.
        if earlier is None or earlier.file == document.file or (not certain and earlier.spans and document.spans):
            merged.append(document)
            continue
        findings.notice("members", document.location, f"is the same text as {earlier.location}, and is read once")
        if earlier.spans and document.spans and earlier.spans != document.spans:
            message = f"is labelled otherwise in {earlier.location}; the one with more entities is used"
            findings.warn("members differ", document.location, message)
        merged[index] = max(earlier, document, key=_entity_count)
        merged.append(None)
    return merged


def _entity_count(document: Document) -> int:
    return -1 if document.entities is None else len(document.entities)
