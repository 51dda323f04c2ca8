"""Everything that a config's `data` section names, read and checked."""

import hashlib
import json
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import chain

from globalpointer_ner.config import Source
from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.coverage import audit_coverage, within_coverage
from globalpointer_ner.corpus.hold_out import split_by_content, split_off
from globalpointer_ner.corpus.labels import label_mapping, relabel
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.catalog import DATASET_PREFIX, find_dataset
from globalpointer_ner.io.formats.hub import HUB_PREFIX, split_names
from globalpointer_ner.io.sources import read_labelled, read_translations, read_unlabelled

Translations = dict[str, list[Document]]


@dataclass(frozen=True)
class Splits:
    """`held_out` is dev as it was read, before any renaming, if it was taken from train."""

    train: list[Document]
    dev: list[Document]
    test: list[Document]
    unlabeled: dict[str, list[Document]]
    parallel: list[Translations]
    agreement: Translations
    dev_held_out: bool
    mapping: dict[str, str | None]
    held_out: list[Document] = field(default_factory=list)

    def other_text(self) -> list[Document]:
        """What is trained on without labels."""
        return [document for group in (self.unlabeled, *self.parallel) for own in group.values() for document in own]

    def languages(self) -> list[str]:
        """Those of the labelled and unlabelled text."""
        return sorted({*(document.language or UNKNOWN_LANGUAGE for document in self.train), *self.unlabeled})

    def describe(self) -> str:
        entities = sum(len(document.spans) for document in self.train)
        scored = f"{len(self.dev):,} dev; {len(self.test):,} test"
        return f"{len(self.train):,} training documents with {entities:,} entities; {scored}."

    def hashes(self) -> dict[str, str]:
        """A digest of each part's content. Moving a file or saving it in another format changes none."""
        parts = {"train": self.train, "dev": self.dev, "test": self.test}
        parts |= {f"unlabeled.{language}": documents for language, documents in self.unlabeled.items()}
        for number, group in enumerate(self.parallel):
            parts |= {f"parallel.{number}.{language}": documents for language, documents in group.items()}
        return {name: _digest(documents) for name, documents in parts.items() if documents}


def read_splits(data: Data, findings: Findings, hide_dev: bool = False) -> Splits:
    """Test text is left out of the unlabelled text. With `hide_dev` so is dev's, and so are lines of either."""
    sources = {"train": data.train, "dev": data.dev, "test": data.test}
    for split, source in _dataset_splits(data.dataset).items() if data.dataset else ():
        sources[split] = sources[split] or [source]
    if not sources["train"]:
        raise DataError("has no train split", data.dataset, "Name one yourself in `data.train`.")
    by_source = {split: [read_labelled([source], findings) for source in own] for split, own in sources.items()}
    read = {split: [*chain.from_iterable(own)] for split, own in by_source.items()}
    mapping = label_mapping(data, {span.label for own in read.values() for each in own for span in each.spans})
    for label in (label for label, new in mapping.items() if new is None):
        findings.notice(f"dropped {label}", "data", f"{label} entities are left out, as the config asks")
    mapped = ([relabel(each, mapping, data.language) for each in own] for own in read.values())
    train, dev, test = (within_coverage(own, findings) for own in mapped)
    taught: dict[str, list[Document]] = {}
    for source, own in zip(sources["train"], by_source["train"], strict=True):
        name = source.path if source.path not in taught else f"{source.path} ({len(taught) + 1})"
        taught[name] = [relabel(document, mapping) for document in own]
    audit_coverage(taught, findings)
    if not any(document.spans for document in train):
        hint = "`gpner check` shows how the file is read."
        raise DataError("the training data has no entities", sources["train"][0].path, hint)
    held_out = []
    if not dev:
        as_read = dict(zip(map(id, train), read["train"], strict=True))
        train, dev = (split_off if data.hold_out == "shuffled" else split_by_content)(train, data.dev_share, findings)
        held_out = [as_read[id(document)] for document in dev]
    sides = read_translations(data.agreement, findings, labels=True)
    agreement = {language: [relabel(each, mapping) for each in own] for language, own in sides.items()}
    tested = {document.text for own in (test, *agreement.values()) for document in own if document.text.strip()}
    hidden = scored_texts([*dev, *test] if dev is not train else test) if hide_dev else set()
    unlabeled: Translations = {}
    for language, raw in data.unlabeled.items():
        unlabeled |= _without(tested, {language: read_unlabelled(raw, language, findings)}, findings, hidden)
    parallel = [_without(tested, read_translations(group, findings), findings) for group in data.parallel]
    return Splits(train, dev, test, unlabeled, parallel, agreement, not sources["dev"], mapping, held_out)


def scored_texts(documents: Iterable[Document]) -> set[str]:
    """The texts and their lines, without whitespace, which tokenised corpora change."""
    texts = (text for document in documents for text in (document.text, *document.text.split("\n")))
    return {"".join(text.split()) for text in texts} - {""}


def _without(tested: set[str], sides: Translations, findings: Findings, hidden: Container[str] = ()) -> Translations:
    """Training on test text flatters scores even without its labels."""
    kept = []
    for unit in zip(*sides.values(), strict=True):
        if leak := next(
            (document for document in unit if document.text in tested or "".join(document.text.split()) in hidden), None
        ):
            findings.notice(
                "tested", leak.location, "left out of the unlabelled text, as it is also a text that is scored"
            )
        else:
            kept.append(unit)
    return {language: [unit[index] for unit in kept] for index, language in enumerate(sides)}


def _dataset_splits(name: str) -> dict[str, Source]:
    if name.startswith(HUB_PREFIX) or "/" in name:
        return {split: Source(path=f"{name}:{own}") for split, own in split_names(name).items()}
    return {split: Source(path=f"{DATASET_PREFIX}{name}:{split}") for split in find_dataset(name).splits}


def _digest(documents: Iterable[Document]) -> str:
    digest = hashlib.sha256()
    for document in documents:
        content: list[object] = [document.text, document.language, [span.key for span in document.spans]]
        if document.labels is not None or not document.complete:
            content += [sorted(document.labels or ()), document.complete]
        digest.update(json.dumps(content).encode())
    return digest.hexdigest()
