"""Everything that a config's `data` section names, read and checked."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from globalpointer_ner.config import Source
from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.coverage import (
    annotated_only_for,
    audit_declared_labels,
    infer_coverage,
    within_coverage,
)
from globalpointer_ner.corpus.duplicates import ScoredTexts, text_key
from globalpointer_ner.corpus.hold_out import hold_out
from globalpointer_ner.corpus.label_model import combine
from globalpointer_ner.corpus.labels import label_mapping, relabel
from globalpointer_ner.corpus.migrations import ScoredTextsV1, hold_out_v1
from globalpointer_ner.corpus.passages import Passage, cut_passages
from globalpointer_ner.corpus.weak import WeakData, weak_data, weak_passages
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document, labels_of
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.catalog import DATASET_PREFIX, find_dataset
from globalpointer_ner.io.formats.hub import HUB_PREFIX, split_names
from globalpointer_ner.io.sources import read_labelled_by_source, read_translations, read_unlabelled
from globalpointer_ner.storage.digests import digest

Translations = dict[str, list[Document]]
Scored = ScoredTexts | ScoredTextsV1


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


@dataclass(frozen=True)
class Splits:
    """The data of a run.

    Attributes:
        train: The gold training documents, or the weak ones if there is no gold.
        dev: The same list as `train` if nothing is held out.
        dev_held_out: Whether the config gave no dev.
        held_out: Dev with the labels that its files have, if it was taken from train.
        divided: The long documents that were cut into passages, most of which are in `train`.
        replay: Text that the `start_from` model was trained on, without labels.
        replay_missing: Whether that model was also trained on text that is not at hand.
        earlier_dev: That run's dev data.
    """

    train: list[Document]
    dev: list[Document]
    test: list[Document]
    unlabeled: dict[str, list[Document]]
    parallel: list[Translations]
    agreement: Translations
    dev_held_out: bool
    mapping: dict[str, str | None]
    held_out: list[Document] = field(default_factory=list)
    divided: list[Document] = field(default_factory=list)
    weak: WeakData = field(default_factory=WeakData)
    replay: list[Document] = field(default_factory=list)
    replay_missing: bool = False
    earlier_dev: list[Document] = field(default_factory=list)

    @property
    def has_dev(self) -> bool:
        """False if the config gave no dev, and none was held out."""
        return self.dev is not self.train

    @cached_property
    def taught(self) -> list[Document]:
        """The documents that are trained on with labels: gold, and then weak ones as their sources label them."""
        return [*self.train, *combine(self.weak)]

    @cached_property
    def dev_is_train(self) -> bool:
        """Whether every dev text is a training text, so that a score on dev is no dev score."""
        trained = {text_key(document.text) for document in self.train}
        return all(text_key(document.text) in trained for document in self.dev)

    def other_text(self) -> list[Document]:
        """The documents that are trained on without labels."""
        return [document for group in (self.unlabeled, *self.parallel) for own in group.values() for document in own]

    def languages(self) -> list[str]:
        """The languages of the labelled and unlabelled text."""
        return sorted({*(document.language or UNKNOWN_LANGUAGE for document in self.taught), *self.unlabeled})

    def describe(self) -> str:
        entities = sum(len(document.spans) for document in self.train)
        weak = f"{len(self.weak.texts):,} with weak labels; " if self.weak.texts else ""
        scored = f"{len(self.dev) * self.has_dev:,} dev; {len(self.test):,} test"
        return f"{len(self.train):,} training documents with {entities:,} entities; {weak}{scored}."

    def hashes(self) -> dict[str, str]:
        """A digest of each part's content. Moving a file or saving it in another format changes none."""
        parts = {"train": self.train, "dev": self.dev, "test": self.test, "replay": self.replay}
        for number, source in enumerate(self.weak.sources):
            parts[f"weak.{number}"] = [Document(text, tuple(sorted(spans))) for text, spans in source.spans.items()]
        parts |= {f"unlabeled.{language}": documents for language, documents in self.unlabeled.items()}
        for number, group in enumerate(self.parallel):
            parts |= {f"parallel.{number}.{language}": documents for language, documents in group.items()}
        return {name: content_digest(documents) for name, documents in parts.items() if documents}


