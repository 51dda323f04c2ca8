"""What earlier releases stored, in today's terms: their configs, and the defaults that their runs began with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from globalpointer_ner.config.schema import Config
from globalpointer_ner.errors import logger

# The adversary of config version 1: plain gradient reversal on the encoder's states.
_FIRST_ADVERSARY: dict[str, Any] = {"loss": "reversal", "start": 0.0, "target": 0.9, "rate": 0.05, "damping": 1.0}
_IN_UNITS_OF_LAMBDA = ("weight", "rate", "damping", "max_weight")
# What `translation_consistency.weight: auto` stood for.
_AUTO_TRANSLATION_WEIGHT = 0.5

# What runs of each format and earlier did, wherever a default has changed since or a setting is new.
_DEFAULTS_UP_TO_FORMAT: dict[int, dict[str, Any]] = {
    1: {
        "data.hold_out": "shuffled",
        "model.breaks": False,
        "model.markup": False,
        "model.respell": False,
        "model.nesting": "any",
        "training.recase": 0.0,
        "training.relayout": 0.0,
    },
    2: {
        "model.projection": None,
        **{f"adversary.{key}": value for key, value in _FIRST_ADVERSARY.items()},
        "translation_consistency.weight": 0.1,
        "self_training.hold_rate": False,
    },
    3: {
        "adversary.start": 0.0,
        "translation_consistency.weight": _AUTO_TRANSLATION_WEIGHT,
        "data.split_version": 1,
        "model.head": "globalpointer",
        "training.dev_margin": 0.0,
        "training.recase": 0.2,
        "retention.replay": False,
    },
}

# Settings that were removed. For each, the value that it now always has, and what became of the others.
_REMOVED: dict[str, tuple[Any, str]] = {
    "model.rope": (True, "a new head always has rotary position embedding"),
    "model.split_tokens": (True, "a new model always cuts the tokens that training entities end inside"),
    "training.vector_learning_rate": (None, "in a new run it follows from `head_learning_rate`"),
    "training.clip": (1.0, "a new run clips the gradient's norm at 1"),
    "training.keep_checkpoints": (2, "a new run keeps two"),
    "distillation.targets": ("scores", "a student always learns from its teacher's scores"),
    "rdrop.share": (0.5, "a learned weight holds the divergence to a fraction of the task loss"),
    "rdrop.target": (None, "a learned weight holds the divergence to a fraction of the task loss"),
    "vat.dropout": (True, "the changed pass always has dropout"),
    "translation_consistency.statistic": ("spans", "the original's entities are always carried over as spans"),
    "adversary.relative": (True, "λ always counts in units of the task loss"),
}


@dataclass(frozen=True)
class RemovedSetting:
    """A removed setting's dotted key, and the value that a config gave it."""

    key: str
    value: Any

    def __str__(self) -> str:
        return f"`{self.key}: {self.value}` is no longer a setting: {_REMOVED[self.key][1]}."


def removed_in_use(settings: Mapping[str, Any]) -> list[RemovedSetting]:
    """The removed settings to which a stored config gives another value than they now have."""
    found = []
    for dotted, (value, _) in _REMOVED.items():
        name, key = dotted.split(".")
        section = settings.get(name)
        if isinstance(section, Mapping) and section.get(key, value) != value:
            found.append(RemovedSetting(dotted, section[key]))
    return found


def without_removed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A stored config without the settings and values that are gone."""
    kept = dict(settings)
    for name, section in settings.items():
        if isinstance(section, Mapping):
            kept[name] = {key: value for key, value in section.items() if f"{name}.{key}" not in _REMOVED}
    translation = kept.get("translation_consistency")
    if isinstance(translation, Mapping) and translation.get("weight") == "auto":
        kept["translation_consistency"] = {**translation, "weight": _AUTO_TRANSLATION_WEIGHT}
    return kept


def migrated(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A config file's settings, as today's version spells them. A warning names each removed one that had an effect."""
    for setting in removed_in_use(settings):
        logger.warning("%s Remove it.", setting)
    return without_removed(_with_first_adversary(settings))


def _with_first_adversary(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """A config of version 1 that gives λ a number gets the adversary for which that number was chosen."""
    adversary = settings.get("adversary")
    model = settings.get("model", {})
    if settings.get("version") != 1 or not isinstance(adversary, dict) or not isinstance(model, dict):
        return settings
    numbers = any(adversary.get(key, "learned") != "learned" for key in _IN_UNITS_OF_LAMBDA)
    if not numbers or {"loss", "relative"} & adversary.keys():
        return settings
    logger.warning("This config is of version 1, whose λ was absolute: %s.", _REMOVED["adversary.relative"][1])
    return {**settings, "adversary": _FIRST_ADVERSARY | adversary, "model": {"projection": None} | model}


def earlier_defaults(config: Config, run_format: int) -> dict[str, Any]:
    """By dotted key, the values that a run of this format had for what `config` leaves unset."""

    def is_unset(dotted: str) -> bool:
        name, key = dotted.split(".")
        section: BaseModel | None = getattr(config, name)
        return section is not None and key not in section.model_fields_set

    defaults: dict[str, Any] = {}
    for last_format, table in sorted(_DEFAULTS_UP_TO_FORMAT.items(), reverse=True):
        if run_format <= last_format:
            defaults |= {dotted: value for dotted, value in table.items() if is_unset(dotted)}
    return defaults
