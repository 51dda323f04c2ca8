"""Every setting, with its type and default. docs/config.md explains them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from globalpointer_ner.config.source import Source
from globalpointer_ner.config.values import Auto, Count, Fraction, Name, Natural, Number, Positive, Section, Weight
from globalpointer_ner.documents import Decoding, Document

CONFIG_VERSION = 2


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_sources(value: Any) -> list[Any]:
    """One source or several. From Python, documents, records or a `datasets.Dataset` are one source."""
    if not isinstance(value, Iterable) or isinstance(value, str | Mapping | Source):
        return _as_list(value)
    if hasattr(value, "columns") or hasattr(value, "features"):
        return [{"documents": value}]
    items = list(value)
    if items and _is_record(items[0]):
        return [{"documents": items}]
    return [as_sources(item)[0] if item and _is_collection(item) else item for item in items]


def _is_record(item: Any) -> bool:
    if isinstance(item, Mapping):
        return "path" not in item and ("text" in item or "tokens" in item)
    return isinstance(item, Document) or (isinstance(item, tuple) and isinstance(item[0], str))


def _is_collection(item: Any) -> bool:
    return hasattr(item, "features") or (isinstance(item, list) and _is_record(item[0]))


Sources = Annotated[list[Source], BeforeValidator(as_sources)]
PathOrName = Annotated[Name, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, Path) else value)]


def _by_language(value: Any) -> Any:
    """Text for VAT alone needs no language, so a bare path is welcome too."""
    return {"und": value} if value and not isinstance(value, Mapping) else value or {}


class Data(Section):
    """The `data` section: the sources of each split, and how their labels are renamed."""

    train: Sources = []
    dev: Sources = []
    test: Sources = []
    dataset: PathOrName | None = None
    language: Name | None = None
    dev_share: Annotated[float, Field(ge=0, lt=1)] = 0.1
    hold_out: Literal["by_content", "shuffled"] = "by_content"
    # Runs of format 1 to 3 divided their data by version 1, which their migration sets.
    split_version: Literal[1, 2] = 2
    rename_labels: dict[str, Name] = {}
    keep_labels: list[str] | None = None
    drop_labels: list[str] = []
    unlabeled: Annotated[dict[str, Sources], BeforeValidator(_by_language)] = {}
    parallel: Annotated[list[dict[str, Sources]], BeforeValidator(_as_list)] = []
    agreement: dict[str, Sources] = {}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.train and not self.dataset:
            raise ValueError("needs `train` (your files) or `dataset` (a name from `gpner datasets`)")
        if any(source.weak for source in (*self.dev, *self.test)):
            raise ValueError("`weak` is for sources of `train`; only gold labels can score a model")
        if any(len(group) < 2 for group in self.parallel) or len(self.agreement) == 1:
            raise ValueError("translations need at least two languages, as in {en: a.en.txt, de: a.de.txt}")
        return self

    def sources(self) -> list[Source]:
        """Every source that the section names."""
        groups = (self.unlabeled, *self.parallel, self.agreement)
        by_language = (source for group in groups for own in group.values() for source in own)
        return [*self.train, *self.dev, *self.test, *by_language]


class Model(Section):
    """The `model` section: the encoder, the head, and which spans it may give."""

    encoder: PathOrName = "auto"
    start_from: PathOrName | None = None
    layers: Count | None = None
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = None
    head: Literal["globalpointer", "efficient"] | Auto = "auto"
    head_size: Annotated[int, Field(gt=0, multiple_of=2)] = 64
    projection: Count | Auto | None = "auto"
    capitals: bool | Auto = "auto"
    max_length: Annotated[int, Field(ge=8)] | Auto = "auto"
    max_span: Count | Auto | None = "auto"
    decoding: Decoding | Auto = "auto"
    whole_words: bool | Auto = "auto"
    breaks: bool = True
    markup: bool | Auto = "auto"
    respell: bool = True
    nesting: Literal["learned", "any"] = "learned"
    threshold: Number | Auto = "auto"


class Training(Section):
    """The `training` section: the run's length, rates, batches and machine."""

    minutes: Positive | None = None
    epochs: Count | Auto = "auto"
    max_steps: Count | None = None
    revisions: list[tuple[Count, Count]] = []
    learning_rate: Positive | Auto = "auto"
    layer_decay: Annotated[Positive, Field(le=1)] | Auto = "auto"
    head_learning_rate: Positive = 2e-3
    weight_decay: Weight = 0.01
    warmup: Fraction = 0.1
    batch_tokens: Count = 512
    unlabeled_tokens: Count | None = None
    join: Fraction = 0.5
    recase: Fraction = 0.2
    relayout: Fraction = 0.05
    accumulation: Count = 1
    gradient_checkpointing: bool = False
    freeze_embeddings: bool = False
    eval_steps: Count | Literal["end"] | None = None
    patience: Count | None = 5
    dev_margin: Fraction | Auto = "auto"
    checkpoint_steps: Count | None = 500
    checkpoint_minutes: Positive | None = 10
    log_steps: Count = 10
    device: Name = "auto"
    threads: Count | None = None
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    tensorboard: bool = False

    @model_validator(mode="after")
    def _revisions_rise(self) -> Self:
        steps = [step for step, _ in self.revisions]
        in_order = steps == sorted(set(steps)) and all(step < length for step, length in self.revisions)
        if steps and not (in_order and steps[-1] < (self.max_steps or 0)):
            raise ValueError("`revisions` belong to the `max_steps` of the run that wrote them; remove them")
        return self


