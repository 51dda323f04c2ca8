"""A run's folder: which files in it are the run's, who may write them, and what they record."""

import json
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from globalpointer_ner import __version__
from globalpointer_ner.config import Config, Source, read_yaml
from globalpointer_ner.config.history import earlier_defaults, resume_changes
from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import ConfigError, Findings, ModelError, UsageError, first_line, logger
from globalpointer_ner.evaluation.breakdown import mentions
from globalpointer_ner.io.formats.span_records import to_record
from globalpointer_ner.io.sources import read_documents, source_files
from globalpointer_ner.storage import atomic
from globalpointer_ner.storage.checkpoints import remove_checkpoints
from globalpointer_ner.storage.digests import digest, file_digest
from globalpointer_ner.storage.locks import locked_folder
from globalpointer_ner.storage.model_files import own_files, remove_model
from globalpointer_ner.storage.model_folder import check_version, damaged

FORMAT_VERSION = 3
_PACKAGES = ("torch", "transformers", "tokenizers", "accelerate", "numpy")
_NOT_IN_RECORDS = {"labels", "complete"}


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
        self.tensorboard = self.path / "tensorboard"

    def plot(self, method: str) -> Path:
        return self.path / f"{method}.png"

    def contents(self) -> list[Path]:
        """What the run that is recorded here has written. Anything else is the user's, and is never touched."""
        record = self._recorded()
        if not record:
            return []
        config = Config.model_validate(record["config"])
        # Format 1 kept no list, and held data out if the config gave no dev.
        data = record.get("files", {} if config.data.dev else {self.held_out.name: None})
        files = {self.path / name: recorded for name, recorded in data.items()}
        unedited = [path for path, known in files.items() if path.is_file() and known in (None, file_digest(path))]
        return [path for path in [*self._written_by(config), *unedited] if path.exists()]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for this process, and tidy what a killed run left in it."""
        with locked_folder(self.path, "run", "output_dir"):
            atomic.recover(self.path)
            atomic.recover(self.checkpoints)
            yield

    def defaults_in_force(self, config: Config) -> dict[str, Any]:
        """For a run that an earlier release began, that release's defaults for what `config` leaves unset."""
        return earlier_defaults(config, self.read(self.record)) if self.record.exists() else {}

    def plan(self) -> dict[str, Any]:
        """What was chosen for the run when it began."""
        record = self.read(self.record)
        if record["format_version"] > 1:
            return dict(record["plan"])
        # These are fitted otherwise now, where the data has a stray annotation.
        fitted = read_yaml(self.config)["model"]
        return {f"model.{key}": fitted[key] for key in ("max_length", "max_span", "decoding")}

    def check_claim(self, config: Config, splits: Splits, resume: bool, overwrite: bool) -> None:
        """Refuse to replace a run unasked or a user's file at all, or to continue a run that has changed."""
        if resume and overwrite:
            raise UsageError("--resume and --overwrite contradict each other", hint="Give one of them.")
        if resume and self.record.exists():
            if changes := resume_changes(config, splits.hashes(), self.read(self.record)):
                hint = "Undo the change, or start again with --overwrite."
                raise ConfigError(f"cannot resume: {'; '.join(changes)}", str(self.path), hint)
            return
        self.refuse_earlier_run(overwrite)
        ours = self.contents()
        for path in [*self._written_by(config), *(self.path / name for name in _data_files(config, splits))]:
            if path not in ours and (path.is_file() or any(path.glob("*"))):
                message = "is not as a run wrote it, so it may be your own, and this run would replace it"
                raise UsageError(message, str(path), "Move it, or choose another `output_dir`.")
        self._protect_inputs(config, ours)

    def refuse_earlier_run(self, overwrite: bool) -> None:
        if not overwrite and self.contents():
            hint = "Continue it with --resume, replace it with --overwrite, or choose another `output_dir`."
            raise UsageError("already holds a run", str(self.path), hint)

    def own_config(self) -> Config:
        """The config that began the run, with the run's copies in place of any data that was in memory."""
        here = {"data": read_yaml(self.config)["data"], "output_dir": self.path}
        return Config.model_validate(self.read(self.record)["config"] | here)

    def labelled_data(self) -> dict[str, Any]:
        """The run's `data` section, without its unlabelled text, for another run that starts in any folder."""
        record, data = self.read(self.record), read_yaml(self.config)["data"]
        home = Path(record.get("working_directory", ""))

        def found(path: str) -> str:
            return str(home / path) if (home / path).exists() and home != Path.cwd() else path

        kept = {key: value for key, value in data.items() if key not in ("unlabeled", "parallel", "agreement")}
        for split in {"train", "dev", "test"} & kept.keys():
            kept[split] = [source | {"path": found(source["path"])} for source in kept[split]]
        return {"hold_out": "shuffled", **kept} if record["format_version"] == 1 else kept

    def warn_if_changed(self, splits: Splits) -> None:
        recorded, now = self.read(self.record)["data"], splits.hashes()
        if changed := [split for split in ("train", "dev", "test") if recorded.get(split) != now.get(split)]:
            logger.warning("The %s data has changed since %s was trained and scored.", " and ".join(changed), self.path)

    def clear(self) -> None:
        """Remove the run, and nothing else."""
        # The summary marks a run as finished and the record says what is ours, so they go first and last.
        for path in sorted(self.contents(), key=lambda path: (path != self.summary, path == self.record)):
            if path == self.model:
                remove_model(path)
            elif path == self.checkpoints:
                remove_checkpoints(path)
            elif path == self.tensorboard:
                for log in path.glob("events.out.tfevents.*"):
                    log.unlink()
                with suppress(OSError):
                    path.rmdir()
            elif path != self.record or not any(each.exists() for each in (self.model, self.checkpoints)):
                path.unlink()

    def start(
        self, config: Config, plan: Mapping[str, Any], resolved: Mapping[str, Any], splits: Splits, revision: str | None
    ) -> None:
        """Clear away an earlier run, and record what this one is made of."""
        self.clear()
        data = {name: _as_lines(documents) for name, documents in _data_files(config, splits).items()}
        versions = {"gpner": __version__, "python": platform.python_version()}
        record = {
            "format_version": FORMAT_VERSION,
            "seed": config.seed,
            "working_directory": str(Path.cwd()),
            "encoder_revision": revision,
            "versions": versions | {name: metadata.version(name) for name in _PACKAGES},
            "data": splits.hashes(),
            "config": config.model_dump(),
            "plan": plan,
            "files": {name: digest(text) for name, text in data.items()},
        }
        atomic.write_json(self.record, record)
        repeatable = with_changes(config, {**plan, **resolved})
        settings = repeatable.model_dump() | {"data": self._repeatable_data(config)}
        texts = data | {
            self.config.name: yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
            self.mentions.name: json.dumps({"format_version": 1, "mentions": sorted(mentions(splits.train))}),
        }
        for name, text in texts.items():
            with atomic.write_file(self.path / name) as stream:
                stream.write(text)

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

    def _repeatable_data(self, config: Config) -> dict[str, Any]:
        """The `data` section, with the run's own copy in place of each source that was in memory."""
        copies = {id(source): str(self.path.resolve() / name) for name, source in _in_memory(config).items()}

        def written(value: Any) -> Any:
            if isinstance(value, Source):
                if id(value) not in copies:
                    return value.model_dump(exclude_defaults=True)
                return {"path": copies[id(value)], **value.model_dump(exclude_defaults=True, include=_NOT_IN_RECORDS)}
            if isinstance(value, dict):
                return {key: written(each) for key, each in value.items()}
            return list(map(written, value)) if isinstance(value, list) else value

        return {key: written(getattr(config.data, key)) for key in config.data.model_dump(exclude_defaults=True)}

    def _recorded(self) -> dict[str, Any] | None:
        """None if there is no `run.json`, or one that is not ours."""
        try:
            record = self.read(self.record)
        except ModelError:
            return None
        return record if {"config", "data", "versions"} <= record.keys() else None

    def _written_by(self, config: Config) -> list[Path]:
        plotted = (name for name, section in config.method_sections().items() if section.plotted)
        paths = [self.record, self.config, self.mentions, self.metrics, self.summary, self.curves]
        paths += [self.model, self.checkpoints, *(self.plot(name) for name in plotted)]
        return [*paths, self.tensorboard] if config.training.tensorboard else paths

    def _protect_inputs(self, config: Config, ours: list[Path]) -> None:
        doomed = {path.resolve() for path in ours if path.is_file()}
        for file in (file for source in config.data.sources() for file in source_files(source)):
            if file.resolve() in doomed:
                raise UsageError(
                    "is data for this run, and would be lost with the old one", str(file), "Move it first."
                )
        for key, name in config.models().items():
            if own_files(self.model) and Path(name).expanduser().resolve() in (
                self.path.resolve(),
                self.model.resolve(),
            ):
                raise ConfigError("is the model that this run would replace", key, "Change `output_dir`.")


def _in_memory(config: Config) -> dict[str, Source]:
    given = (source for source in config.data.sources() if source.documents is not None)
    return {f"given-{number}.jsonl": source for number, source in enumerate(given, 1)}


def _data_files(config: Config, splits: Splits) -> dict[str, Iterable[Document]]:
    """The documents that a run writes out, by file name."""
    given = {name: read_documents(source, Findings()) for name, source in _in_memory(config).items()}
    return {**given, "held-out.jsonl": splits.held_out} if splits.dev_held_out else {**given}


def _as_lines(documents: Iterable[Document]) -> str:
    return "".join(json.dumps(to_record(document), default=str) + "\n" for document in documents)
