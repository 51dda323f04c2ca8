"""Hold a config against the record of a run that it is to continue, which an earlier release may have begun."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.config.migration import FIRST_ADVERSARY
from globalpointer_ner.config.schema import Config

# What runs of each format and earlier did, wherever a default has changed since or a setting is new.
_UP_TO_FORMAT: dict[int, dict[str, Any]] = {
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
        "rdrop.target": 0.2,
        **{f"adversary.{key}": value for key, value in FIRST_ADVERSARY.items()},
        "translation_consistency.statistic": "tokens",
        "translation_consistency.weight": 0.1,
        "self_training.hold_rate": False,
    },
}
# These may change between a stop and its resume. The data is compared by content, not by its settings.
_FREE: Any = {
    "version": True,
    "output_dir": True,
    "data": True,
    "training": {
        *("device", "threads", "accumulation", "gradient_checkpointing", "tensorboard", "log_steps"),
        *("checkpoint_steps", "checkpoint_minutes", "keep_checkpoints"),
    },
}


def earlier_defaults(config: Config, record: Mapping[str, Any]) -> dict[str, Any]:
    """By dotted key, the values that the recorded run had for what `config` leaves unset."""
    defaults = _unset(config, record["format_version"])
    # Format 1 recorded its choice as if the config had named it.
    if record["format_version"] == 1 and config.model.encoder == "auto":
        chosen = record["config"]["model"]
        defaults |= {"model.encoder": chosen["encoder"], "model.layers": config.model.layers or chosen["layers"]}
    return defaults


def resume_changes(config: Config, hashes: Mapping[str, str], record: Mapping[str, Any]) -> list[str]:
    """Each difference that would make the rest of the run another run."""
    recorded = Config.model_validate(record["config"])
    recorded = with_changes(recorded, _unset(recorded, record["format_version"]))
    before, now = (_flatten(each.model_dump(exclude=_FREE)) for each in (recorded, config))
    changes = [
        f"{key} was {before.get(key)} and is now {now.get(key)}"
        for key in sorted({*before, *now})
        if before.get(key) != now.get(key)
    ]
    parts = (key for key in sorted({*hashes, *record["data"]}) if hashes.get(key) != record["data"].get(key))
    return changes + [f"the content of data.{key} has changed" for key in parts]


def _unset(config: Config, version: int) -> dict[str, Any]:
    def unset(dotted: str) -> bool:
        name, key = dotted.split(".")
        section: BaseModel | None = getattr(config, name)
        return section is not None and key not in section.model_fields_set

    tables = (table for last, table in _UP_TO_FORMAT.items() if version <= last)
    return {dotted: value for table in tables for dotted, value in table.items() if unset(dotted)}


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
