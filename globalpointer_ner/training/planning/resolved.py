"""A plan, written back as a config."""

from typing import Any

from globalpointer_ner.config import Config
from globalpointer_ner.training.plan import Plan


def resolved_config(config: Config, plan: Plan) -> dict[str, Any]:
    """The settings that repeat a planned run on any machine, as `resolved.yaml` holds them."""
    model = config.model.model_dump() | {"layers": plan.layers, "dropout": plan.dropout}
    if not plan.from_model:
        model["encoder"] = plan.encoder
    fitted = {"head", "max_length", "max_span", "decoding", "whole_words", "capitals", "projection"}
    model |= plan.model.model_dump(include=fitted)
    training = plan.training.model_dump(mode="json") | {"minutes": None, "epochs": plan.training.epochs or "auto"}
    methods = {name: section.model_dump() for name, section in plan.methods.items()}
    return config.model_dump() | {"model": model, "training": training} | methods
