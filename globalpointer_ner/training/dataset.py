"""A run's text as token windows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.corpus.checks import audit_vocabulary
from globalpointer_ner.corpus.label_model import WeakData
from globalpointer_ner.corpus.splits import Splits, Translations
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.encoding.alignment import Example, encode_documents
from globalpointer_ner.encoding.pretrained import Pretrained
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.storage.model_folder import ModelSettings, read_settings
from globalpointer_ner.training.augmentation import Augmentation
from globalpointer_ner.training.distillation.augmentation import ScoredAugmentation
from globalpointer_ner.training.distillation.examples import encode_scored
from globalpointer_ner.training.distillation.scores import TeacherScores, by_language
from globalpointer_ner.training.made_up_text import made_up_text
from globalpointer_ner.training.plan import Plan


@dataclass(frozen=True)
class Dataset:
    """The windows that a run trains on, and what reads them.

    Attributes:
        earlier: The settings of the model that training starts from, if any.
        augmentation: Rewrites labelled windows in other cases and layouts.
        scored_augmentation: Rewrites the unlabelled windows, if a teacher scored them for a new BiLSTM.
        pairs: Each a window in a reference language and its translation.
        replay: Windows on which the model is held to the earlier one.
        weak_windows: The windows of `weak`'s texts, without labels.
        languages: Those of the labelled and unlabelled text.
    """

    pretrained: Pretrained
    earlier: ModelSettings | None
    settings: ModelSettings
    tokenizer: Tokenizer
    labelled: list[Example]
    augmentation: Augmentation
    unlabelled: Mapping[str, Sequence[Example]]
    scored_augmentation: ScoredAugmentation | None
    pairs: list[tuple[Example, Example]]
    replay: list[Example]
    weak: WeakData
    weak_windows: list[Example]
    languages: list[str | None]

    def used_ids(self) -> NDArray[np.int64]:
        """The token ids that training expects to see, whose embeddings it trains."""
        used = self.augmentation.used.copy()
        used[[0, *self.tokenizer.prefix, *self.tokenizer.suffix]] = True
        for example in chain(self.labelled, self.weak_windows, *self.unlabelled.values(), *self.pairs):
            used[example.ids] = True
        return np.flatnonzero(used)


def prepare(plan: Plan, splits: Splits, teacher_scores: Sequence[TeacherScores] = ()) -> Dataset:
    """Cut all the text into windows, and report the entities that the model cannot find.

    Args:
        teacher_scores: If there are any, their texts stand in for the unlabelled text.
    """
    findings = Findings()
    pretrained = plan.load_pretrained()
    earlier = read_settings(Path(pretrained.name)) if plan.from_model else None
    settings = plan.model
    tokenizer = Tokenizer(pretrained.backend, settings.splitting, settings.whole_words)
    audit_vocabulary([*splits.taught, *splits.other_text()], tokenizer, findings)

    def encode(documents: Iterable[Document]) -> list[Example]:
        return windows_of(documents, tokenizer, settings, findings)

    labelled = encode(splits.train)
    if not any(len(example.gold) for example in labelled):
        hint = "`gpner check --encoder` says why each is lost."
        raise DataError("no training entity fits this encoder's tokens and `model.max_span`", "data.train", hint)
    encode(chain(splits.dev if splits.has_dev else (), splits.test))  # To report what cannot be found.
    scored = {
        language: [*chain.from_iterable(encode_scored(own, tokenizer, settings))]
        for language, own in by_language(teacher_scores).items()
    }
    unlabelled: Mapping[str, Sequence[Example]] = scored or {
        language: encode(documents) for language, documents in splits.unlabeled.items()
    }
    pairs = []
    taught = {document.language for document in splits.train}
    for reference, translation in chain.from_iterable(_pairs(group, taught) for group in splits.parallel):
        first = encode([reference])
        second = encode([translation])
        if len(first) == len(second) == 1:
            pairs.append((first[0], second[0]))
        else:
            message = "this pair is left out: a side is blank, or longer than `model.max_length`"
            findings.warn("pair", translation.location, message)
    empty = [f"data.unlabeled.{language}" for language, examples in unlabelled.items() if not examples]
    if splits.parallel and not pairs:
        empty.append("data.parallel")
    if empty:
        raise DataError("has no usable text", empty[0], "Give it one sentence a line.")
    augmentation = Augmentation(labelled, tokenizer, settings, plan.training.recase, plan.training.relayout)
    scored_augmentation = None
    if scored and pretrained.is_new_bilstm:
        scored_augmentation = ScoredAugmentation(tokenizer, settings, plan.training.recase)
    findings.log()
    return Dataset(
        pretrained=pretrained,
        earlier=earlier,
        settings=settings,
        tokenizer=tokenizer,
        labelled=labelled,
        augmentation=augmentation,
        unlabelled=unlabelled,
        scored_augmentation=scored_augmentation,
        pairs=pairs,
        replay=encode(_replay(splits, pretrained)),
        weak=splits.weak,
        weak_windows=encode(splits.weak.texts),
        languages=[*splits.languages()],
    )


def windows_of(
    documents: Iterable[Document], tokenizer: Tokenizer, settings: ModelSettings, findings: Findings
) -> list[Example]:
    """The windows of all these documents, each of which has a language."""
    named = (replace(document, language=document.language or UNKNOWN_LANGUAGE) for document in documents)
    return [*chain.from_iterable(encode_documents(named, tokenizer, settings, findings))]


def _replay(splits: Splits, pretrained: Pretrained) -> list[Document]:
    """The earlier runs' text, and made-up text if some of that is missing."""
    return splits.replay + (made_up_text(splits.taught, pretrained.backend) if splits.replay_missing else [])


def _pairs(group: Translations, taught: set[str | None]) -> Iterator[Sequence[Document]]:
    """Each text in the reference language, with a translation. That language has labels, or else is the first."""
    reference = next((language for language in group if language in taught), next(iter(group)))
    for language in group:
        if language != reference:
            yield from zip(group[reference], group[language], strict=True)
