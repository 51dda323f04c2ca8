"""The settings of a model that is trained on from an earlier one."""

from collections.abc import Sequence
from typing import Any, get_args

from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Decoding, Document
from globalpointer_ner.errors import ConfigError, Findings
from globalpointer_ner.storage.model_folder import ModelSettings

_FIXED = ("head", "head_size", "rope", "projection", "capitals")


def carry_over(earlier: ModelSettings, fitted: ModelSettings, wanted: Model) -> ModelSettings:
    """Keep the earlier model's head, label order, cuts and reach, and add what the new data needs."""
    old, new = earlier.splitting, fitted.splitting
    kept = {key: getattr(earlier, key) for key in _FIXED}
    for key, value in (kept | {"breaks": old.breaks, "respell": old.recase, "encoder": None, "layers": None}).items():
        if getattr(wanted, key) not in (Model.model_fields[key].default, value):
            raise ConfigError("cannot change when `model.start_from` is set", f"model.{key}", "Remove one of the two.")
    cuts = {
        "rules": list(dict.fromkeys(old.rules + new.rules)),
        "words": old.words | new.words,
        "blocks": old.blocks and new.blocks,
        "markup": new.markup and (old.markup or wanted.markup is True),
    }
    kept |= _nestings(earlier, fitted) if wanted.nesting == "learned" else {}
    kept |= {key: value for key, value in _widest(earlier, fitted).items() if getattr(wanted, key) == "auto"}
    labels = list(dict.fromkeys(earlier.labels + fitted.labels))
    return fitted.model_copy(update={**kept, "labels": labels, "splitting": old.model_copy(update=cuts)})


def warn_of_forgetting(earlier: ModelSettings, train: Sequence[Document], findings: Findings) -> None:
    present = {span.label for document in train for span in document.spans}
    absent = [label for label in earlier.labels if label not in present and any(each.covers(label) for each in train)]
    if absent:
        message = (
            f"the new data has no {', '.join(absent)}, so the model will learn to stop finding them. "
            f"To keep them, give its source `labels: [{', '.join(sorted(present))}]`"
        )
        findings.warn("forgotten", "model.start_from", message)


def _nestings(*models: ModelSettings) -> dict[str, Any]:
    """Those of either model. A flat one adds none, and one that allows any still does."""
    nested = [model for model in models if model.decoding != "flat"]
    if not nested or any(model.nesting is None for model in nested):
        return {"nesting": None, "sharing": None}
    inside: dict[str, list[str]] = {}
    for model in nested:
        for outer, inner in (model.nesting or {}).items():
            inside[outer] = sorted({*inside.get(outer, ()), *inner})
    return {"nesting": inside, "sharing": sorted({pair for model in nested for pair in model.sharing or ()})}


def _widest(earlier: ModelSettings, fitted: ModelSettings) -> dict[str, Any]:
    """What lets the model find all that either data needs. A flat top-up must not make a nested model flat."""
    return {
        "decoding": max(earlier.decoding, fitted.decoding, key=get_args(Decoding).index),
        "max_span": earlier.max_span and fitted.max_span and max(earlier.max_span, fitted.max_span),
        "max_length": max(earlier.max_length, fitted.max_length),
        "whole_words": earlier.whole_words and fitted.whole_words,
    }
