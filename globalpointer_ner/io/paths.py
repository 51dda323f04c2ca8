"""Find the files that a path means: those of a folder, a glob or a zip archive."""

import glob
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from globalpointer_ner.errors import DataError, Findings, first_line, suggest
from globalpointer_ner.io.files import MAX_UNPACKED_BYTES, STANDARD_INPUT, unpacks_too_large

MAX_ARCHIVE_FILES = 100_000
_NOT_DATA = re.compile(r"(readme|licen[cs]e)(\..*)?|.*\.conf|thumbs\.db|desktop\.ini|typesystem\.xml", re.IGNORECASE)


def expand(pattern: str, findings: Findings) -> list[Path]:
    """The files of a file, folder or glob, in a stable order. A `datasets` folder stands for itself."""
    path = Path(pattern).expanduser()
    if pattern == STANDARD_INPUT:
        return [path]
    matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        neighbours = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggest(path.name, neighbours)
        hint = hint if hint.startswith("Did") else f"Relative paths start from the working directory, {Path.cwd()}."
        raise DataError("no such file or folder", pattern, hint)
    files = list(dict.fromkeys(file for match in matches for file in _walk(match, findings)))
    if path.is_dir() or not path.exists():
        files = [file for file in files if not is_standard_output(file)]
    if not files:
        raise DataError("holds no files", pattern, "Give a folder that holds your data.")
    return files


def is_standard_output(path: Path) -> bool:
    """Whether the shell sends this process's output to the file. Reading that would never end."""
    with suppress(OSError, ValueError, AttributeError):  # Standard output may be closed, or no file.
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    return False


def is_saved_dataset(path: Path) -> bool:
    return any((path / name).is_file() for name in ("dataset_dict.json", "dataset_info.json"))


def _walk(path: Path, findings: Findings) -> Iterator[Path]:
    if not path.is_dir() or is_saved_dataset(path):
        yield path
        return
    children = [child for child in sorted(path.iterdir()) if not child.name.startswith((".", "__"))]
    if (path / f"{path.name}.py") in children or (children and all(child.suffix == ".py" for child in children)):
        hint = "Use the dataset's Parquet version, or point to local data files."
        raise DataError(f"holds a dataset script, which `datasets` no longer runs. {hint}", str(path))
    for child in children:
        if _NOT_DATA.fullmatch(child.name):
            findings.notice("not data", str(child), "passed over, as its name says that it is not data")
        else:
            yield from _walk(child, findings)


@contextmanager
def unzipped(path: Path, findings: Findings) -> Iterator[dict[Path, str]]:
    """An archive's files, each with its name for messages, for as long as the block lasts."""
    with TemporaryDirectory(prefix="gpner-") as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                # `zipfile` unpacks no more than the size that an archive states.
                members = archive.infolist()
                if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                    raise unpacks_too_large(str(path))
                if len(members) > MAX_ARCHIVE_FILES:
                    raise DataError(f"holds over {MAX_ARCHIVE_FILES:,} files", str(path), "Unpack it yourself.")
                archive.extractall(folder)
        except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise DataError(f"cannot be unpacked: {first_line(error)}", str(path), "Unpack it yourself.") from None
        passed = Findings()
        names = {each: str(path / each.relative_to(folder)) for each in _walk(Path(folder), passed)}
        findings.extend(replace(each, location=each.location.replace(folder, str(path))) for each in passed)
        yield names
