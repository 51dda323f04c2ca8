"""A run's folder: which files in it are the run's, and what they record. `run_claim.py` says who may write them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from globalpointer_ner.config import Config, read_yaml
from globalpointer_ner.config.migrations import without_removed
from globalpointer_ner.config.yaml_text import dump_yaml
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.errors import ModelError, UsageError, first_line, logger
from globalpointer_ner.evaluation.breakdown import mentions
from globalpointer_ner.storage import atomic
from globalpointer_ner.storage.checkpoints import remove_checkpoints
from globalpointer_ner.storage.digests import digest, file_digest
from globalpointer_ner.storage.locks import locked_folder
from globalpointer_ner.storage.model_files import remove_model
from globalpointer_ner.storage.model_folder import check_version, damaged
from globalpointer_ner.training.data_copies import as_jsonl, data_files, repeatable_data
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.planning.resolved import resolved_config
from globalpointer_ner.training.run_record import FORMAT_VERSION, HELD_OUT_FILE, RunRecord, record_from
from globalpointer_ner.training.trained_on import TRAINED_ON_FILE, texts_of_run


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
        """The path of a method's own plot."""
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
        return [path for path in [*self.written_by(record.config), *unedited] if path.exists()]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for this process, and tidy what a killed run left in it."""
        with locked_folder(self.path, "run", "output_dir"):
            atomic.recover(self.path)
            atomic.recover(self.checkpoints)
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

    def refuse_earlier_run(self, overwrite: bool) -> None:
        """Refuse a folder that holds a run, unless that is to be replaced."""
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
            kept[split] = [
                source | {key: found(source[key]) for key in ("path", "tags") if source.get(key)}
                for source in kept[split]
            ]
        return record.config.data.model_dump(include={"hold_out", "split_version"}) | kept

    def warn_if_changed(self, splits: Splits) -> None:
        """Warn if this labelled data is not what the run recorded."""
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
        data = {name: as_jsonl(documents) for name, documents in data_files(config, splits).items()}
        files = {name: digest(text) for name, text in data.items()}
        record = RunRecord(config, splits.hashes(), files, plan, plan.revision)
        self._write_record(record, repeatable_data(config, self.path))
        data[self.mentions.name] = json.dumps({"format_version": 1, "mentions": sorted(mentions(splits.train))})
        data[TRAINED_ON_FILE] = json.dumps({"format_version": 1, "trained_on": texts_of_run(config, splits).dump()})
        for name, text in data.items():
            with atomic.write_file(self.path / name) as stream:
                stream.write(text)

    def revise(self, plan: Plan) -> None:
        """Record the plan as the clock has changed it."""
        self._write_record(replace(self._begun(), plan=plan), read_yaml(self.config)["data"])

    def read(self, path: Path) -> dict[str, Any]:
        """The content of `run.json` or `summary.json`."""
        try:
            stored = json.loads(path.read_bytes())
            check_version(stored["format_version"], FORMAT_VERSION, str(path))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(path, first_line(error)) from None
        return dict(stored)

    def events(self) -> list[dict[str, Any]]:
        """The events in `metrics.jsonl`. A last line that a kill cut short is left out."""
        lines = self.metrics.read_text(encoding="utf-8").split("\n")[:-1] if self.metrics.exists() else []
        return [json.loads(line) for line in lines]

    def rewind(self, step: int) -> None:
        """Forget the events after `step`, which are about to happen again."""
        kept = [event for event in self.events() if event["step"] <= step]
        with atomic.write_file(self.metrics) as stream:
            stream.writelines(json.dumps(event) + "\n" for event in kept)

    def log(self, event: dict[str, Any]) -> None:
        """Add an event to `metrics.jsonl`."""
        with self.metrics.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps(event, allow_nan=False) + "\n")

    def _write_record(self, record: RunRecord, data: dict[str, Any]) -> None:
        """Write `run.json`, and `resolved.yaml` with this `data` section."""
        assert isinstance(record.plan, Plan)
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

    def written_by(self, config: Config) -> list[Path]:
        """The paths that a run with this config writes, apart from its copies of data."""
        plotted = (name for name, section in config.method_sections().items() if section.plotted)
        paths = [self.record_file, self.config, self.mentions, self.trained_on, self.metrics, self.summary, self.curves]
        paths += [self.model, self.checkpoints, *(self.plot(name) for name in plotted)]
        return [*paths, self.tensorboard] if config.training.tensorboard else paths
