"""What a format is, and what the formats that are text have in common."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol, TextIO

import regex

from globalpointer_ner.chunking import chunked
from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.files import Line, numbered_lines, open_text
from globalpointer_ner.redaction.edits import apply_edits
from globalpointer_ner.redaction.file_redactor import FileRedactor
from globalpointer_ner.redaction.records import Record

_HEAD_LINES = 20
_TAGGED_WORD = regex.compile(r"(?:[^\s,;]++[ \t,;]++){1,9}(?:O|[BI]-\w++)\s*+")
_BYTE_ORDER_MARK = "\ufeff"
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKED_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


class Format(Protocol):
    def read(self, path: Path, source: Source) -> Iterator[Record]:
        """The file's records. No error quotes the file."""

    def copy(self, path: Path, source: Source, target: Path, redactor: FileRedactor) -> None:
        """Write the redacted copy."""


@dataclass(frozen=True)
class TextFormat:
    """A format whose records, one after another, are the whole text of the file.

    Attributes:
        split: Makes the records from the file's lines, its name and the reading options.
    """

    split: Callable[[Iterator[Line], str, Source], Iterable[Record]]

    def read(self, path: Path, source: Source) -> Iterator[Record]:
        with _open(path, source) as stream:
            lines = numbered_lines(stream, str(path))
            head = list(islice(lines, _HEAD_LINES))
            if not source.format and _has_a_word_a_line(head):
                hint = (
                    "A tagger cannot read names that way. Make JSON Lines of it with `gpner convert`, and redact those."
                )
                raise DataError("has a word and its tag on each line", str(path), hint)
            yield from self.split(chain(head, lines), str(path), source)

    def copy(self, path: Path, source: Source, target: Path, redactor: FileRedactor) -> None:
        with _open(path, source) as original:
            buffer: Any = original.buffer
            is_gzipped = isinstance(buffer, gzip.GzipFile)
            head = buffer.peek(4)
            marked = next((name for name in _MARKED_ENCODINGS if head.startswith(_BYTE_ORDER_MARK.encode(name))), None)
            encoding = marked or original.encoding.lower().removesuffix("-sig")
        with ExitStack() as stack:
            file: Any = stack.enter_context(target.open("wb"))
            if is_gzipped:  # Without the original's header, which may hold a name.
                file = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file, mtime=0))
            # Only a label can lack a character in the file's encoding.
            stream = stack.enter_context(io.TextIOWrapper(file, encoding, errors="replace", newline=""))
            stream.write(_BYTE_ORDER_MARK if marked else "")
            for records in chunked(self.read(path, source), lambda record: len(record.source)):
                stream.writelines(_rewritten(records, redactor))


def _has_a_word_a_line(head: Sequence[Line]) -> bool:
    lines = [line for _, line in head if not line.isspace()]
    tagged = [line for line in lines if _TAGGED_WORD.fullmatch(line)]
    return 2 * len(tagged) > len(lines) and any(regex.search(r"\bB-", line) for line in tagged)


def _rewritten(records: Sequence[Record], redactor: FileRedactor) -> Iterator[str]:
    for record, edits in zip(records, redactor.edits(records), strict=True):
        yield apply_edits(record.source, chain.from_iterable(edits.values()))


@contextmanager
def _open(path: Path, source: Source) -> Iterator[TextIO]:
    try:
        with open_text(path, source.encoding) as stream:
            yield stream
    except DataError as error:
        if not isinstance(error.__context__, UnicodeError):
            raise
        # The usual message quotes the text.
        hint = "Name the encoding that it has with --encoding, such as cp1252, cp1250 or gb18030. The copy keeps it."
        raise DataError(f"is not {source.encoding or 'UTF-8'}", error.location, hint) from None
