"""Everything that a config's `data` section names, read and checked."""

import hashlib
import json
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from globalpointer_ner.config import Source
from globalpointer_ner.config.schema import Data
from globalpointer_ner.data.catalog import DATASET_PREFIX, find_dataset
from globalpointer_ner.data.corpus import read_labelled, read_translations, read_unlabelled
from globalpointer_ner.data.formats.hub import HUB_PREFIX, split_names
from globalpointer_ner.documents import Document, Span, outer_first
from globalpointer_ner.errors import ConfigError, DataError, Findings, suggest
from globalpointer_ner.model_folder import ModelSettings

Translations = dict[str, list[Document]]


@dataclass(frozen=True)
class Splits:
    train: list[Document]
    dev: list[Document]
    test: list[Document]
    unlabeled: dict[str, list[Document]]
    parallel: list[Translations]
    agreement: Translations
    dev_held_out: bool
    mapping: dict[str, str | None]

    def hashes(self) -> dict[str, str]:
        """A digest of each part's content. Moving a file or saving it in another format changes none."""
        parts = {"train": self.train, "dev": self.dev, "test": self.test}
        parts |= {f"unlabeled.{language}": documents for language, documents in self.unlabeled.items()}
        for number, group in enumerate(self.parallel):
            parts |= {f"parallel.{number}.{language}": documents for language, documents in group.items()}
        return {name: _digest(documents) for name, documents in parts.items() if documents}


def read_splits(data: Data, findings: Findings) -> Splits:
    sources = {"train": data.train, "dev": data.dev, "test": data.test}
    for split, source in _dataset_splits(data.dataset).items() if data.dataset else ():
        sources[split] = sources[split] or [source]
    if not sources["train"]:
        raise DataError("has no train split", data.dataset, "Name one yourself in `data.train`.")
    read = {split: read_labelled(own, findings) for split, own in sources.items()}
    mapping = label_mapping(data, {span.label for own in read.values() for each in own for span in each.spans})
    for label in (label for label, new in mapping.items() if new is None):
        findings.notice(f"dropped {label}", "data", f"{label} entities are left out, as the config asks")
    train, dev, test = ([relabel(each, mapping, data.language) for each in own] for own in read.values())
    if not any(document.spans for document in train):
        hint = "`gpner check` shows how the file is read."
        raise DataError("the training data has no entities", sources["train"][0].path, hint)
    if not dev:
        train, dev = split_off(train, data.dev_share, findings)
    sides = read_translations(data.agreement, findings, labels=True)
    agreement = {language: [relabel(each, mapping) for each in own] for language, own in sides.items()}
    tested = {document.text for own in (test, *agreement.values()) for document in own if document.text.strip()}
    unlabeled: Translations = {}
    for language, own in data.unlabeled.items():
        unlabeled |= _without(tested, {language: read_unlabelled(own, language, findings)}, findings)
    parallel = [_without(tested, read_translations(group, findings), findings) for group in data.parallel]
    return Splits(train, dev, test, unlabeled, parallel, agreement, not sources["dev"], mapping)


def label_mapping(data: Data, present: set[str]) -> dict[str, str | None]:
    """The labels that change, each with its new name, or None if it is left out. Filters see the new names."""
    renamed = {label: data.rename_labels.get(label, label) for label in sorted(present)}
    for setting, known in (("rename_labels", present), ("keep_labels", None), ("drop_labels", None)):
        choices = sorted(known or set(renamed.values()))
        for label in getattr(data, setting) or ():
            if label not in choices:
                raise ConfigError(f"the data has no label `{label}`", f"data.{setting}", suggest(label, choices))
    kept = set(renamed.values() if data.keep_labels is None else data.keep_labels) - set(data.drop_labels)
    mapping = {label: new if new in kept else None for label, new in renamed.items()}
    return {label: new for label, new in mapping.items() if new != label}


def relabel(document: Document, mapping: Mapping[str, str | None], language: str | None = None) -> Document:
    if any(span.label in mapping for span in document.spans):
        labels = ((span, mapping.get(span.label, span.label)) for span in document.spans)
        spans = {Span(span.start, span.end, label) for span, label in labels if label}
        document = replace(document, entities=tuple(outer_first(spans)))
    return replace(document, language=language) if language and not document.language else document


def relabel_for_model(documents: Sequence[Document], settings: ModelSettings, findings: Findings) -> list[Document]:
    """Gold with the renaming and filtering of the model's config, unless it is in the model's terms already."""
    foreign = {span.label for document in documents for span in document.spans} - set(settings.labels)
    if changed := sorted(foreign & set(settings.relabel)):
        message = f"{', '.join(changed)}: renamed or left out, as in the config that trained the model"
        findings.notice("relabelled", "labels", message)
    return [relabel(document, settings.relabel if changed else {}) for document in documents]


def split_off(documents: Sequence[Document], share: float, findings: Findings) -> tuple[list[Document], list[Document]]:
    """Train and dev. An article's sentences stay together if there are enough articles, and so do equal texts."""
    by_article = len({document.group for document in documents}) >= 2 / share
    keys = [(by_article and document.group) or document.text for document in documents]
    groups = list(dict.fromkeys(keys))
    random.Random(0).shuffle(groups)
    held = set(groups[: max(1, round(share * len(groups)))])
    # A label that only dev had could never be learned.
    taught = {span.label for key, each in zip(keys, documents, strict=True) if key not in held for span in each.spans}
    held -= {key for key, each in zip(keys, documents, strict=True) if any(s.label not in taught for s in each.spans)}
    train = [document for key, document in zip(keys, documents, strict=True) if key not in held]
    dev = [document for key, document in zip(keys, documents, strict=True) if key in held]
    if not dev:
        findings.warn("no dev", "data.dev", "too little data to hold any out, so dev scores come from training text")
        return train, train
    findings.notice("dev split", "data.dev", f"not given, so {len(dev):,} training documents are held out for it")
    return train, dev


def _without(tested: set[str], sides: Translations, findings: Findings) -> Translations:
    """Training on test text flatters scores even without its labels."""
    kept = []
    for unit in zip(*sides.values(), strict=True):
        if leak := next((document for document in unit if document.text in tested), None):
            findings.notice("tested", leak.location, "left out of the unlabelled text, as it is also a test text")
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
        digest.update(json.dumps([document.text, document.language, [span.key for span in document.spans]]).encode())
    return digest.hexdigest()
