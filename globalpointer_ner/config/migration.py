"""Keep the meaning of what a config of an earlier version names."""

from collections.abc import Mapping
from typing import Any

# Plain reversal on the encoder's states, with λ in absolute units.
FIRST_ADVERSARY: dict[str, Any] = {"loss": "reversal", "relative": False, "target": 0.9, "rate": 0.05, "damping": 1.0}
_IN_UNITS_OF_LAMBDA = ("weight", "rate", "damping", "max_weight")


def migrated(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A config of version 1 that gives λ a number gets the adversary for which that number was chosen."""
    adversary, model = settings.get("adversary"), settings.get("model", {})
    if settings.get("version") != 1 or not isinstance(adversary, dict) or not isinstance(model, dict):
        return dict(settings)
    numbers = any(adversary.get(key, "learned") != "learned" for key in _IN_UNITS_OF_LAMBDA)
    if not numbers or {"loss", "relative"} & adversary.keys():
        return dict(settings)
    return {**settings, "adversary": FIRST_ADVERSARY | adversary, "model": {"projection": None} | model}
