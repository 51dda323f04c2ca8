"""The plan of a run: every choice that its config left open, made once. `planning/` makes it, and the rest reads it."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import SerializeAsAny, field_validator

from globalpointer_ner.config.schema import METHOD_SECTIONS, MethodSection, Training
from globalpointer_ner.config.values import Section
from globalpointer_ner.encoding.pretrained import Pretrained, load_pretrained
from globalpointer_ner.storage.model_folder import ModelSettings, find_model


class TrainingPlan(Training):
    """The config's `training` section with no `auto` left, and the values that no config sets.

    Attributes:
        minutes: The time budget, while the clock may still move `max_steps`. None when the run's length is fixed.
        epochs: None when only `max_steps` limits the run.
        vector_learning_rate: That of the vectors for capitals and line breaks; None for the head's.
        clip: The largest gradient norm.
        keep_checkpoints: How many are kept, so that a damaged one has another to fall back on.
    """

    epochs: int | None  # type: ignore[assignment]
    learning_rate: float
    layer_decay: float
    dev_margin: float
    precision: Literal["fp32", "bf16", "fp16"]
    vector_learning_rate: float | None
    clip: float = 1.0
    keep_checkpoints: int = 2


class Plan(Section):
    """Everything that decides what a run learns, apart from its data.

    Attributes:
        encoder: The pretrained encoder's name or folder. With `from_model`, those of the gpner model to train on from.
        revision: The encoder's commit on the hub, so that a resumed run reads the same one.
        layers: How many of the encoder's layers are kept; None for all.
        dropout: None keeps the encoder's own rates.
        model: The settings that the model is saved with, before dev sets its threshold and calibration.
        tune_threshold: False when the config names the threshold.
        methods: The sections of the methods that are on, by name.
    """

    seed: int
    encoder: str
    from_model: bool
    revision: str | None
    layers: int | None
    dropout: float | None
    model: ModelSettings
    tune_threshold: bool
    training: TrainingPlan
    methods: dict[str, SerializeAsAny[MethodSection]]

    def load_pretrained(self) -> Pretrained:
        """The encoder's configuration and tokenizer."""
        name = str(find_model(self.encoder).resolve()) if self.from_model else self.encoder
        return load_pretrained(name, self.revision)

    def with_training(self, **changes: Any) -> Self:
        """A copy with these values of `training`."""
        return self.model_copy(update={"training": self.training.model_copy(update=changes)})

    @field_validator("methods", mode="before")
    @classmethod
    def _as_sections(cls, methods: Mapping[str, Any]) -> dict[str, MethodSection]:
        return {name: METHOD_SECTIONS[name].model_validate(section) for name, section in methods.items()}
