"""A run's folder: which files in it are the run's, who may write them, and what they record."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from globalpointer_ner.config import Config, Source, read_yaml
from globalpointer_ner.config.migrations import without_removed
from globalpointer_ner.config.yaml_text import dump_yaml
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
from globalpointer_ner.training.launch import is_main_process
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.planning.resolved import resolved_config
from globalpointer_ner.training.run_record import FORMAT_VERSION, HELD_OUT_FILE, RunRecord, record_from
from globalpointer_ner.training.trained_on import TRAINED_ON_FILE, texts_of_run

_NOT_IN_RECORDS = {"labels", "complete", "weak"}


class RunFolder:
    """The paths in a run's folder, and the reading and writing of them."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.model = self.path / "model"
        self.checkpoints = self.path / "checkpoints"
        self.metrics = self.path / "metrics.jsonl"
        self.record_file = self.path / "run.json"
        self.summary = self.path / "summary.json"
        self.config = self.path / "resolved.yaml"
        self.held_out = self.path / HELD_OUT_FILE
        self.mentions = self.path / "mentions.json"
        self.trained_on = self.path / TRAINED_ON_FILE
        self.curves = self.path / "curves.png"
        self.tensorboard = self.path / "tensorboard"

    @classmethod
    def of_model(cls, model: Path | None) -> "RunFolder | None":
        """The run in whose folder a model lies, if it does."""
        run = cls(model.resolve().parent) if model else None
        return run if run and model and run.model == model.resolve() and run.config.is_file() else None

    def plot(self, method: str) -> Path:
        return self.path / f"{method}.png"

    def contents(self) -> list[Path]:
        """What the run that is recorded here has written. Anything else is the user's, and is never touched."""
        try:
            record = self.record()
        except ModelError:  # A `run.json` that is not ours.
            return []
        if not record:
            return []
        files = {self.path / name: recorded for name, recorded in record.files.items()}
        unedited = [path for path, known in files.items() if path.is_file() and known in (None, file_digest(path))]
        return [path for path in [*self._written_by(record.config), *unedited] if path.exists()]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for this process, and tidy what a killed run left in it."""
        with locked_folder(self.path, "run", "output_dir"):
            atomic.recover(self.path)
            atomic.recover(self.checkpoints)
            yield

    @contextmanager
    def claimed(self, config: Config, splits: Splits, resume: bool, overwrite: bool) -> Iterator[None]:
        """Hold the folder for a run that may write in it. Among several processes only the first writes."""
        if not is_main_process():
            yield
            return
        with self.locked():
            self._check_claim(config, splits, resume, overwrite)
            yield

    def record(self) -> RunRecord | None:
        """What `run.json` holds; None if no run has begun here."""
        if not self.record_file.exists():
            return None
        stored = self.read(self.record_file)
        try:
            return record_from(stored, self.config)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(self.record_file, first_line(error)) from None

    def _check_claim(self, config: Config, splits: Splits, resume: bool, overwrite: bool) -> None:
        """Refuse to replace a run unasked or a user's file at all, or to continue a run that has changed."""
        if resume and overwrite:
            raise UsageError("--resume and --overwrite contradict each other", hint="Give one of them.")
        if resume and (record := self.record()):
            if changes := record.differences(config, splits.hashes()):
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
        return Config.model_validate(without_removed(self.read(self.record_file)["config"]) | here)

    def labelled_data(self) -> dict[str, Any]:
        """The run's `data` section, without its unlabelled text, for another run that starts in any folder."""
        record = self._begun()
        data = read_yaml(self.config)["data"]
        home = record.working_directory

        def found(path: str) -> str:
            return str(home / path) if (home / path).exists() and home != Path.cwd() else path

        kept = {key: value for key, value in data.items() if key not in ("unlabeled", "parallel", "agreement")}
        for split in {"train", "dev", "test"} & kept.keys():
            kept[split] = [source | {"path": found(source["path"])} for source in kept[split]]
        return record.config.data.model_dump(include={"hold_out", "split_version"}) | kept

    def warn_if_changed(self, splits: Splits) -> None:
        record = self._begun()
        if record.config.model.start_from:  # Such a run rearranges its splits, so their digests say nothing.
            return
        recorded = record.data
        now = splits.hashes()
        if changed := [split for split in ("train", "dev", "test") if recorded.get(split) != now.get(split)]:
            logger.warning("The %s data has changed since %s was trained and scored.", " and ".join(changed), self.path)

    def clear(self) -> None:
        """Remove the run, and nothing else."""
        # The summary marks a run as finished and the record says what is ours, so they go first and last.
        for path in sorted(self.contents(), key=lambda path: (path != self.summary, path == self.record_file)):
            if path == self.model:
                remove_model(path)
            elif path == self.checkpoints:
                remove_checkpoints(path)
            elif path == self.tensorboard:
                for log in path.glob("events.out.tfevents.*"):
                    log.unlink()
                with suppress(OSError):
                    path.rmdir()
            elif path != self.record_file or not any(each.exists() for each in (self.model, self.checkpoints)):
                path.unlink()

    def start(self, config: Config, plan: Plan, splits: Splits) -> None:
        """Clear away an earlier run, and record what this one is made of."""
        self.clear()
        data = {name: _as_lines(documents) for name, documents in _data_files(config, splits).items()}
        files = {name: digest(text) for name, text in data.items()}
        record = RunRecord(config, splits.hashes(), files, plan, plan.revision)
        self._write_record(record, self._repeatable_data(config))
        data[self.mentions.name] = json.dumps({"format_version": 1, "mentions": sorted(mentions(splits.train))})
        data[TRAINED_ON_FILE] = json.dumps({"format_version": 1, "trained_on": texts_of_run(config, splits).dump()})
        for name, text in data.items():
            with atomic.write_file(self.path / name) as stream:
                stream.write(text)

    def revise(self, plan: Plan) -> None:
        """Record the plan as the clock has changed it."""
        self._write_record(replace(self._begun(), plan=plan), read_yaml(self.config)["data"])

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

    def _write_record(self, record: RunRecord, data: dict[str, Any]) -> None:
        """Write `run.json`, and `resolved.yaml` with this `data` section."""
        assert record.plan
        atomic.write_json(self.record_file, record.to_json())
        settings = resolved_config(record.config, record.plan) | {"data": data}
        with atomic.write_file(self.config) as stream:
            stream.write(dump_yaml(settings))

    def _begun(self) -> RunRecord:
        """The record of a run that is known to be here."""
        record = self.record()
        if record is None:
            raise damaged(self.record_file, "")
        return record

    def _written_by(self, config: Config) -> list[Path]:
        plotted = (name for name, section in config.method_sections().items() if section.plotted)
        paths = [self.record_file, self.config, self.mentions, self.trained_on, self.metrics, self.summary, self.curves]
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
    return {**given, HELD_OUT_FILE: splits.held_out} if splits.dev_held_out and splits.has_dev else {**given}


def _as_lines(documents: Iterable[Document]) -> str:
    return "".join(json.dumps(to_record(document), default=str) + "\n" for document in documents)
