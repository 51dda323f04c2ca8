"""The ways in which files count a span's offsets, and how well each fits a text."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from globalpointer_ner.errors import DataError
from globalpointer_ner.io.words import Offsets

_WIDE = re.compile("[\U00010000-\U0010ffff]")


class Mark(NamedTuple):
    """A span as a file gives it, unchecked. It has a `location` where it stands on a line of its own."""

    start: Any
    end: Any
    label: Any
    mention: Any = None
    score: Any = None
    location: str | None = None


def has_wide_characters(text: str) -> bool:
    """Emoji and rare ideographs, which JavaScript and Java count as two."""
    return not text.isascii() and bool(_WIDE.search(text))


def to_utf16(text: str) -> Callable[[int], int]:
    wide = [match.start() for match in _WIDE.finditer(text)]
    return lambda offset: offset + bisect_left(wide, offset)


def from_utf16(text: str) -> Callable[[int], int]:
    wide = [match.start() + before for before, match in enumerate(_WIDE.finditer(text))]
    return lambda offset: offset - bisect_left(wide, offset)


def from_lf(text: str) -> Callable[[int], int]:
    """For offsets that count a CRLF line end as one character, as browsers do."""
    ends = [match.start() - before for before, match in enumerate(re.finditer("\r\n", text))]
    return lambda offset: offset + bisect_left(ends, offset)


def moved(marks: Iterable[Mark], convert: Callable[[int], int]) -> list[Mark]:
    return [mark._replace(start=convert(mark.start), end=convert(mark.end)) for mark in marks]


def from_words(mark: Mark, words: Offsets, location: str) -> Mark:
    if not 0 <= mark.start < mark.end <= len(words):
        message = f"{mark.label} words {mark.start}:{mark.end} do not fit a text of {len(words)} words"
        hint = "`end` is one past the last word. If it is the last word, set the option `offsets: inclusive`."
        raise DataError(message, mark.location or location, hint)
    return mark._replace(start=words[mark.start][0], end=words[mark.end - 1][1])


def typed(mark: Mark, location: str) -> Mark:
    location = mark.location or location
    start, end = whole_number(mark.start, location), whole_number(mark.end, location)
    if isinstance(mark.label, bool) or not isinstance(mark.label, str | int) or not str(mark.label).strip():
        raise DataError(f"the span {start}:{end} has the label {mark.label!r:.60}", location, "Give it a name.")
    mention = mark.mention if isinstance(mark.mention, str) else None
    score = mark.score if type(mark.score) in (int, float) else None
    return Mark(start, end, str(mark.label).strip(), mention, score, mark.location)


def whole_number(value: Any, location: str) -> int:
    """Spreadsheets and data frames write 3 as "3" or 3.0."""
    try:
        if not isinstance(value, bool) and float(value).is_integer():
            return int(float(value))
    except (TypeError, ValueError, OverflowError):
        pass
    raise DataError(f"an offset is {value!r:.60}", location, "Each span needs whole numbers for its start and end.")


def check(text: str, mark: Mark, location: str) -> None:
    """Refuse a span that lies outside the text, or that does not select its own mention."""
    start, end, label, mention = mark[:4]
    if 0 <= start < end <= len(text) and (mention is None or _same(text[start:end], mention)):
        return
    hint = "Offsets count characters from 0, and `end` is one past the last. The option `offsets` names other ways."
    if start == end or (mention and text[start : end + 1] == mention):
        hint = "`end` looks inclusive; it must be one past the last character. Or set the option `offsets: inclusive`."
    elif mention and text[start : end - 1] == mention:
        hint = "`end` is one too far. If it was taken as inclusive, set the option `offsets: exclusive`."
    elif mention and text[:end].encode(errors="replace")[start:end] == mention.encode(errors="replace"):
        hint = "The offsets count UTF-8 bytes; they must count characters."
    message = f"do not fit a text of {len(text)} characters"
    if mention is not None:
        message = f"select {text[start:end]!r:.60}, not {mention!r:.60}"
    raise DataError(f"{label} offsets {start}:{end} {message}", mark.location or location, hint)


def misfits(text: str, marks: Sequence[Mark]) -> int:
    """How many spans miss their mention or, having none, cut a word."""
    return sum(
        not is_whole(text, mark.start, mark.end)
        if mark.mention is None
        else not _same(text[mark.start : mark.end], mark.mention)
        for mark in marks
    )


def is_whole(text: str, start: int, end: int) -> bool:
    inside = 0 <= start < end <= len(text) and not text[start:end].isspace()
    return inside and not inside_word(text, start) and not inside_word(text, end)


def inside_word(text: str, position: int) -> bool:
    pair = text[position - 1 : position + 1] if position > 0 else ""
    # In the scripts past these, words have no spaces between them, or take particles that are no part of a name.
    return len(pair) == 2 and pair.isalnum() and (max(pair) < "\u0600" or "\u1e00" <= max(pair) < "\u2000")


def _same(selected: str, mention: str) -> bool:
    if selected == mention:
        return True
    selected, mention = unicodedata.normalize("NFC", selected), unicodedata.normalize("NFC", mention)
    # Label Studio writes a mention's line break as a backslash and an n.
    return selected.split() in (mention.split(), mention.replace("\\n", " ").split())
