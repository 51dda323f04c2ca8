"""A plan, written back as a config."""

from typing import Any

from globalpointer_ner.config import Config
from globalpointer_ner.config.schema import Training
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.planning.model_settings import resolved_limits


def resolved_config(config: Config, plan: Plan) -> dict[str, Any]:
    """The settings that repeat a planned run on any machine, as `resolved.yaml` holds them."""
    model = config.model.model_dump() | {"layers": plan.layers, "dropout": plan.dropout}
    if not plan.from_model:
        model["encoder"] = plan.encoder
        # With `start_from` these follow from the earlier model too, and stay as they were given.
        model |= resolved_limits(plan.model)
    model |= plan.model.model_dump(include={"head", "max_length", "capitals", "projection"})
    training = plan.training.model_dump(mode="json", include=set(Training.model_fields))
    training |= {"minutes": None, "epochs": plan.training.epochs or "auto"}
    methods = {name: section.model_dump() for name, section in plan.methods.items()}
    return config.model_dump() | {"model": model, "training": training} | methods
