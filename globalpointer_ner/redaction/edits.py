"""Replacements in a text, and the way back from a decoded text to its source."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import regex


class Edit(NamedTuple):
    """`text` takes the place of `start:end`."""

    start: int
    end: int
    text: str


def apply_edits(source: str, edits: Iterable[Edit]) -> str:
    """The text with the edits made, and all else as it was."""
    pieces = []
    done = 0
    for edit in sorted(edits):
        pieces += [source[done : edit.start], edit.text]
        done = max(done, edit.end)
    return "".join([*pieces, source[done:]])


class DecodedText:
    """A text that is built piece by piece from a source, and remembers where in the source each piece came from."""

    def __init__(self) -> None:
        self.length = 0
        self._pieces: list[str] = []
        self._starts: list[int] = []
        self._ranges: list[tuple[int, int]] = []

    def append(self, text: str, start: int, end: int) -> None:
        """Add what `start:end` of the source stands for. Unless the two are equally long, the piece is never cut."""
        if text:
            self._pieces.append(text)
            self._starts.append(self.length)
            self._ranges.append((start, end))
            self.length += len(text)

    def joined(self) -> str:
        return "".join(self._pieces)

    def last_character(self) -> str:
        return self._pieces[-1][-1] if self._pieces else ""

    def source_ranges(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The stretches of the source that `start:end` came from. What lies between them, as tags do, gave no text."""
        pending = None
        for index in range(bisect_right(self._starts, start) - 1, bisect_right(self._starts, end - 1)):
            first, last = self._ranges[index]
            if last - first == len(self._pieces[index]):
                shift = first - self._starts[index]
                first, last = max(first, start + shift), min(last, end + shift)
            if first == last:
                continue
            if pending and pending[1] != first:
                yield pending
                pending = None
            pending = (pending[0] if pending else first, last)
        if pending:
            yield pending


def unescape(
    source: str, start: int, end: int, escape: regex.Pattern[str], decode: Callable[[str], str]
) -> DecodedText:
    """`source[start:end]` with each match of `escape` decoded."""
    decoded = DecodedText()
    for match in escape.finditer(source, start, end):
        decoded.append(source[start : match.start()], start, match.start())
        decoded.append(decode(match[0]), *match.span())
        start = match.end()
    decoded.append(source[start:end], start, end)
    return decoded


def edit_of_source(decoded: DecodedText, edit: Edit) -> Edit:
    """An edit of what `unescape` gave, as an edit of its source."""
    [(start, end)] = decoded.source_ranges(edit.start, edit.end)
    return Edit(start, end, edit.text)
