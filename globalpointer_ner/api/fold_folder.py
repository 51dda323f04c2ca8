"""The folder in which `crossval` and `review` keep their folds, so that the same command continues them."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from globalpointer_ner.api.fold_predictions import FoldPrediction
from globalpointer_ner.errors import UsageError, logger
from globalpointer_ner.storage import atomic
from globalpointer_ner.storage.locks import LOCK_FILE, locked_folder
from globalpointer_ner.training.run_folder import RunFolder

FORMAT_VERSION = 2
_FOLD_FILE = re.compile(r"fold-[\d-]+(\.json)?")


@dataclass(frozen=True)
class FoldResult:
    """What is kept of a fold's model.

    Attributes:
        predictions: One for each passage of the fold.
        seconds: The time to train and predict.
    """

    predictions: list[FoldPrediction]
    steps: int
    seconds: float
    predicting_seconds: float


_RESULT = TypeAdapter(FoldResult)


class FoldFolder:
    """It holds `<command>.json`, a result for each finished model, and the run of the one in training."""

    def __init__(self, path: Path, command: str) -> None:
        self.path = path
        self._command = command
        self._marker = path / f"{command}.json"

    @contextmanager
    def claimed(self, fingerprint: str) -> Iterator[None]:
        """Hold the folder, and clear it of the folds of other data or settings."""
        in_use = any(not path.name.startswith(".") for path in self.path.glob("*"))
        if self.path.is_file() or (in_use and not self._marker.exists()):
            message = f"holds files that are not a {self._command}'s"
            raise UsageError(message, str(self.path), "Choose another folder with --folder.")
        marker = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint}
        with locked_folder(self.path, self._command, "--folder"):
            if self._marker.exists() and RunFolder(self.path).read(self._marker) != marker:
                logger.info(
                    "The data or the settings have changed since %s was written, so it starts again.", self.path
                )
                self._clear()
            atomic.write_json(self._marker, marker)
            yield

    def result(self, name: str) -> FoldResult | None:
        """None if that model is still to be trained, or its result is damaged."""
        try:
            return _RESULT.validate_python(json.loads((self.path / f"{name}.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def store(self, name: str, result: FoldResult) -> None:
        with atomic.write_file(self.path / f"{name}.json") as stream:
            json.dump(asdict(result), stream)

    def run(self, name: str) -> Path:
        return self.path / name

    def remove_run(self, name: str) -> None:
        path = self.run(name)
        RunFolder(path).clear()
        (path / LOCK_FILE).unlink(missing_ok=True)
        with suppress(OSError):  # It is gone already, or holds something of the user's.
            path.rmdir()

    def _clear(self) -> None:
        for path in [path for path in self.path.iterdir() if _FOLD_FILE.fullmatch(path.name)]:
            if path.is_dir():
                self.remove_run(path.name)
            else:
                path.unlink()
