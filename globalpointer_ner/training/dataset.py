"""From documents to token windows, with every `auto` of the model's settings resolved."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.config import Config
from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.checks import audit_vocabulary
from globalpointer_ner.corpus.splits import Splits, Translations
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.encoding.alignment import Example, encode_documents
from globalpointer_ner.encoding.pretrained import Pretrained, load_pretrained
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.catalog import DATASET_PREFIX, DATASETS
from globalpointer_ner.io.formats.hub import HUB_PREFIX
from globalpointer_ner.storage.model_files import verify
from globalpointer_ner.storage.model_folder import ModelSettings, find_model, is_hub_name, read_settings
from globalpointer_ner.training.augmentation import Augmentation
from globalpointer_ner.training.distillation.examples import encode_scored
from globalpointer_ner.training.planning.model_settings import fit_settings
from globalpointer_ner.training.planning.start_from import carry_over, warn_of_forgetting


@dataclass(frozen=True)
class Dataset:
    """
    Attributes:
        earlier: The settings of the model that training starts from, if any.
        variation: Rewrites labelled windows in other cases and layouts.
        pairs: Each a window in a reference language and its translation.
        languages: Those of the labelled and unlabelled text.
    """

    pretrained: Pretrained
    earlier: ModelSettings | None
    settings: ModelSettings
    tokenizer: Tokenizer
    labelled: list[Example]
    variation: Augmentation
    unlabelled: dict[str, list[Example]]
    pairs: list[tuple[Example, Example]]
    languages: list[str | None]

    def used_ids(self) -> NDArray[np.int64]:
        used = self.variation.used.copy()
        used[[0, *self.tokenizer.prefix, *self.tokenizer.suffix]] = True
        for example in chain(self.labelled, *self.unlabelled.values(), *self.pairs):
            used[example.ids] = True
        return np.flatnonzero(used)


def prepare(config: Config, splits: Splits, findings: Findings) -> Dataset:
    earlier, name = None, config.model.encoder
    if config.model.start_from:
        name = str(find_model(config.model.start_from).resolve())
        earlier = read_settings(Path(name))
        verify(Path(name))
    pretrained = load_pretrained(name)
    settings = fit_settings(splits.train, pretrained.backend, config.model, pretrained.position_limit, findings)
    if earlier:
        settings = carry_over(earlier, settings, config.model)
        warn_of_forgetting(earlier, splits.train, findings)
    facts = {"encoder": _public_name(config.model.start_from or name), "data": _describe(config.data, splits.train)}
    settings = settings.model_copy(
        update={"relabel": splits.mapping, "keep_labels": config.data.keep_labels, "training": facts}
    )
    tokenizer = Tokenizer(pretrained.backend, settings.splitting, settings.whole_words)
    audit_vocabulary([*splits.train, *splits.other_text()], tokenizer, findings)

    def encode(documents: Iterable[Document]) -> list[Example]:
        named = (replace(document, language=document.language or UNKNOWN_LANGUAGE) for document in documents)
        return [*chain.from_iterable(encode_documents(named, tokenizer, settings, findings))]

    def encode_unlabelled(documents: list[Document]) -> list[Example]:
        """A method may have had it scored."""
        scored = any(document.entities is not None for document in documents)
        return [*encode_scored(documents, tokenizer, settings)] if scored else encode(documents)

    labelled = encode(splits.train)
    if not any(len(example.gold) for example in labelled):
        hint = "`gpner check --encoder` says why each is lost."
        raise DataError("no training entity fits this encoder's tokens and `model.max_span`", "data.train", hint)
    encode(chain(splits.dev if splits.dev is not splits.train else (), splits.test))  # To report what cannot be found.
    unlabelled = {language: encode_unlabelled(documents) for language, documents in splits.unlabeled.items()}
    pairs = []
    taught = {document.language for document in splits.train}
    for reference, translation in chain.from_iterable(_pairs(group, taught) for group in splits.parallel):
        first, second = encode([reference]), encode([translation])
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
    variation = Augmentation(labelled, tokenizer, settings, config.training.recase, config.training.relayout)
    languages: list[str | None] = [*splits.languages()]
    return Dataset(pretrained, earlier, settings, tokenizer, labelled, variation, unlabelled, pairs, languages)


def _public_name(name: str) -> str:
    """A model folder travels, so it names no path of the machine that made it."""
    return name if name.startswith((DATASET_PREFIX, HUB_PREFIX)) or is_hub_name(name) else Path(name).name


def _describe(data: Data, train: Sequence[Document]) -> dict[str, Any]:
    names = [_public_name(source.path) for source in data.train] or [_public_name(data.dataset or "")]
    known = (DATASETS.get(name.removeprefix(DATASET_PREFIX).split(":")[0]) for name in names)
    sources = [
        f"{name} ({set_.credit}; licence: {set_.licence})" if set_ else name
        for name, set_ in zip(names, known, strict=True)
    ]
    return {"sources": sources, "documents": len(train), "entities": sum(len(each.spans) for each in train)}


def _pairs(group: Translations, taught: set[str | None]) -> Iterator[Sequence[Document]]:
    """The reference is a language that has labels, or else the first one given."""
    reference = next((language for language in group if language in taught), next(iter(group)))
    for language in group:
        if language != reference:
            yield from zip(group[reference], group[language], strict=True)
