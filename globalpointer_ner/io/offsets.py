"""The ways in which files count a span's offsets, and how well each fits a text."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from globalpointer_ner.errors import DataError
from globalpointer_ner.io.words import Offsets

_WIDE = re.compile("[\U00010000-\U0010ffff]")


@dataclass(frozen=True, slots=True)
class Annotation:
    """An entity as a file gives it, unchecked.

    Attributes:
        location: Its own `file:line`, where it stands on a line of its own.
        fields: Whatever else the file says of it, such as an id.
    """

    start: Any
    end: Any
    label: Any
    mention: Any = None
    score: Any = None
    location: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def has_offsets(self) -> bool:
        """False for an entity that is given by its mention alone."""
        return self.start is not None or self.end is not None or not isinstance(self.mention, str)


def has_wide_characters(text: str) -> bool:
    """Whether it has emoji or rare ideographs, which JavaScript and Java count as two."""
    return not text.isascii() and bool(_WIDE.search(text))


def to_utf16(text: str) -> Callable[[int], int]:
    wide = [match.start() for match in _WIDE.finditer(text)]
    return lambda offset: offset + bisect_left(wide, offset)


def from_utf16(text: str) -> Callable[[int], int]:
    wide = [match.start() + before for before, match in enumerate(_WIDE.finditer(text))]
    return lambda offset: offset - bisect_left(wide, offset)


def from_lf(text: str) -> Callable[[int], int]:
    """A converter of offsets that count a CRLF line end as one character, as browsers do."""
    ends = [match.start() - before for before, match in enumerate(re.finditer("\r\n", text))]
    return lambda offset: offset + bisect_left(ends, offset)


def moved(annotations: Iterable[Annotation], convert: Callable[[int], int]) -> list[Annotation]:
    return [replace(each, start=convert(each.start), end=convert(each.end)) for each in annotations]


def from_words(annotation: Annotation, words: Offsets, location: str) -> Annotation:
    if not 0 <= annotation.start < annotation.end <= len(words):
        place = f"{annotation.start}:{annotation.end}"
        message = f"{annotation.label} words {place} do not fit a text of {len(words)} words"
        hint = "`end` is one past the last word. If it is the last word, set the option `offsets: inclusive`."
        raise DataError(message, annotation.location or location, hint)
    return replace(annotation, start=words[annotation.start][0], end=words[annotation.end - 1][1])


def typed(annotation: Annotation, location: str) -> Annotation:
    """The annotation with each part as its proper type, or an error."""
    start, end, label = annotation.start, annotation.end, annotation.label
    is_plain = type(start) is type(end) is int and type(label) is str and label == label.strip() != ""
    if is_plain and annotation.mention is None and annotation.score is None:
        return annotation
    location = annotation.location or location
    if annotation.has_offsets:
        start = whole_number(start, location)
        end = whole_number(end, location)
    if isinstance(label, bool) or not isinstance(label, str | int) or not str(label).strip():
        name = f"{start}:{end}" if annotation.has_offsets else repr(annotation.mention[:60])
        hint = "Give it a name, or name the field that has it with the option `span_fields: {label: NAME}`."
        raise DataError(f"the span {name} has the label {label!r:.60}", location, hint)
    mention = annotation.mention if isinstance(annotation.mention, str) else None
    score = annotation.score if type(annotation.score) in (int, float) else None
    return Annotation(start, end, str(label).strip(), mention, score, annotation.location, annotation.fields)


def whole_number(value: Any, location: str) -> int:
    """An offset as an integer. Spreadsheets and data frames write 3 as "3" or 3.0."""
    try:
        if not isinstance(value, bool) and float(value).is_integer():
            return int(float(value))
    except (TypeError, ValueError, OverflowError):
        pass
    message = "a span lacks its start or its end" if value is None else f"an offset is {value!r:.60}"
    raise DataError(message, location, "Each span needs whole numbers for its start and end.")


def check(text: str, annotation: Annotation, location: str) -> None:
    """Refuse a span that lies outside the text, or that does not select its own mention."""
    start, end, label, mention = annotation.start, annotation.end, annotation.label, annotation.mention
    if 0 <= start < end <= len(text) and (mention is None or _same(text[start:end], mention)):
        return
    hint = "Offsets count characters from 0, and `end` is one past the last. The option `offsets` names other ways."
    if start < 0 and mention:
        hint = "Correct the offsets, or leave them out: a mention without any is searched for in the text."
    elif start == end or (mention and text[start : end + 1].casefold() == mention.casefold()):
        hint = "`end` looks inclusive; it must be one past the last character. Or set the option `offsets: inclusive`."
    elif mention and text[start : end - 1] == mention:
        hint = "`end` is one too far. If it was taken as inclusive, set the option `offsets: exclusive`."
    elif mention and text[:end].encode(errors="replace")[start:end] == mention.encode(errors="replace"):
        hint = "The offsets count UTF-8 bytes; they must count characters."
    message = f"do not fit a text of {len(text)} characters"
    if mention is not None:
        message = f"select {text[start:end]!r:.60}, not {mention!r:.60}"
    raise DataError(f"{label} offsets {start}:{end} {message}", annotation.location or location, hint)


def misfits(text: str, annotations: Sequence[Annotation]) -> int:
    """How many spans miss their mention or, having none, cut a word."""
    return sum(
        not is_whole(text, annotation.start, annotation.end)
        if annotation.mention is None
        else not _same(text[annotation.start : annotation.end], annotation.mention)
        for annotation in annotations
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
