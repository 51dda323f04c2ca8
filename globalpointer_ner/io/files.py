"""Open a file as text, and read it as numbered lines within the limits on size."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from globalpointer_ner.errors import DataError, first_line
from globalpointer_ner.io.pipes import Pipe, standard_input

STANDARD_INPUT = "-"
MAX_RECORD_CHARACTERS = 50_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
HEAD_LINES = 5_000
_BLOCK = 1 << 20
_GZIP = b"\x1f\x8b"
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8-sig",
}
# What Windows and Excel save in, and so what a file that is not UTF-8 is likely to be.
_CODE_PAGES = (*(f"cp{number}" for number in (*range(1250, 1259), 874, 932, 949)), "gb18030", "big5", "iso8859-2")

Line = tuple[int, str]


@contextmanager
def open_text(path: Path, encoding: str | None, name: str | None = None) -> Iterator[TextIO]:
    """A file as text, with its line ends untouched. It may be gzipped.

    The encoding is that of its byte-order mark, or else the one that is named, or else UTF-8. It is never guessed,
    since code pages are too alike: a wrong one garbles names and raises no error.
    """
    name = name or display_name(path)
    try:
        with ExitStack() as stack:
            piped = str(path) == STANDARD_INPUT
            raw: Any = standard_input() if piped else stack.enter_context(path.open("rb", buffering=0))
            piped = piped or not raw.seekable()
            stream: Any = io.BufferedReader(Pipe(raw) if piped else raw)
            if stream.peek(2).startswith(_GZIP):
                stream = gzip.GzipFile(fileobj=stream)
            head = stream.peek(4096)[:4096]
            encoding = next((each for marks, each in _BYTE_ORDER_MARKS.items() if head.startswith(marks)), encoding)
            if not encoding and (head.startswith((b"PK\x03\x04", b"%PDF-")) or head.count(0) > 1 + len(head) // 50):
                hint = "Export a spreadsheet as CSV, and unpack an archive. For text, set `encoding: utf-16-le`."
                raise DataError("is binary, or UTF-16 without a byte-order mark", name, hint)
            text = io.TextIOWrapper(stream, encoding=encoding or "utf-8", newline="")
            try:
                yield text
            except UnicodeDecodeError as error:
                line = "" if piped else f":{_undecodable_line(text)}"
                raise _wrong_encoding(error, encoding or "UTF-8", name + line) from None
    except UnicodeError as error:
        raise DataError(f"is not {encoding}: {first_line(error)}", name, "Correct the `encoding` option.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"cannot be read: {getattr(error, 'strerror', None) or error}", name) from None


def _undecodable_line(text: io.TextIOWrapper) -> int:
    text.seek(0)
    text.reconfigure(errors="replace")
    lines = iter(lambda: text.readline(MAX_RECORD_CHARACTERS), "")
    return next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), 1)


def _wrong_encoding(error: UnicodeDecodeError, encoding: str, location: str) -> DataError:
    """An error that names the likely encoding, and shows the bytes at fault as that would read them."""
    import chardet

    likely = chardet.detect(error.object, include_encodings=_CODE_PAGES)["encoding"] or "cp1252"
    likely = codecs.lookup(likely).name
    before = error.object[: error.start].decode(likely, "replace")[-15:]
    sample = " ".join((before + error.object[error.start :].decode(likely, "replace")[:25]).split())
    hint = f"If that is right, set the option `encoding: {likely}`. Else name another, or save the file as UTF-8."
    if likely != "cp1252":
        hint += " Excel saves Western text as cp1252."
    return DataError(f"is not {encoding}. It looks like {likely}, in which it reads {sample!r}", location, hint)


def display_name(path: Path) -> str:
    return "<stdin>" if str(path) == STANDARD_INPUT else str(path)


def format_suffix(path: Path | None) -> str:
    """The suffix that says what a file holds: `.conll` for `a.CoNLL.gz`. A stream has none."""
    return Path(path.name.lower().removesuffix(".gz")).suffix if path else ""


def numbered_lines(stream: TextIO, name: str, before: str = "") -> Iterator[Line]:
    """Lines with their ends. Only LF, CRLF and CR end one: U+2028 and U+0085 belong to the text.

    Args:
        before: Whole lines that were already taken from the stream.
    """
    rest = iter(lambda: stream.readline(MAX_RECORD_CHARACTERS + 1), "")
    for number, line in enumerate(chain(re.findall(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n", before), rest), 1):
        if len(line) > MAX_RECORD_CHARACTERS:
            raise too_large(f"{name}:{number}")
        yield number, line


def join_lines(lines: Iterable[Line], location: str) -> str:
    """The lines as one text, which is refused as soon as it is too long for a record."""
    parts = []
    size = 0
    for _, line in lines:
        parts.append(line)
        size += len(line)
        if size > MAX_RECORD_CHARACTERS:
            raise too_large(location)
    return "".join(parts)


def too_large(location: str) -> DataError:
    message = f"a record is longer than {MAX_RECORD_CHARACTERS:,} characters"
    return DataError(message, location, "Split it into smaller records.")


def unpacks_too_large(location: str) -> DataError:
    message = f"is larger than {MAX_UNPACKED_BYTES:,} bytes when unpacked"
    return DataError(message, location, "Unpack it yourself, or split it into smaller files.")


class File(ExitStack):
    """A file that is opened as text on first use. Its head can be looked at, and then it can be read once.

    Args:
        line_by_line: From a pipe, the head is only what has arrived, so that a slow writer is answered at once.
    """

    def __init__(self, path: Path, name: str, encoding: str | None, line_by_line: bool = False) -> None:
        super().__init__()
        self.path = path
        self.name = name
        self.suffixes = [suffix.lower() for suffix in path.suffixes]
        self.notes: dict[str, Any] = {}  # What a format worked out when asked if it fits, for when it reads.
        self._encoding = encoding
        self._line_by_line = line_by_line
        self._taken: list[str] = []
        self._cut = False

    @cached_property
    def stream(self) -> TextIO:
        return self.enter_context(open_text(self.path, self._encoding, self.name))

    @cached_property
    def head(self) -> list[Line]:
        """The first lines. A very long last one is cut short."""
        pipe = getattr(self.stream.buffer, "raw", None)
        waiting = self._line_by_line and isinstance(pipe, Pipe) and pipe.paused
        most = min(HEAD_LINES, pipe.head.count(b"\n")) if pipe and waiting else HEAD_LINES
        room = _BLOCK
        while len(self._taken) < most and room and (line := self.stream.readline(room)):
            self._taken.append(line)
            room -= len(line)
        self._cut = not room
        return list(enumerate(self._taken, 1))

    @cached_property
    def start(self) -> str:
        """The head from its first visible character."""
        return "".join(line for _, line in self.head).lstrip().lstrip("\ufeff")

    def lines(self) -> Iterator[Line]:
        ending = self.stream.readline(MAX_RECORD_CHARACTERS + 1) if self._cut else ""
        return numbered_lines(self.stream, self.name, "".join([*self._taken, ending]))

    def blocks(self) -> Iterator[str]:
        """The text in pieces of a bounded size, wherever its lines end."""
        return chain(["".join(self._taken)], iter(lambda: self.stream.read(_BLOCK), ""))

    def whole(self) -> str:
        """All of the text, for a format in which a file is one record."""
        text = "".join(self._taken) + self.stream.read(MAX_RECORD_CHARACTERS + 1)
        if len(text) > MAX_RECORD_CHARACTERS:
            raise too_large(self.name)
        return text

    def refuse_if_unpacked_too_large(self) -> None:
        """Refuse a gzipped file that is past the limit, without keeping any of it."""
        if isinstance(self.stream.buffer, gzip.GzipFile) and self.path.is_file():
            with gzip.open(self.path) as stream:
                sizes = map(len, iter(lambda: stream.read(_BLOCK), b""))
                if sum(islice(sizes, MAX_UNPACKED_BYTES // _BLOCK + 1)) > MAX_UNPACKED_BYTES:
                    raise unpacks_too_large(self.name)
