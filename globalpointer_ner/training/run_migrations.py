"""Take up a run of format 1 to 3. It recorded no whole plan, so it is planned again, and held to what it did record."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from globalpointer_ner.config import apply_overrides, read_yaml
from globalpointer_ner.config.migrations import removed_in_use
from globalpointer_ner.errors import ModelError
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting, find_model, read_settings
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.planning.start_from import DECISIONS

# The removed settings that a stopped run keeps. Those of `training` are fields of its plan.
_KEPT_TRAINING = ("vector_learning_rate", "clip", "keep_checkpoints")
_KEPT = {"model.rope", "model.split_tokens", *(f"training.{key}" for key in _KEPT_TRAINING)}
# The keys of `model` whose `auto` a run resolved. Formats 1 and 2 have no projection.
_RESOLVED_MODEL = ("max_length", "max_span", "decoding", "whole_words", "projection")


@dataclass(frozen=True)
class PartialPlan:
    """What a run of format 1 to 3 recorded of its plan.

    Attributes:
        choices: What was chosen for the run, by dotted key of the config. With these, planning repeats it.
        kept: Its values of removed settings, by dotted key, which it goes on with.
        lost: A sentence for each other removed setting that had an effect on it.
        model: The settings of the model that it has saved, if any.
    """

    choices: Mapping[str, Any]
    kept: Mapping[str, Any]
    lost: list[str]
    model: ModelSettings | None

    @classmethod
    def read(cls, stored: Mapping[str, Any], resolved: Path) -> Self:
        """The partial plan in the content of `run.json`, and in the `resolved.yaml` at this path."""
        recorded = stored.get("plan", {})
        settings = apply_overrides(stored["config"], recorded)
        if stored["format_version"] <= 2 and settings.get("adversary"):
            settings = apply_overrides(settings, {"adversary.relative": False})
        removed = removed_in_use(settings)
        choices = {"training.minutes": None, **_resolved_choices(resolved), **recorded}
        return cls(
            choices={key: value for key, value in choices.items() if key not in _KEPT},
            kept={"training.vector_learning_rate": None}
            | {each.key: each.value for each in removed if each.key in _KEPT},
            lost=[str(each) for each in removed if each.key not in _KEPT],
            model=_saved_model(resolved.with_name("model")),
        )

    def applied_to(self, plan: Plan) -> Plan:
        """A plan that was made with `choices`, with the rest of what the run recorded."""
        training = {key: self.kept[f"training.{key}"] for key in _KEPT_TRAINING if f"training.{key}" in self.kept}
        return plan.with_training(**training).model_copy(update={"model": self._model_settings(plan)})

    def _model_settings(self, plan: Plan) -> ModelSettings:
        if self.model:
            # Today's rules may cut tokens and limit spans otherwise than those that the run began with.
            planned = {key: getattr(plan.model, key) for key in (*DECISIONS, "training", "trained_on", "legacy")}
            return self.model.model_copy(update=planned)
        splitting = plan.model.splitting
        if not self.kept.get("model.split_tokens", True):
            inherited = read_settings(find_model(plan.encoder)).splitting if plan.from_model else Splitting()
            splitting = splitting.model_copy(update={"rules": inherited.rules, "pieces": inherited.pieces})
        rope = self.kept.get("model.rope", plan.model.rope)
        return plan.model.model_copy(update={"splitting": splitting, "rope": rope})


def _resolved_choices(resolved: Path) -> dict[str, Any]:
    """The choices that stand only in `resolved.yaml`."""
    if not resolved.is_file():
        return {}
    settings = read_yaml(resolved)
    model = {f"model.{key}": value for key, value in settings["model"].items() if key in _RESOLVED_MODEL}
    return {"training.epochs": settings["training"]["epochs"], **model}


def _saved_model(folder: Path) -> ModelSettings | None:
    try:
        return read_settings(folder)
    except ModelError:  # The run has yet to save one, or will replace a damaged one.
        return None
