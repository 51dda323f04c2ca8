"""Choose the format of an output from `--to` and its suffix, and check that it can be written there."""

import re
from pathlib import Path

from globalpointer_ner.errors import UsageError, suggest
from globalpointer_ner.io.files import format_suffix
from globalpointer_ner.io.formats.registry import WRITERS

_TABLE_SUFFIXES = (".parquet", ".csv", ".tsv")
_OTHER_COMPRESSION = (".zip", ".bz2", ".xz", ".zst")
# Other programs, and gpner itself, would refuse JSON Lines under these names.
_RESERVED_SUFFIXES = (
    *_TABLE_SUFFIXES,
    *(".xlsx", ".xls", ".ods", ".arrow", ".feather", ".orc"),
    *(".spacy", ".conllu", ".conllup", ".bmes", ".ann", ".xmi", ".pubtator"),
)


def document_format(to: str | None, output: Path | None, any_suffix: bool = True) -> str:
    """The name of the writer that `to` asks for, or else the output's suffix, or else jsonl.

    Args:
        any_suffix: If False, a suffix that stands for no format is an error.
    """
    suffix = format_suffix(output)
    name = to or next((name for name, writer in WRITERS.items() if suffix in writer.suffixes), None)
    hint = f"End it in .jsonl, .conll or .csv, or name a format (--to, or `format` in Python): {', '.join(WRITERS)}."
    if name is None and suffix in _RESERVED_SUFFIXES:
        raise UsageError(f"cannot write {suffix} files", str(output), hint)
    if name is None and suffix and not any_suffix:
        raise UsageError("does not say which format to write", str(output), hint)
    format = re.sub(r"[-_ ]", "", (name or "jsonl").lower())
    if format not in WRITERS:
        raise UsageError(f"cannot write the format `{name}`", "--to", suggest(format, WRITERS))
    if not WRITERS[format].to_folder:
        _check_file(output)
    elif output is None or (output.exists() and (not output.is_dir() or any(output.iterdir()))):
        raise UsageError(f"{format} needs a folder of its own", "--output", "Name one that is new or empty.")
    return format


def table_format(to: str | None, output: Path | None) -> str | None:
    """parquet, csv or tsv if a table with a row for each text is wanted, and else None."""
    by_suffix = format_suffix(output)[1:] if format_suffix(output) in _TABLE_SUFFIXES else None
    format = {"parquet": "parquet", "tsv": "tsv", "table": by_suffix or "csv"}.get(to.lower()) if to else by_suffix
    if format == "parquet" and output is None:
        raise UsageError("Parquet needs a file", "--output", "Name one, or use --to tsv.")
    if format == "parquet" and output and output.suffix.lower() == ".gz":
        raise UsageError("Parquet is compressed already", str(output), "Leave out the .gz.")
    if format:
        _check_file(output)
    return format


def _check_file(output: Path | None) -> None:
    if format_suffix(output) in _OTHER_COMPRESSION:
        raise UsageError(f"cannot write {format_suffix(output)} files", str(output), "End it in .gz to compress it.")
    if output and output.is_dir():
        raise UsageError("is a folder", str(output), "Give --output a file's name.")
