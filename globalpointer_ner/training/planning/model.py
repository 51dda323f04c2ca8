"""The settings that the model will be saved with: its head and span limits, and what it says of its origin."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from globalpointer_ner.config import Config
from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import Document, labels_of
from globalpointer_ner.encoding.pretrained import Pretrained
from globalpointer_ner.errors import ConfigError, Findings
from globalpointer_ner.io.catalog import DATASET_PREFIX, DATASETS
from globalpointer_ner.io.formats.hub import HUB_PREFIX
from globalpointer_ner.storage.model_files import verify
from globalpointer_ner.storage.model_folder import ModelSettings, is_hub_name, read_settings
from globalpointer_ner.training.planning.few_labels import prior_threshold
from globalpointer_ner.training.planning.model_settings import fit_settings
from globalpointer_ner.training.planning.start_from import carry_over, refuse_another_encoder

# With an adversary, `model.projection: auto` is as wide as there are labels, within these limits.
NARROWEST_PROJECTION = 16
WIDEST_PROJECTION = 64


def plan_model(
    config: Config, splits: Splits, pretrained: Pretrained, methods: Collection[str], findings: Findings
) -> ModelSettings:
    """The model's settings before training. With `model.start_from`, `pretrained` is that model's encoder."""
    wanted = config.model
    settings = fit_settings(_examples(splits), pretrained.backend, wanted, pretrained.position_limit, findings)
    if wanted.threshold == "auto":
        settings = settings.model_copy(update={"threshold": prior_threshold(splits.taught)})
    if wanted.start_from:
        earlier = read_settings(Path(pretrained.name))
        verify(Path(pretrained.name))
        refuse_another_encoder(earlier, pretrained.config.num_hidden_layers, wanted)
        settings = carry_over(earlier, settings, wanted)
        if "adversary" in methods and wanted.projection == "auto" and not earlier.projection:
            message = "needs a projection, which the model in `model.start_from` lacks, or it can cost much recall"
            hint = "Remove one of the two. To run it on the encoder's own states, set `model.projection: null`."
            raise ConfigError(message, "adversary", hint)
    elif "adversary" in methods and wanted.projection == "auto":
        width = min(max(len(settings.labels), NARROWEST_PROJECTION), WIDEST_PROJECTION)
        settings = settings.model_copy(update={"projection": width})
    facts = {
        **_origin(pretrained, wanted.start_from),
        "data": _describe(config.data, splits.train),
    }
    return settings.model_copy(
        update={"relabel": splits.mapping, "keep_labels": config.data.keep_labels, "training": facts}
    )


def _examples(splits: Splits) -> list[Document]:
    """The documents from which limits are learned: gold, and for labels that only weak sources have, those."""
    gold = labels_of(splits.train)
    return [
        *splits.train,
        *(
            replace(document, entities=tuple(span for span in document.spans if span.label not in gold))
            for document in splits.taught[len(splits.train) :]
            if labels_of([document]) - gold
        ),
    ]


def _origin(pretrained: Pretrained, start_from: str | None) -> dict[str, str | None]:
    """What the model card says of the encoder: its name, its name on the hub if it has one, and its licence."""
    if start_from:
        earlier = read_settings(Path(pretrained.name)).training
        return {key: earlier.get(key) for key in ("encoder", "base_model", "licence")}
    return {
        "encoder": pretrained.name if pretrained.revision else Path(pretrained.name).name,
        "base_model": pretrained.source if pretrained.revision else None,
        "licence": pretrained.licence(),
    }


def _public_name(name: str) -> str:
    """A source's name without its local path, since a model folder may be published."""
    return name if name.startswith((DATASET_PREFIX, HUB_PREFIX)) or is_hub_name(name) else Path(name).name


def _describe(data: Data, train: Sequence[Document]) -> dict[str, Any]:
    names = [_public_name(source.path) for source in data.train] or [_public_name(data.dataset or "")]
    known = (DATASETS.get(name.removeprefix(DATASET_PREFIX).split(":")[0]) for name in names)
    sources = [
        f"{name} ({set_.credit}; licence: {set_.licence})" if set_ else name
        for name, set_ in zip(names, known, strict=True)
    ]
    return {"sources": sources, "documents": len(train), "entities": sum(len(each.spans) for each in train)}