def read_splits(data: Data, findings: Findings, distilling: bool = False) -> Splits:
    """Read all the data, hold out dev if none is given, and leave dev and test out of the unlabelled text.

    Args:
        distilling: Whether the run has a teacher, on which `data.split_version: 1` made the last step depend.
    """
    labelled = read_labelled_data(data, findings)
    sides = read_translations(data.agreement, findings, labels=True)
    agreement = {language: [relabel(each, labelled.mapping) for each in own] for language, own in sides.items()}
    splits = Splits(labelled.train, labelled.dev, labelled.test, {}, [], agreement, False, labelled.mapping)
    if splits.train and not splits.dev:
        splits = _with_held_out_dev(splits, labelled.train_as_read, data, findings)
    if labelled.weak:
        splits = _with_weak_data(splits, labelled.weak, findings)

    tested = [*splits.test, *chain.from_iterable(agreement.values())]
    not_unlabelled: Scored
    not_parallel: Scored
    if data.split_version == 1:
        dev = [] if splits.dev is splits.train else splits.dev
        not_unlabelled = ScoredTextsV1(tested, [*dev, *splits.test] if distilling else ())
        not_parallel = ScoredTextsV1(tested)
    else:
        not_unlabelled = not_parallel = ScoredTexts(tested if splits.dev_is_train else [*splits.dev, *tested])
    unlabeled: Translations = {}
    for language, sources in data.unlabeled.items():
        unlabeled |= _without(not_unlabelled, {language: read_unlabelled(sources, language, findings)}, findings)
    parallel = [_without(not_parallel, read_translations(group, findings), findings) for group in data.parallel]
    return replace(splits, unlabeled=unlabeled, parallel=parallel)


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


def content_digest(documents: Iterable[Document]) -> str:
    """A digest of the documents' texts and labels."""

    def content(document: Document) -> str:
        fields: list[object] = [document.text, document.language, [span.key for span in document.spans]]
        if document.labels is not None or not document.complete:
            fields += [sorted(document.labels or ()), document.complete]
        return json.dumps(fields)

    return digest(map(content, documents))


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


def _with_held_out_dev(splits: Splits, as_read: list[Document], data: Data, findings: Findings) -> Splits:
    documents = splits.train
    without_dev = replace(splits, dev=documents, dev_held_out=True, held_out=as_read)
    if not data.dev_share:
        return without_dev
    if data.split_version == 1:
        passages = [Passage(index, 0, len(document.text)) for index, document in enumerate(documents)]
        choose = hold_out_v1
    else:
        passages = cut_passages(documents, data.dev_share)
        choose = hold_out
    parts = [passage.of(documents) for passage in passages]
    held = choose(parts, data.dev_share, data.hold_out == "shuffled")
    if not held:
        findings.warn("no dev", "data.dev", "there is too little data to hold any out, so the run has no dev score")
        return without_dev
    dev = [parts[position] for position in sorted(held)]
    divided = [documents[index] for index in sorted({passage.index for passage in passages if passage.start})]
    entities = sum(len(document.spans) for document in dev)
    noun = "documents or passages" if divided else "documents"
    message = f"not given, so {len(dev):,} training {noun} with {entities:,} entities are held out for it"
    findings.notice("dev split", "data.dev", message)
    return replace(
        splits,
        train=[part for position, part in enumerate(parts) if position not in held],
        dev=dev,
        dev_held_out=True,
        held_out=[passages[position].of(as_read) for position in sorted(held)],
        divided=divided,
    )


def _with_weak_data(splits: Splits, sources: dict[str, list[Document]], findings: Findings) -> Splits:
    passages = [*splits.train, *splits.dev]
    sources = {name: [*own, *weak_passages(own, splits.divided, passages)] for name, own in sources.items()}
    weak = weak_data(sources, splits.train, [*splits.dev, *splits.test, *splits.divided])
    if splits.train:
        return replace(splits, weak=weak)
    train = [document for document in combine(weak) if document.labels]
    if not any(document.spans for document in train):
        raise DataError("has no entities outside the texts of dev and test", "data.train", "Give it other texts.")
    if not splits.dev:
        message = "all labels are weak, so the run has no honest score. Correct a hundred texts, and add them as gold"
        findings.warn("no gold", "data.train", message)
    return replace(splits, train=train, dev=splits.dev or train, weak=WeakData(weak.sources))


def _without(scored: Scored, sides: Translations, findings: Findings) -> Translations:
    """The units of which no side is a scored text. Training on those flatters scores even without their labels."""
    kept = []
    for unit in zip(*sides.values(), strict=True):
        if repeat := next((document for document in unit if document.text in scored), None):
            findings.notice("tested", repeat.location, "left out of the unlabelled text, as it is also in dev or test")
        else:
            kept.append(unit)
    return {language: [unit[index] for unit in kept] for index, language in enumerate(sides)}


def _dataset_splits(name: str) -> dict[str, Source]:
    if name.startswith(HUB_PREFIX) or "/" in name:
        return {split: Source(path=f"{name}:{own}") for split, own in split_names(name).items()}
    return {split: Source(path=f"{DATASET_PREFIX}{name}:{split}") for split in find_dataset(name).splits}
