"""Refuse an output that would replace one of a command's inputs, or a part of a model or run."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from globalpointer_ner.errors import ConfigError, UsageError

if TYPE_CHECKING:
    from globalpointer_ner.config import Source

Given = str | Path | None
# What gpner and transformers save in a model's folder, for any kind of tokenizer.
_MODEL_FILE = re.compile(
    r"(gpner|checksums|config|tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab)\.json|(vocab|merges)\.txt"
    r"|readme\.md|.+\.(model|safetensors|safetensors\.index\.json)|model\.onnx.*",
    re.IGNORECASE,
)


def protect_inputs(output: Path | None, sources: Sequence["Source"] = (), others: Iterable[Given] = ()) -> None:
    """Refuse an output that would replace an input, or one of gpner's files in any model's or run's folder.

    Args:
        sources: The data that the command reads.
        others: Whatever else it was given: a config, a model, a baseline. None and names that are no path are passed
            over, as the command has its own words for them.
    """
    if output is None:
        _protect_from_redirection(sources)
        return
    if _is_stored(output):
        raise UsageError("is part of a model or a run, which it would damage", str(output), "Write to another file.")
    # A device or a named pipe is written to, never replaced.
    if not output.is_file() and not output.is_dir():
        return
    written = output.stat()
    if any(os.path.samestat(written, read) for read in _inputs(sources, others)):
        raise UsageError("is also an input, and would be lost", str(output), "Write to another file.")


def _protect_from_redirection(sources: Sequence["Source"]) -> None:
    """Refuse an input that standard output goes to. Within a folder or glob, such a file is passed over instead."""
    from globalpointer_ner.io.paths import is_standard_output

    for source in sources:
        if is_standard_output(Path(source.path).expanduser()):
            raise UsageError("is both an input and where the output goes", source.path, "Write to another file.")


def _is_stored(output: Path) -> bool:
    """Whether it is, or links to, a model's or a run's file. One not yet there counts, as it would be loaded."""
    from globalpointer_ner.storage.model_folder import SETTINGS_FILE

    for path in (output.parent.resolve() / output.name, output.resolve()):
        if (path.parent / SETTINGS_FILE).is_file() and _MODEL_FILE.fullmatch(path.name):
            return True
        for folder in path.parents:
            if (folder / "run.json").is_file() and (folder / "resolved.yaml").is_file():
                from globalpointer_ner.training.run_folder import RunFolder

                run = RunFolder(folder)
                # Beside a model's own files, its folder may hold the user's.
                if any(path == own or (own != run.model and own in path.parents) for own in run.contents()):
                    return True
    return False


def _inputs(sources: Sequence["Source"], others: Iterable[Given]) -> Iterator[os.stat_result]:
    from globalpointer_ner.io.files import STANDARD_INPUT
    from globalpointer_ner.io.sources import source_files

    paths = [path for source in sources for path in source_files(source)]
    if Path(STANDARD_INPUT) in paths:
        with suppress(OSError):
            yield os.fstat(sys.stdin.fileno())
    for other in filter(None, [*others, *(source.tags for source in sources)]):
        path = Path(other).expanduser()
        paths += [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    for path in paths:
        yield from (file.stat() for file in _read_with(path) if file.exists())


def _read_with(path: Path) -> list[Path]:
    """A path, and the files that reading it opens."""
    from globalpointer_ner.storage.model_folder import SETTINGS_FILE
    from globalpointer_ner.taggers.tagger_file import TaggerFile, is_tagger_file

    if is_tagger_file(path):
        with suppress(ConfigError):  # A config, or a tagger file that the command will refuse.
            named = [each for each in TaggerFile.read(path).paths() if not is_tagger_file(each)]
            return [path, *(file for each in named for file in _read_with(each))]
    if path.is_dir():
        for folder in (path, path / "model"):
            if (folder / SETTINGS_FILE).is_file():
                return [folder, *(file for file in folder.iterdir() if _MODEL_FILE.fullmatch(file.name))]
        return [path, *path.rglob("*")]
    # brat keeps a document in two files, and either one names both.
    return [path, path.with_suffix(".txt"), path.with_suffix(".ann")] if path.suffix in (".txt", ".ann") else [path]
