"""From documents to token windows, with every `auto` of the model's settings resolved."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.config import Config
from globalpointer_ner.data.catalog import DATASET_PREFIX, DATASETS
from globalpointer_ner.data.formats.hub import HUB_PREFIX
from globalpointer_ner.data.splits import Splits, Translations
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.encoding.alignment import Example, encode_document
from globalpointer_ner.encoding.encoders import choose_encoder, has_gpu
from globalpointer_ner.encoding.fitting import fit_settings
from globalpointer_ner.encoding.pretrained import Pretrained, load_pretrained
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import ConfigError, DataError, Findings
from globalpointer_ner.evaluation.audit import audit_vocabulary
from globalpointer_ner.model_folder import ModelSettings, find_model, is_hub_name, read_settings

# `epochs: auto` gives a small corpus enough steps to learn from.
MIN_EPOCHS, MAX_EPOCHS, WANTED_STEPS = 5, 30, 600


@dataclass(frozen=True)
class Prepared:
    """
    Attributes:
        earlier: The settings of the model that training starts from, if any.
        pairs: Each a window in a reference language and its translation.
        languages: The adversary's classes.
    """

    pretrained: Pretrained
    earlier: ModelSettings | None
    settings: ModelSettings
    tokenizer: Tokenizer
    labelled: list[Example]
    unlabelled: dict[str, list[Example]]
    pairs: list[tuple[Example, Example]]
    languages: list[str | None]

    def used_ids(self) -> NDArray[np.int64]:
        used = np.zeros(self.tokenizer.backend.get_vocab_size(), dtype=bool)
        used[[0, *self.tokenizer.prefix, *self.tokenizer.suffix]] = True
        for example in chain(self.labelled, *self.unlabelled.values(), *self.pairs):
            used[example.ids] = True
        return np.flatnonzero(used)


def resolve_encoder(config: Config, splits: Splits) -> Config:
    if config.model.encoder != "auto" or config.model.start_from:
        return config
    gpu = has_gpu() and config.training.device != "cpu"
    choice = choose_encoder([*splits.train, *_other_text(splits)], gpu)
    model = config.model.model_copy(update={"encoder": choice.name, "layers": config.model.layers or choice.layers})
    return config.model_copy(update={"model": model})


def check_methods(config: Config, splits: Splits, findings: Findings) -> None:
    """Refuse a method without its data, and point out data without a method."""
    languages = _languages(splits)
    if config.adversary and len(languages) < 2:
        hint = "Add text in another language, as in `data.unlabeled: {de: de.txt}`."
        raise ConfigError(f"needs at least two languages, and the data has one ({languages[0]})", "adversary", hint)
    if config.adversary and UNKNOWN_LANGUAGE in languages:
        message = "some text has no language, so the adversary takes it for a language of its own; set `data.language`"
        findings.warn("no language", "adversary", message)
    if splits.unlabeled and not (config.vat or config.adversary or config.self_training):
        findings.warn("unused", "data.unlabeled", "is not used without `vat`, `adversary` or `self_training`")
    if splits.parallel and not config.translation_consistency:
        findings.warn("unused parallel", "data.parallel", "is not used without `translation_consistency`")


def prepare(config: Config, splits: Splits, findings: Findings) -> Prepared:
    earlier, name = None, config.model.encoder
    if config.model.start_from:
        name = str(find_model(config.model.start_from).resolve())
        earlier = read_settings(Path(name))
    pretrained = load_pretrained(name)
    settings = fit_settings(splits.train, pretrained.backend, config.model, pretrained.position_limit)
    if earlier:
        settings = _carry_over(earlier, settings, config, findings)
    facts = {"encoder": _public_name(config.model.start_from or name), "data": _describe(config, splits)}
    settings = settings.model_copy(update={"relabel": splits.mapping, "training": facts})
    tokenizer = Tokenizer(pretrained.backend, settings.splitting, settings.whole_words)
    audit_vocabulary([*splits.train, *_other_text(splits)], tokenizer, findings)

    def encode(documents: Iterable[Document]) -> list[Example]:
        named = (replace(document, language=document.language or UNKNOWN_LANGUAGE) for document in documents)
        return [example for document in named for example in encode_document(document, tokenizer, settings, findings)]

    labelled = encode(splits.train)
    if not any(len(example.gold) for example in labelled):
        hint = "`gpner check --encoder` says why each is lost."
        raise DataError("no training entity fits this encoder's tokens and `model.max_span`", "data.train", hint)
    for document in chain(splits.dev if splits.dev is not splits.train else (), splits.test):
        encode_document(document, tokenizer, settings, findings)
    unlabelled = {language: encode(documents) for language, documents in splits.unlabeled.items()}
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
    for key in empty + ["data.parallel"] * (bool(splits.parallel) and not pairs):
        raise DataError("has no usable text", key, "Give it one sentence a line.")
    return Prepared(pretrained, earlier, settings, tokenizer, labelled, unlabelled, pairs, [*_languages(splits)])


def default_epochs(tokens: int, batch_tokens: int) -> int:
    return min(MAX_EPOCHS, max(MIN_EPOCHS, math.ceil(WANTED_STEPS * batch_tokens / max(1, tokens))))


def _public_name(name: str) -> str:
    """A model folder travels, so it names no path of the machine that made it."""
    return name if name.startswith((DATASET_PREFIX, HUB_PREFIX)) or is_hub_name(name) else Path(name).name


def _describe(config: Config, splits: Splits) -> dict[str, Any]:
    names = [_public_name(source.path) for source in config.data.train] or [_public_name(config.data.dataset or "")]
    known = (DATASETS.get(name.removeprefix(DATASET_PREFIX).split(":")[0]) for name in names)
    sources = [
        f"{name} ({set_.credit}; licence: {set_.licence})" if set_ else name
        for name, set_ in zip(names, known, strict=True)
    ]
    return {"sources": sources, "documents": len(splits.train), "entities": sum(len(d.spans) for d in splits.train)}


def _languages(splits: Splits) -> list[str]:
    return sorted({document.language or UNKNOWN_LANGUAGE for document in splits.train} | set(splits.unlabeled))


def _other_text(splits: Splits) -> Iterator[Document]:
    for group in (splits.unlabeled, *splits.parallel):
        yield from chain.from_iterable(group.values())


def _pairs(group: Translations, taught: set[str | None]) -> Iterator[Sequence[Document]]:
    """The reference is a language that has labels, or else the first one given."""
    reference = next((language for language in group if language in taught), next(iter(group)))
    for language in group:
        if language != reference:
            yield from zip(group[reference], group[language], strict=True)


def _carry_over(earlier: ModelSettings, fitted: ModelSettings, config: Config, findings: Findings) -> ModelSettings:
    """Keep the earlier model's head, label order and cuts, and add what the new data needs."""
    for key in ("head", "head_size", "rope", "capitals", "encoder", "layers"):
        given = getattr(config.model, key)
        if given not in (type(config.model).model_fields[key].default, getattr(earlier, key, None)):
            raise ConfigError("cannot change when `model.start_from` is set", f"model.{key}", "Remove one of the two.")
    if absent := [label for label in earlier.labels if label not in fitted.labels]:
        message = f"the new data has no {', '.join(absent)}, so the model will learn to stop finding them"
        findings.warn("forgotten", "model.start_from", message)
    old, new = earlier.splitting, fitted.splitting
    cuts = {"rules": list(dict.fromkeys(old.rules + new.rules)), "words": old.words | new.words}
    kept = {key: getattr(earlier, key) for key in ("head", "head_size", "rope", "capitals")}
    labels = list(dict.fromkeys(earlier.labels + fitted.labels))
    return fitted.model_copy(update={**kept, "labels": labels, "splitting": old.model_copy(update=cuts)})