# The settings of `training` that say where and how a run is carried out, and do not change what it learns.
MACHINE_SETTINGS = {
    *("device", "threads", "accumulation", "gradient_checkpointing", "tensorboard", "log_steps"),
    *("checkpoint_steps", "checkpoint_minutes"),
}


class MethodSection(Section):
    """The settings of one of `training/methods`. A config without the section does not use the method."""

    # Whether a run with it writes `<section>.png`.
    plotted: ClassVar[bool] = False


class RDrop(MethodSection):
    """The `rdrop` section."""

    weight: Weight | Literal["learned"] = 1.0
    divergence: Literal["sigmoid", "softmax"] = "sigmoid"
    start: Fraction = 0.2
    ramp: Fraction = 0.15
    rate: Positive = 0.05
    max_weight: Positive = 3.0


class Vat(MethodSection):
    """The `vat` section: virtual adversarial training."""

    weight: Weight = 0.3
    radius: Positive = 0.05
    start: Fraction = 0.2
    ramp: Fraction = 0.15


class Adversary(MethodSection):
    """The `adversary` section: the language adversary."""

    plotted = True
    weight: Weight | Literal["learned"] = "learned"
    loss: Literal["confusion", "reversal"] = "confusion"
    start: Fraction = 0.65
    target: Annotated[float, Field(gt=0, lt=1)] = 0.94
    rate: Positive = 0.2
    damping: Weight = 8.0
    max_weight: Positive = 10.0
    hidden_size: Count = 256
    learning_rate: Positive = 2e-3
    extra_steps: Natural = 5


class TranslationConsistency(MethodSection):
    """The `translation_consistency` section."""

    weight: Weight | Literal["learned"] = "learned"
    start: Fraction = 0.5


class SelfTraining(MethodSection):
    """The `self_training` section."""

    weight: Weight = 0.5
    start: Fraction = 0.5
    masking: Fraction = 0.15
    hold_rate: bool = True


class Distillation(MethodSection):
    """The `distillation` section."""

    teacher: PathOrName
    weight: Weight = 2.0
    swaps: Natural | Auto = "auto"


class Retention(MethodSection):
    """The `retention` section: how a `start_from` model keeps what it knew."""

    weight: Weight = 1.0
    replay: bool = True


class Gaps(MethodSection):
    """The `gaps` section: how incomplete annotation is learned from."""

    start: Fraction = 0.15
    above: Number = -3.0


METHOD_SECTIONS: dict[str, type[MethodSection]] = {
    "rdrop": RDrop,
    "vat": Vat,
    "adversary": Adversary,
    "translation_consistency": TranslationConsistency,
    "self_training": SelfTraining,
    "distillation": Distillation,
    "retention": Retention,
    "gaps": Gaps,
}


class Config(Section):
    """A whole config, as the user gave it. `training/planning/` resolves what it leaves open."""

    version: Count = CONFIG_VERSION
    output_dir: PathOrName = "runs/default"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    data: Data
    model: Model = Model()
    training: Training = Training()
    rdrop: RDrop | None = None
    vat: Vat | None = None
    adversary: Adversary | None = None
    translation_consistency: TranslationConsistency | None = None
    self_training: SelfTraining | None = None
    distillation: Distillation | None = None
    # These two act only where a source says that it needs them.
    retention: Retention | None = Retention()
    gaps: Gaps = Gaps()

    @property
    def keeps_earlier_model(self) -> bool:
        """Whether the run trains on from a model, and is held to what that knew."""
        return bool(self.model.start_from and self.retention and self.retention.weight and self.retention.replay)

    def method_sections(self) -> dict[str, MethodSection]:
        """The methods' sections that are not null, by name."""
        return {name: section for name, section in self if isinstance(section, MethodSection)}

    def models(self) -> dict[str, str]:
        """The trained models that the run reads, by dotted key."""
        teacher = self.distillation.teacher if self.distillation else None
        named = {"model.start_from": self.model.start_from, "distillation.teacher": teacher}
        return {key: name for key, name in named.items() if name}

    @model_validator(mode="before")
    @classmethod
    def _not_newer(cls, value: Any) -> Any:
        version = value.get("version") if isinstance(value, dict) else None
        if isinstance(version, int) and version > CONFIG_VERSION:
            raise ValueError(f"config version {version} is newer than this gpner reads ({CONFIG_VERSION}); upgrade it")
        return value

    @model_validator(mode="after")
    def _methods_have_data(self) -> Self:
        if self.translation_consistency and self.translation_consistency.weight and not self.data.parallel:
            raise ValueError("`translation_consistency` needs translations in `data.parallel`")
        if self.self_training and self.self_training.weight and not self.data.unlabeled:
            raise ValueError("`self_training` needs text in `data.unlabeled`")
        return self
