"""Read the documents of a source, whatever its path and format."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from globalpointer_ner.config import Source
from globalpointer_ner.config.source import IN_MEMORY
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.catalog import DATASET_PREFIX, dataset_sources
from globalpointer_ner.io.detection import read_file, read_items
from globalpointer_ner.io.files import display_name
from globalpointer_ner.io.formats.brat import is_brat
from globalpointer_ner.io.formats.doccano_members import merge_members, without_copies
from globalpointer_ner.io.formats.hub import HUB_PREFIX, read_dataset, read_rows
from globalpointer_ner.io.formats.records import without
from globalpointer_ner.io.paths import expand, unzipped
from globalpointer_ner.io.reading import Reading

# The field in which a tagged record says where it came from, when its id does not.
ORIGIN_FIELD = "source_location"


def read_documents(
    source: Source, findings: Findings, labels: bool = True, predictions: bool = False
) -> Iterator[Document]:
    """Stream a source's documents.

    Args:
        labels: If False, every record is kept and its annotations are not read.
        predictions: The entities that are wanted are a model's, even where nobody has accepted them.
    """
    reading = Reading(source.path, source, findings, labels, predictions)
    yield from _with_options(_read(reading), source)
    reading.finish_source()


def read_to_tag(source: Source, findings: Findings, one_of_several: bool = False) -> Iterator[Document]:
    """Stream a source's texts. Where several files are read, each text says which it came from."""
    own_names = (str(Path(source.path).expanduser()), source.path, display_name(Path(source.path)))
    for document in read_documents(source, findings, labels=False):
        from_several = one_of_several or document.file not in own_names
        if from_several and document.id is None and document.extra.get("id") is None:
            document = replace(document, id=document.location, extra=without(document.extra, ["id"]))
        elif from_several and document.id not in (document.location, Path(document.file).stem):
            document = replace(document, extra={ORIGIN_FIELD: document.location} | document.extra)
        yield document


def _with_options(documents: Iterable[Document], source: Source) -> Iterator[Document]:
    if source.sample:
        everything = list(documents)
        # The same slice whatever the run's seed, so that seeds differ in training alone.
        chosen = random.Random(0).sample(range(len(everything)), min(source.sample, len(everything)))
        documents = [everything[index] for index in sorted(chosen)]
    annotated = frozenset(source.labels) if source.labels else None
    for document in documents:
        if source.language and not document.language:
            document = replace(document, language=source.language)
        if annotated:
            document = replace(document, labels=annotated)
        if not source.complete:
            document = replace(document, complete=False)
        yield document


def read_some(source: Source, findings: Findings, predictions: bool = False) -> Iterator[Document]:
    """Like `read_documents`, for a source that must not be empty."""
    empty = True
    for document in read_documents(source, findings, predictions=predictions):
        empty = False
        yield document
    if empty:
        raise DataError("has no documents", source.path, "Check that this is the file you meant.")


def read_together(sources: Sequence[Source], findings: Findings) -> Iterator[Document]:
    """Stream the documents of several sources, with a text that several doccano members' files have given once."""
    documents = (document for source in sources for document in read_some(source, findings))
    return merge_members(documents, findings) if len(sources) > 1 else documents


def source_files(source: Source) -> list[Path]:
    """The user's own files that a source means. A path that names nothing is an error."""
    if source.documents is not None or source.path.startswith((DATASET_PREFIX, HUB_PREFIX, IN_MEMORY)):
        return []
    return expand(_dataset_split(source)[0], Findings())


def read_labelled(sources: Iterable[Source], findings: Findings, predictions: bool = False) -> list[Document]:
    """The labelled documents of some sources."""
    return list(chain.from_iterable(read_labelled_by_source(sources, findings, predictions)))


def read_labelled_by_source(
    sources: Iterable[Source], findings: Findings, predictions: bool = False
) -> list[list[Document]]:
    """Each source's labelled documents. A text that is in the files of several doccano members is in one list."""
    sources = list(sources)
    found = [list(read_some(source, findings, predictions)) for source in sources]
    everything = list(chain.from_iterable(found))
    merged = iter(everything if predictions else without_copies(everything, findings))
    by_source: list[list[Document]] = []
    for source, documents in zip(sources, found, strict=True):
        kept = list(filter(None, islice(merged, len(documents))))
        by_source.append([document for document in kept if document.entities is not None])
        # A later member's file may have nothing of its own left.
        if not by_source[-1] and len(kept) == len(documents):
            hint = (
                'Records need "entities", even if empty; word-per-line files need a column of tags; and Label '
                "Studio's predictions count once someone has accepted them."
            )
            raise DataError("has no labelled documents", source.path, hint)
        for document in kept:
            if document.entities is None:
                findings.warn("unlabelled", document.location, 'left out as unlabelled; "entities": [] means none')
    return by_source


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
    match = re.fullmatch(r"(.+):(\w+)", source.path)
    if (
        match
        and not Path(source.path).exists()
        and (match[1].startswith(HUB_PREFIX) or Path(match[1]).expanduser().is_dir())
    ):
        return match[1], match[2]
    return source.path, None


def _read(reading: Reading) -> Iterator[Document]:
    source = reading.source
    if source.documents is not None:
        yield from read_items(read_rows(source.documents, reading), reading)
        return
    if source.path.startswith(IN_MEMORY):
        raise DataError("was given from Python, and is in no file", source.path, "Give the same documents again.")
    if source.path.startswith(DATASET_PREFIX):
        for part in dataset_sources(source):
            # A short place is easier to read, and keeps this machine's paths out of reports.
            name = f"{source.path.split(':')[1]}/{Path(part.path).name}"
            for document in read_file(Path(part.path), reading.of_file(name, part)):
                yield replace(document, language=part.language)
        return
    name, split = _dataset_split(source)
    if name.startswith(HUB_PREFIX) or split:
        yield from read_items(read_dataset(name, split, reading), reading)
        return
    files = expand(source.path, reading.findings)
    documents = _read_files({path: display_name(path) for path in files}, reading)
    yield from merge_members(documents, reading.findings) if len(files) > 1 else documents


def _read_files(names: dict[Path, str], whole: Reading, archives: bool = True) -> Iterator[Document]:
    texts = {path for path in names if is_brat(path) and path.suffix == ".txt"}
    for path, name in names.items():
        if archives and path.suffix.lower() == ".zip":
            with unzipped(path, whole.findings) as members:
                documents = _read_files(members, whole, archives=False)
                yield from merge_members(documents, whole.findings, archived=True) if len(members) > 1 else documents
        elif path.suffix != ".ann" or path.with_suffix(".txt") not in texts:
            yield from read_file(path, whole.of_file(name))
