"""Everything that a config's `data` section names, read and checked."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.duplicates import ScoredTexts, text_key
from globalpointer_ner.corpus.hold_out import hold_out
from globalpointer_ner.corpus.label_model import WeakData
from globalpointer_ner.corpus.labelled_data import read_labelled_data
from globalpointer_ner.corpus.labels import relabel
from globalpointer_ner.corpus.migrations import ScoredTextsV1, hold_out_v1
from globalpointer_ner.corpus.passages import Passage, cut_passages
from globalpointer_ner.corpus.weak import weak_data, weak_passages
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.sources import read_translations, read_unlabelled
from globalpointer_ner.storage.digests import digest

Translations = dict[str, list[Document]]
Scored = ScoredTexts | ScoredTextsV1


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
        return [*self.train, *self.weak.combined]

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


def content_digest(documents: Iterable[Document]) -> str:
    """A digest of the documents' texts and labels."""

    def content(document: Document) -> str:
        fields: list[object] = [document.text, document.language, [span.key for span in document.spans]]
        if document.labels is not None or not document.complete:
            fields += [sorted(document.labels or ()), document.complete]
        return json.dumps(fields)

    return digest(map(content, documents))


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
    train = [document for document in weak.combined if document.labels]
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
