"""From sources to documents: any path, any format, one form."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from globalpointer_ner.config import Source
from globalpointer_ner.config.source import IN_MEMORY
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.catalog import DATASET_PREFIX, dataset_sources
from globalpointer_ner.io.detection import read_file, read_items
from globalpointer_ner.io.files import display_name, expand, unzipped
from globalpointer_ner.io.formats.brat import is_brat
from globalpointer_ner.io.formats.doccano import merge_members
from globalpointer_ner.io.formats.hub import HUB_PREFIX, read_dataset, read_rows
from globalpointer_ner.io.reading import Reading


def read_documents(source: Source, findings: Findings, labels: bool = True) -> Iterator[Document]:
    """Stream a source's documents. With `labels` off, every record is kept and its annotations are not checked."""
    return _as_described(_read(source, findings, labels), source)


def _as_described(documents: Iterable[Document], source: Source) -> Iterator[Document]:
    if source.sample:
        everything = list(documents)
        # The same slice whatever the run's seed, so that seeds differ in training alone.
        chosen = random.Random(0).sample(range(len(everything)), min(source.sample, len(everything)))
        documents = [everything[index] for index in sorted(chosen)]
    annotated = frozenset(source.labels) if source.labels else None
    for document in documents:
        if source.language and not document.language:
            document = replace(document, language=source.language)
        if annotated or not source.complete:
            document = replace(document, labels=annotated, complete=source.complete)
        yield document


def read_some(source: Source, findings: Findings) -> Iterator[Document]:
    """Like `read_documents`, for a source that must not be empty."""
    empty = True
    for document in read_documents(source, findings):
        empty = False
        yield document
    if empty:
        raise DataError("has no documents", source.path, "Check that this is the file you meant.")


def source_files(source: Source) -> list[Path]:
    """The user's own files that a source means. A path that names nothing is an error."""
    if source.documents is not None or source.path.startswith((DATASET_PREFIX, HUB_PREFIX, IN_MEMORY)):
        return []
    return expand(_dataset_split(source)[0], Findings())


def read_labelled(sources: Iterable[Source], findings: Findings) -> list[Document]:
    """The labelled documents. Every source must have some."""
    documents, count = [], 0
    for source in sources:
        found = list(read_some(source, findings))
        labelled = [document for document in found if document.entities is not None]
        if not labelled:
            hint = 'Records need "entities", even if empty; word-per-line files need a column of tags.'
            raise DataError("has no labelled documents", source.path, hint)
        for document in found:
            if document.entities is None:
                findings.warn("unlabelled", document.location, 'left out as unlabelled; "entities": [] means none')
        documents += labelled
        count += 1
    return list(merge_members(documents, findings)) if count > 1 else documents


def read_unlabelled(
    sources: Iterable[Source], language: str, findings: Findings, labels: bool = False
) -> list[Document]:
    """Text in one language, blank units included. Every source must have some."""
    documents = []
    for source in sources:
        found = [replace(document, language=language) for document in read_documents(source, findings, labels)]
        if not labels:
            found = [replace(document, entities=None) for document in found]
        if not any(document.text.strip() for document in found):
            raise DataError(
                f"has no text for `{language}`", source.path, "Give it text, one unit a line, or remove it."
            )
        documents += found
    return documents


def read_translations(
    sides: dict[str, list[Source]], findings: Findings, labels: bool = False
) -> dict[str, list[Document]]:
    """For each language the same number of units, in the same order."""
    documents = {language: read_unlabelled(sources, language, findings, labels) for language, sources in sides.items()}
    if len(set(map(len, documents.values()))) > 1:
        sizes = [f"{len(documents[language]):,} in {sources[0].path}" for language, sources in sides.items()]
        hint = "Unit N of each file must translate unit N of the others."
        raise DataError(f"translations have unequal numbers of units: {'; '.join(sizes)}", hint=hint)
    return documents


def _dataset_split(source: Source) -> tuple[str, str | None]:
    """`hf:NAME:SPLIT` and `FOLDER:SPLIT` in their two parts."""
    match = re.fullmatch(r"(.{3,}):(\w+)", source.path)
    if (
        match
        and not Path(source.path).exists()
        and (match[1].startswith(HUB_PREFIX) or Path(match[1]).expanduser().is_dir())
    ):
        return match[1], match[2]
    return source.path, None


def _read(source: Source, findings: Findings, labels: bool) -> Iterator[Document]:
    reading = Reading(source.path, source, findings, labels)
    if source.documents is not None:
        yield from read_items(read_rows(source.documents, reading), reading)
        return
    if source.path.startswith(IN_MEMORY):
        raise DataError("was given from Python, and is in no file", source.path, "Give the same documents again.")
    if source.path.startswith(DATASET_PREFIX):
        for part in dataset_sources(source):
            # A short place is easier to read, and keeps this machine's paths out of reports.
            name = f"{source.path.split(':')[1]}/{Path(part.path).name}"
            for document in read_file(Path(part.path), Reading(name, part, findings, labels, reading.announced)):
                yield replace(document, language=part.language)
        return
    name, split = _dataset_split(source)
    if name.startswith(HUB_PREFIX) or split:
        yield from read_items(read_dataset(name, split, reading), reading)
        return
    files = expand(source.path, findings)
    documents = _read_files({path: display_name(path) for path in files}, reading)
    yield from merge_members(documents, findings) if len(files) > 1 else documents


def _read_files(names: dict[Path, str], whole: Reading, archives: bool = True) -> Iterator[Document]:
    texts = {path for path in names if is_brat(path) and path.suffix == ".txt"}
    for path, name in names.items():
        if archives and path.suffix.lower() == ".zip":
            with unzipped(path, whole.findings) as members:
                documents = _read_files(members, whole, archives=False)
                yield from merge_members(documents, whole.findings, archived=True) if len(members) > 1 else documents
        elif path.suffix != ".ann" or path.with_suffix(".txt") not in texts:
            yield from read_file(path, Reading(name, whole.source, whole.findings, whole.labels, whole.announced))
