"""`run.json`: what a run was made of, so that it can be resumed, and its files told from the user's."""

import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from globalpointer_ner import __version__
from globalpointer_ner.config import Config
from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.config.migrations import earlier_defaults, without_removed
from globalpointer_ner.config.schema import MACHINE_SETTINGS
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.run_migrations import PartialPlan

FORMAT_VERSION = 4
HELD_OUT_FILE = "held-out.jsonl"
_PACKAGES = ("torch", "transformers", "tokenizers", "numpy")
# These may change between a stop and its resume. The data is compared by content, not by its settings.
_FREE: Any = {"version": True, "output_dir": True, "data": True, "training": MACHINE_SETTINGS}


@dataclass(frozen=True)
class RunRecord:
    """A run's record, of any format.

    Attributes:
        config: The config as it was given, with the defaults of the release that began the run.
        data: A digest of each split.
        files: The data files that the run wrote, each with its digest if that is known.
    """

    config: Config
    data: Mapping[str, str]
    files: Mapping[str, str | None]
    plan: Plan | PartialPlan
    encoder_revision: str | None
    working_directory: Path = field(default_factory=Path.cwd)
    format_version: int = FORMAT_VERSION

    def to_json(self) -> dict[str, Any]:
        """The content of `run.json`, in today's format."""
        assert isinstance(self.plan, Plan)
        versions = {"gpner": __version__, "python": platform.python_version()}
        return {
            "format_version": FORMAT_VERSION,
            "seed": self.config.seed,
            "working_directory": str(self.working_directory),
            "encoder_revision": self.encoder_revision,
            "versions": versions | {name: metadata.version(name) for name in _PACKAGES},
            "data": self.data,
            "config": self.config.model_dump(),
            "plan": self.plan.model_dump(mode="json"),
            "files": self.files,
        }

    def as_begun(self, config: Config) -> Config:
        """`config`, with the defaults that this run began with wherever it leaves a setting unset."""
        defaults = earlier_defaults(config, self.format_version)
        # Format 1 recorded its choice as if the config had named it.
        if self.format_version == 1 and config.model.encoder == "auto":
            chosen = self.config.model
            defaults |= {"model.encoder": chosen.encoder, "model.layers": config.model.layers or chosen.layers}
        return with_changes(config, defaults)

    def differences(self, config: Config, hashes: Mapping[str, str]) -> list[str]:
        """Each difference that would make the rest of the run another run."""
        before = _flatten(self.config.model_dump(exclude=_FREE))
        now = _flatten(config.model_dump(exclude=_FREE))
        changed = (key for key in sorted({*before, *now}) if before.get(key) != now.get(key))
        parts = (key for key in sorted({*hashes, *self.data}) if hashes.get(key) != self.data.get(key))
        return [
            *(f"{key} was {before.get(key)} and is now {now.get(key)}" for key in changed),
            *(f"the content of data.{key} has changed" for key in parts),
        ]


def record_from(stored: Mapping[str, Any], resolved: Path) -> RunRecord:
    """The record that `run.json` holds. `resolved` is the run's `resolved.yaml`, which earlier formats also need."""
    version = stored["format_version"]
    config = Config.model_validate(without_removed(stored["config"]))
    config = with_changes(config, earlier_defaults(config, version))
    # Format 1 kept no list of files, and held data out if the config gave no dev.
    files = stored.get("files", {} if config.data.dev else {HELD_OUT_FILE: None})
    return RunRecord(
        config=config,
        data=stored["data"],
        files=files,
        plan=Plan.model_validate(stored["plan"]) if version >= 4 else PartialPlan.read(stored, resolved),
        encoder_revision=stored.get("encoder_revision"),
        working_directory=Path(stored.get("working_directory", "")),
        format_version=version,
    )


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
