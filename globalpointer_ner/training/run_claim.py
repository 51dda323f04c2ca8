"""Whether a run may write in a folder: it never replaces another run unasked, nor a user's file or its own input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from globalpointer_ner.config import Config
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.errors import ConfigError, UsageError
from globalpointer_ner.io.sources import source_files
from globalpointer_ner.storage.model_files import own_files
from globalpointer_ner.training.data_copies import data_files
from globalpointer_ner.training.launch import is_main_process
from globalpointer_ner.training.run_folder import RunFolder


@contextmanager
def claimed(folder: RunFolder, config: Config, splits: Splits, resume: bool, overwrite: bool) -> Iterator[None]:
    """Hold the folder for a run that may write in it. Among several processes only the first writes."""
    if not is_main_process():
        yield
        return
    with folder.locked():
        _check_claim(folder, config, splits, resume, overwrite)
        yield


def _check_claim(folder: RunFolder, config: Config, splits: Splits, resume: bool, overwrite: bool) -> None:
    """Refuse to replace a run unasked or a user's file at all, or to continue a run that has changed."""
    if resume and overwrite:
        raise UsageError("--resume and --overwrite contradict each other", hint="Give one of them.")
    if resume and (record := folder.record()):
        if changes := record.differences(config, splits.hashes()):
            hint = "Undo the change, or start again with --overwrite."
            raise ConfigError(f"cannot resume: {'; '.join(changes)}", str(folder.path), hint)
        return
    folder.refuse_earlier_run(overwrite)
    ours = folder.contents()
    for path in [*folder.written_by(config), *(folder.path / name for name in data_files(config, splits))]:
        if path not in ours and (path.is_file() or any(path.glob("*"))):
            message = "is not as a run wrote it, so it may be your own, and this run would replace it"
            raise UsageError(message, str(path), "Move it, or choose another `output_dir`.")
    _protect_inputs(folder, config, ours)


def _protect_inputs(folder: RunFolder, config: Config, ours: list[Path]) -> None:
    """Refuse a run whose data or starting model would be removed with the earlier run."""
    doomed = {path.resolve() for path in ours if path.is_file()}
    for file in (file for source in config.data.sources() for file in source_files(source)):
        if file.resolve() in doomed:
            raise UsageError("is data for this run, and would be lost with the old one", str(file), "Move it first.")
    for key, name in config.models().items():
        is_here = Path(name).expanduser().resolve() in (folder.path.resolve(), folder.model.resolve())
        if is_here and own_files(folder.model):
            raise ConfigError("is the model that this run would replace", key, "Change `output_dir`.")
