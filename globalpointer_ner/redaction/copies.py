"""Which files are copied, in which format and where to. Everything is checked before anything is written."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError, UsageError, logger, suggest
from globalpointer_ner.redaction.formats import csv_rows, json_values, text
from globalpointer_ner.redaction.formats.base import Format, TextFormat
from globalpointer_ner.redaction.formats.parquet import Parquet

# By the values of the `format` option, each with its suffixes.
FORMATS: dict[str, tuple[Format, tuple[str, ...]]] = {
    "text": (TextFormat(text.split), ("", ".txt", ".text", ".md", ".markdown", ".rst", ".log")),
    "html": (TextFormat(text.split), (".html", ".htm", ".xhtml", ".xml")),
    "jsonl": (TextFormat(json_values.split_lines), (".jsonl", ".jsonlines", ".ndjson")),
    "json": (TextFormat(json_values.split_list), (".json",)),
    "csv": (TextFormat(csv_rows.split), (".csv",)),
    "tsv": (TextFormat(csv_rows.split), (".tsv",)),
    "parquet": (Parquet(), (".parquet",)),
}
_BINARY_SIGNATURES = (
    b"PAR1",
    b"BZh91AY",
    b"\xfd7zXZ",
    b"\x28\xb5\x2f\xfd",
    b"PK\x03\x04",
    b"%PDF-",
    b"\xd0\xcf\x11\xe0",
)


@dataclass(frozen=True)
class Copy:
    """An input file. `name` is its path within the output folder."""

    path: Path
    name: Path
    source: Source
    format: Format


def plan_copies(sources: Sequence[Source]) -> list[Copy]:
    """A file keeps its name, and a folder's files keep their paths within it."""
    copies: dict[str, Copy] = {}
    for source in sources:
        for path, name in _files(source.path):
            copy = Copy(path, name, source, _format_of(path, source))
            # The output may be on a file system that ignores letter case.
            first = copies.setdefault(str(name).casefold(), copy)
            if not first.path.samefile(path):
                hint = "Give a folder that holds both, or redact them into different folders."
                raise UsageError(f"would have the same name in the output as {first.path}", str(path), hint)
    return list(copies.values())


def refuse_overwriting(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse a target that is an input, by its own name or through a link, or that is no ordinary file."""
    read = {_file_id(path) for path in inputs if path.exists()}
    for target in filter(Path.exists, targets):
        if _file_id(target) in read:
            raise UsageError("is also an input, and would be lost", str(target), "Write outside the inputs' folder.")
        if not target.is_file():
            raise UsageError("is in the way, and is not a file", str(target), "Move it, or write elsewhere.")


def _file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _files(pattern: str) -> list[tuple[Path, Path]]:
    """Unlike `io.paths.expand`, this passes over no README, and gives each file its name in the output."""
    given = Path(pattern).expanduser()
    matches = [given] if given.exists() else sorted(map(Path, glob.glob(str(given), recursive=True)))  # noqa: PTH207
    if not matches:
        raise DataError("no such file or folder", pattern, "Give files, folders or patterns. Pipes are not read.")
    if given.exists():
        root = given if given.is_dir() else given.parent
    else:
        root = next(folder for folder in given.parents if folder.exists())
    files = [(path, path.relative_to(root)) for match in matches for path in _walk(match, frozenset())]
    if not files:
        raise DataError("holds no files", pattern, "Give a folder that holds your documents.")
    return files


def _walk(path: Path, above: frozenset[Path]) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif not path.is_dir():
        raise DataError("is a pipe, a device or a broken link", str(path), "Give ordinary files.")
    elif path.resolve() not in above:
        children = sorted(path.iterdir())
        shown = [child for child in children if not child.name.startswith(".")]
        if len(shown) < len(children):
            logger.info("%s: its hidden files and folders are not copied.", path)
        for child in shown:
            yield from _walk(child, above | {path.resolve()})


def _format_of(path: Path, source: Source) -> Format:
    if source.format and source.format not in FORMATS:
        raise UsageError(f"the format `{source.format}` cannot be redacted", hint=suggest(source.format, FORMATS))
    _, suffix = os.path.splitext(path.name.lower().removesuffix(".gz"))  # noqa: PTH122
    name = source.format or next((name for name, (_, suffixes) in FORMATS.items() if suffix in suffixes), None)
    if name is None:
        hint = "Text, HTML, JSON, CSV and Parquet can, gzipped or not. If it is one of them, give --format."
        raise DataError(f"a {suffix} file cannot be redacted", str(path), hint)
    with path.open("rb") as file:
        # With `encoding` set, nothing else would keep these from being read as text.
        if name != "parquet" and file.read(8).startswith(_BINARY_SIGNATURES):
            raise DataError(f"is not {name}, but a binary file", str(path), "Unpack it, or save it as text.")
    return FORMATS[name][0]
