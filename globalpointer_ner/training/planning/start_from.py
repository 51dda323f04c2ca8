"""The settings of a model that is trained on from an earlier one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Decoding, TextUnit
from globalpointer_ner.errors import ConfigError
from globalpointer_ner.storage.model_folder import Limits, ModelSettings

_FIXED = ("head", "head_size", "projection", "capitals")
# The fields of `ModelSettings` that turn logits into entities and their scores.
DECISIONS = ("threshold", "label_thresholds", "language_thresholds", "calibration")


def refuse_another_encoder(earlier: ModelSettings, layers: int, wanted: Model) -> None:
    """Refuse any encoder or `layers` but the earlier model's, which a copy of that run's config names."""
    names = {Path(earlier.training.get(key) or "auto").name for key in ("encoder", "base_model")}
    if Path(wanted.encoder).name not in {"auto", *names}:
        raise _fixed("encoder")
    if wanted.layers not in (None, layers):
        raise _fixed("layers")


def carry_over(earlier: ModelSettings, fitted: ModelSettings, wanted: Model) -> ModelSettings:
    """Keep the earlier model's head, label order, cuts, limits and thresholds, and add what the new data needs."""
    old, new = earlier.splitting, fitted.splitting
    kept = {key: getattr(earlier, key) for key in _FIXED}
    for key, value in (kept | {"breaks": old.breaks, "respell": old.recase}).items():
        if getattr(wanted, key) not in (Model.model_fields[key].default, value):
            raise _fixed(key)
    markup = new.markup and (old.markup or wanted.markup is True)
    reading = {
        "rules": list(dict.fromkeys(old.rules + new.rules)),
        "pieces": _united(old.pieces, new.pieces),
        "words": {},  # They are training text, which a new model folder must not hold.
        "markup": markup,
        "attributes": sorted({*old.attributes, *new.attributes}) if markup else [],
    }
    kept["rope"] = earlier.rope
    kept["labels"] = list(dict.fromkeys(earlier.labels + fitted.labels))
    kept["splitting"] = old.model_copy(update=reading)
    kept["smallest_unit"] = max(earlier.smallest_unit, fitted.smallest_unit, key=get_args(TextUnit).index)
    if wanted.threshold == "auto":
        kept |= {key: getattr(earlier, key) for key in DECISIONS}
    if wanted.nesting == "learned":
        kept |= _overlapping_pairs(earlier, fitted)
    # A flat top-up must not make a nested model flat.
    if wanted.decoding == "auto":
        kept["decoding"] = max(earlier.decoding, fitted.decoding, key=get_args(Decoding).index)
    if wanted.max_length == "auto":
        kept["max_length"] = max(earlier.max_length, fitted.max_length)
    limits = {label: _widest_limits(label, earlier, fitted, wanted) for label in kept["labels"]}
    return fitted.model_copy(update=kept).with_limits(limits)


def _fixed(key: str) -> ConfigError:
    return ConfigError("cannot change when `model.start_from` is set", f"model.{key}", "Remove one of the two.")


def _widest_limits(label: str, earlier: ModelSettings, fitted: ModelSettings, wanted: Model) -> Limits:
    """What lets the model find all of this label that either data has, unless the config sets a limit."""
    limits = Limits.widest([model.limits_of(label) for model in (earlier, fitted) if label in model.labels])
    chosen = {key: getattr(fitted, key) for key in ("max_span", "whole_words") if getattr(wanted, key) != "auto"}
    return limits.model_copy(update=chosen | {"blocks": limits.blocks and earlier.splitting.breaks})


def _overlapping_pairs(*models: ModelSettings) -> dict[str, Any]:
    """The labels that may overlap in either model. A flat one adds none, and one that allows any still does."""
    nested = [model for model in models if model.decoding != "flat"]
    if not nested or any(model.nesting is None for model in nested):
        return {"nesting": None, "sharing": None, "crossing": None}
    crossings = [model.crossing for model in nested if model.decoding == "all"]
    any_crossing = not crossings or None in crossings
    return {
        "nesting": _united(*(model.nesting or {} for model in nested)),
        "sharing": sorted({pair for model in nested for pair in model.sharing or ()}),
        "crossing": None if any_crossing else sorted({pair for own in crossings for pair in own or ()}),
    }


def _united(*mappings: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """For each key, all the values that any of the mappings has."""
    keys = dict.fromkeys(key for mapping in mappings for key in mapping)
    return {key: sorted({value for mapping in mappings for value in mapping.get(key, ())}) for key in keys}
