"""A run's folder: who may write to it, what it records, and when a run may continue in it."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
import yaml

from globalpointer_ner import __version__, atomic
from globalpointer_ner.config import Config
from globalpointer_ner.errors import ConfigError, UsageError, first_line
from globalpointer_ner.model_folder import check_version, damaged

FORMAT_VERSION = 1
_PACKAGES = ("torch", "transformers", "tokenizers", "accelerate", "numpy")
# These may change between a stop and its resume. The data is compared by content, not by its settings.
_FREE = {
    "output_dir": True,
    "data": True,
    "training": {
        *("device", "threads", "accumulation", "gradient_checkpointing", "tensorboard", "log_steps"),
        *("checkpoint_steps", "checkpoint_minutes", "keep_checkpoints"),
    },
}


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.model = self.path / "model"
        self.checkpoints = self.path / "checkpoints"
        self.metrics = self.path / "metrics.jsonl"
        self.record = self.path / "run.json"
        self.summary = self.path / "summary.json"
        self.config = self.path / "resolved.yaml"
        self.held_out = self.path / "held-out.jsonl"
        self.mentions = self.path / "mentions.json"
        self.curves = self.path / "curves.png"
        self.adversary_plot = self.path / "adversary.png"
        self.tensorboard = self.path / "tensorboard"

    def contents(self) -> list[Path]:
        """What a run has written here. Any other file is the user's, and is never touched."""
        return [path for path in vars(self).values() if path != self.path and path.exists()]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process dies, so a kill leaves none behind."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self.path / ".lock", timeout=0)
            lock.acquire()
        except filelock.Timeout:
            raise UsageError("another run is writing here", str(self.path), "Choose another `output_dir`.") from None
        except OSError as error:
            raise UsageError(f"cannot be written: {error.strerror}", str(self.path), "Check `output_dir`.") from None
        try:
            atomic.recover(self.path)
            atomic.recover(self.checkpoints)
            yield
        finally:
            lock.release()

    def check_claim(self, config: Config, hashes: dict[str, str], resume: bool, overwrite: bool) -> None:
        """Refuse to replace a run unasked, or to continue one whose settings or data have changed."""
        if resume and overwrite:
            raise UsageError("--resume and --overwrite contradict each other", hint="Give one of them.")
        if overwrite and config.model.start_from:
            start = Path(config.model.start_from).expanduser().resolve()
            if start in (self.path.resolve(), self.model.resolve()):
                raise ConfigError(
                    "is the model that this run would replace", "model.start_from", "Change `output_dir`."
                )
        if overwrite or not self.contents():
            return
        if not resume or not self.record.exists():
            hint = "Continue it with --resume, replace it with --overwrite, or choose another `output_dir`."
            raise UsageError("already holds a run", str(self.path), hint)
        record = self.read(self.record)
        before = _flatten(Config.model_validate(record["config"]).model_dump(exclude=_FREE))  # type: ignore[arg-type]
        now = _flatten(config.model_dump(exclude=_FREE))  # type: ignore[arg-type]
        changes = [
            f"{key} was {before.get(key)} and is now {now.get(key)}"
            for key in sorted({*before, *now})
            if before.get(key) != now.get(key)
        ]
        parts = sorted({*hashes, *record["data"]})
        changes += [
            f"the content of data.{key} has changed" for key in parts if hashes.get(key) != record["data"].get(key)
        ]
        if changes:
            hint = "Undo the change, or start again with --overwrite."
            raise ConfigError(f"cannot resume: {'; '.join(changes)}", str(self.path), hint)

    def start(self, config: Config, resolved: Config, hashes: dict[str, str], revision: str | None) -> None:
        """Clear away an earlier run, and record what this one is made of."""
        # The summary marks a run as finished and the record as begun, so they go first and last.
        for path in sorted(self.contents(), key=lambda path: (path != self.summary, path == self.record)):
            atomic.remove(path)
        versions = {"gpner": __version__, "python": platform.python_version()}
        record = {
            "format_version": FORMAT_VERSION,
            "seed": config.seed,
            "encoder_revision": revision,
            "versions": versions | {name: metadata.version(name) for name in _PACKAGES},
            "data": hashes,
            "config": config.model_dump(),
        }
        atomic.write_json(self.record, record)
        settings = resolved.model_dump() | {"data": resolved.data.model_dump(exclude_defaults=True)}
        with atomic.write_file(self.config) as stream:
            yaml.safe_dump(settings, stream, sort_keys=False, allow_unicode=True)

    def read(self, path: Path) -> dict[str, Any]:
        try:
            stored = json.loads(path.read_bytes())
            check_version(stored["format_version"], FORMAT_VERSION, str(path))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(path, first_line(error)) from None
        return dict(stored)

    def events(self) -> list[dict[str, Any]]:
        """A last line that a kill cut short is left out."""
        lines = self.metrics.read_text(encoding="utf-8").split("\n")[:-1] if self.metrics.exists() else []
        return [json.loads(line) for line in lines]

    def rewind(self, step: int) -> None:
        """Forget the events after `step`, which are about to happen again."""
        kept = [event for event in self.events() if event["step"] <= step]
        with atomic.write_file(self.metrics) as stream:
            stream.writelines(json.dumps(event) + "\n" for event in kept)

    def log(self, event: dict[str, Any]) -> None:
        with self.metrics.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps(event, allow_nan=False) + "\n")


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
