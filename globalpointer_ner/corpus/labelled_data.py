"""A config's train, dev and test sources, read and relabelled. `splits.py` divides them for a run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from globalpointer_ner.config import Source
from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.coverage import (
    annotated_only_for,
    audit_declared_labels,
    infer_coverage,
    within_coverage,
)
from globalpointer_ner.corpus.labels import label_mapping, relabel
from globalpointer_ner.documents import Document, labels_of
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.catalog import DATASET_PREFIX, find_dataset
from globalpointer_ner.io.formats.hub import HUB_PREFIX, split_names
from globalpointer_ner.io.sources import read_labelled_by_source


@dataclass(frozen=True)
class LabelledData:
    """A config's labelled documents, with its renaming and filtering applied and nothing held out.

    Attributes:
        train_as_read: `train`, with the labels that its files have.
        mapping: The labels that the config changes, each with its new name, or None if it is left out.
        weak: The documents of each source with `weak: true`, none of which is in `train`.
    """

    train: list[Document]
    dev: list[Document]
    test: list[Document]
    train_as_read: list[Document]
    mapping: dict[str, str | None]
    weak: dict[str, list[Document]]


def read_labelled_data(data: Data, findings: Findings) -> LabelledData:
    """Read train, dev and test as the config gives them."""
    sources = {"train": data.train, "dev": data.dev, "test": data.test}
    for split, source in _dataset_splits(data.dataset).items() if data.dataset else ():
        sources[split] = sources[split] or [source]
    if not sources["train"]:
        raise DataError("has no train split", data.dataset, "Name one yourself in `data.train`.")
    sources["weak"] = [source for source in sources["train"] if source.weak]
    sources["train"] = [source for source in sources["train"] if not source.weak]
    read = {split: _read_each(own, findings) for split, own in sources.items()}
    everything = (document for split in read.values() for own in split.values() for document in own)
    mapping = label_mapping(data, labels_of(everything))

    def mapped(documents: Iterable[Document]) -> list[Document]:
        return [relabel(document, mapping, data.language) for document in documents]

    by_source = {name: mapped(own) for name, own in read["train"].items()}
    audit_declared_labels(by_source, findings)
    covered = chain(*by_source.values()) if data.split_version == 1 else infer_coverage(by_source, findings)
    train = list(map(within_coverage, covered))
    weak = {name: list(map(within_coverage, mapped(own))) for name, own in read["weak"].items()}
    for name, documents in (({sources["train"][0].path: train} if train else {}) | weak).items():
        if not any(document.spans for document in documents):
            raise DataError("the training data has no entities", name, "`gpner check` shows how the file is read.")
    dev, test = (list(map(within_coverage, mapped(chain(*read[split].values())))) for split in ("dev", "test"))
    if train and (only_weak := labels_of(chain(*weak.values())) - labels_of([*train, *dev, *test])):
        message = f"only weak sources have {', '.join(sorted(only_weak))}, so gold counts as not annotated for that"
        findings.notice("only weak", "data.train", message)
        annotated = labels_of([*train, *dev, *test])
        train, dev, test = (annotated_only_for(annotated, own) for own in (train, dev, test))
    as_read = list(_with_inferred_labels(chain(*read["train"].values()), train, mapping))
    return LabelledData(train, dev, test, as_read, mapping, weak)


def _read_each(sources: list[Source], findings: Findings) -> dict[str, list[Document]]:
    """Each source's labelled documents, under a name of its own."""
    # Weak sources are votes on the same texts, which must not be merged as annotators' copies are.
    if any(source.weak for source in sources):
        documents = [read_labelled_by_source([source], findings, predictions=True)[0] for source in sources]
    else:
        documents = read_labelled_by_source(sources, findings)
    read: dict[str, list[Document]] = {}
    for number, (source, own) in enumerate(zip(sources, documents, strict=True), 1):
        read[f"{source.path} ({number})" if source.path in read else source.path] = own
    return read


def _with_inferred_labels(
    as_read: Iterable[Document], mapped: Iterable[Document], mapping: dict[str, str | None]
) -> Iterator[Document]:
    """The documents as they were read, with any `labels` that were inferred for them, in the files' own names."""
    for document, inferred in zip(as_read, mapped, strict=True):
        if document.labels is None and inferred.labels is not None:
            names = (name for name in {*inferred.labels, *mapping} if mapping.get(name, name) in inferred.labels)
            document = replace(document, labels=frozenset(names))
        yield document


def _dataset_splits(name: str) -> dict[str, Source]:
    if name.startswith(HUB_PREFIX) or "/" in name:
        return {split: Source(path=f"{name}:{own}") for split, own in split_names(name).items()}
    return {split: Source(path=f"{DATASET_PREFIX}{name}:{split}") for split in find_dataset(name).splits}
