"""Find the files that a path means, and turn their bytes into numbered lines."""

import codecs
import glob
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from globalpointer_ner.errors import DataError, Findings, first_line, suggest

STANDARD_INPUT = "-"
MAX_RECORD_CHARACTERS = 50_000_000
_BLOCK = 1 << 20
_NOT_DATA = re.compile(r"(readme|licen[cs]e)(\..*)?|.*\.conf|thumbs\.db|desktop\.ini", re.IGNORECASE)
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_ENCODING_HINT = "Save it as UTF-8, or name its encoding with the `encoding` option: cp1252, gb18030, utf-16-le, ..."

Line = tuple[int, str]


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
    if not files:
        raise DataError("holds no files", pattern, "Give a folder that holds your data.")
    return files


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
def open_text(path: Path, encoding: str | None, findings: Findings) -> Iterator[TextIO]:
    """Text with its line ends untouched. Gzip and byte-order marks are recognised by content."""
    piped = str(path) == STANDARD_INPUT
    name = display_name(path)
    try:
        raw: Any = io.BufferedReader(_Borrowed()) if piped else path.open("rb")
        with raw:
            stream: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            head = stream.peek(4096)[:4096]
            marked = next((codec for mark, codec in _MARKS.items() if head.startswith(mark)), None)
            encoding = marked or encoding
            if not encoding and (head.startswith(b"PK\x03\x04") or head.count(0) > 1 + len(head) // 50):
                hint = f"Export a spreadsheet as CSV, and unpack an archive. If it is text: {_ENCODING_HINT}"
                raise DataError("is binary, or UTF-16 without a byte-order mark", name, hint)
            if not encoding and raw.seekable():
                encoding = _utf8_or_western(stream, name, findings)
                stream.seek(0)
            yield io.TextIOWrapper(stream, encoding=encoding or "utf-8", newline="")
    except UnicodeError as error:
        raise DataError(f"is not {encoding or 'UTF-8'} text: {first_line(error)}", name, _ENCODING_HINT) from None
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"cannot be read: {getattr(error, 'strerror', None) or error}", name) from None


def display_name(path: Path) -> str:
    return "<stdin>" if str(path) == STANDARD_INPUT else str(path)


def numbered_lines(stream: TextIO, name: str, limit: int = MAX_RECORD_CHARACTERS) -> Iterator[Line]:
    """Lines with their ends. Only LF, CRLF and CR end one: U+2028 and U+0085 belong to the text."""
    for number, line in enumerate(iter(lambda: stream.readline(limit + 1), ""), 1):
        if len(line) > limit:
            raise too_large(f"{name}:{number}", limit)
        yield number, line


def too_large(location: str, limit: int = MAX_RECORD_CHARACTERS) -> DataError:
    return DataError(f"a record is longer than {limit:,} characters", location, "Split it into smaller records.")


class _Borrowed(io.RawIOBase):
    """Standard input, which closing must leave open."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        source: Any = sys.stdin.buffer
        return int(source.readinto1(buffer))


def _utf8_or_western(stream: Any, name: str, findings: Findings) -> str:
    """UTF-8, or Windows-1252 where odd bytes stand alone among ASCII as accents do. The rest is too ambiguous."""
    decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
    seen_utf8 = False
    while True:
        block = stream.read(_BLOCK)
        try:
            seen_utf8 |= not decoder.decode(block, final=not block).isascii()
        except UnicodeDecodeError as error:
            line += block.count(b"\n", 0, error.start)
            around = block[max(0, error.start - 12) : error.start + 12]
            break
        if not block:
            return "utf-8"
        line += block.count(b"\n")
    runs = re.findall(rb"[\x80-\xff]+", block)
    lone = sum(len(run) == 1 for run in runs)
    seen_utf8 |= sum(bool(run.decode("utf-8", "ignore")) for run in runs) > len(runs) / 20
    if seen_utf8 or not runs or lone < 0.7 * len(runs) or re.search(rb"[\x81\x8d\x8f\x90\x9d]", block):
        raise DataError(f"is not UTF-8, near {around!r}", f"{name}:{line}", _ENCODING_HINT)
    sample = " ".join(around.decode("cp1252").split())
    message = f"is not UTF-8, so it is read as Latin-1 (cp1252): {sample!r}. If that looks wrong, set `encoding`"
    findings.warn("encoding", f"{name}:{line}", message)
    return "cp1252"
