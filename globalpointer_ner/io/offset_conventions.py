"""Convert offsets to half-open character offsets, from the convention that the user names or the file shows."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io import offsets
from globalpointer_ner.io.offsets import Annotation
from globalpointer_ner.io.words import Offsets, split_words

# How a format counts, unless the file shows otherwise. `maybe utf16` is a layout that both kinds of tool use.
Convention = Literal["inclusive", "utf16", "maybe utf16"] | None


@dataclass
class OffsetConverter:
    """Converts the offsets of one file.

    Attributes:
        option: The source's `offsets`, which overrules any inference.
        say: Told of each inference that holds for the whole file.
    """

    option: str | None
    findings: Findings
    say: Callable[[str], None]
    _counts_utf16: bool | None = None

    def to_characters(
        self, text: str, annotations: list[Annotation], location: str, convention: Convention, words: Offsets | None
    ) -> list[Annotation]:
        if (self.option or convention) == "inclusive":
            annotations = [replace(each, end=each.end + 1) for each in annotations]
            if not self.option:
                self.say("ends are inclusive")
        if self.option == "words":
            words = words or split_words(text)
            return [offsets.from_words(each, words, location) for each in annotations]
        if self.option == "utf16":
            return offsets.moved(annotations, offsets.from_utf16(text))
        if self.option == "lf":
            return offsets.moved(annotations, offsets.from_lf(text))
        if self.option or not annotations:
            return annotations
        if offsets.has_wide_characters(text):
            converted = offsets.moved(annotations, offsets.from_utf16(text))
            if convention in ("utf16", "maybe utf16"):
                annotations = self._utf16_or_not(text, annotations, converted, location, convention == "utf16")
            else:
                annotations = self._if_proven(text, annotations, converted, location, "utf16")
        if "\r\n" in text:
            converted = offsets.moved(annotations, offsets.from_lf(text))
            annotations = self._if_proven(text, annotations, converted, location, "lf")
        if not unicodedata.is_normalized("NFC", text):
            _refuse_composed_offsets(text, annotations, location)
        return annotations

    def _if_proven(
        self, text: str, given: list[Annotation], converted: list[Annotation], location: str, option: str
    ) -> list[Annotation]:
        """The converted offsets if they fit far better. Only mentions can prove that they were meant."""
        if 2 * offsets.misfits(text, converted) >= offsets.misfits(text, given):
            return given
        counted = "an emoji as two characters" if option == "utf16" else "a CRLF line end as one character"
        if any(each.mention is None for each in given):
            hint = f"Set the option `offsets: {option}`, or `exclusive` if they are right."
            raise DataError(f"the offsets cut words, and seem to count {counted}", location, hint)
        self.findings.notice(option, location, f"offsets count {counted}, as the mentions show; converted")
        return converted

    def _utf16_or_not(
        self, text: str, given: list[Annotation], converted: list[Annotation], location: str, expected: bool
    ) -> list[Annotation]:
        """Whichever fits. doccano counts UTF-16 units, but hands back untouched the offsets that a script gave it."""
        given_misfits = offsets.misfits(text, given)
        converted_misfits = offsets.misfits(text, converted)
        if expected and converted_misfits and not given_misfits:
            message = "the offsets fit only as characters, not as UTF-16 units, and are read so"
            self.findings.warn("not utf16", location, f"{message}; the option `offsets: utf16` overrules that")
            return given
        if expected or given_misfits != converted_misfits:
            self._counts_utf16 = expected or converted_misfits < given_misfits
        elif self._counts_utf16 is None:
            for one, other in zip(given, converted, strict=True):
                first, second = (text[each.start : each.end].strip() for each in (one, other))
                if first != second:
                    message = f"a span is {first!r:.40}, or {second!r:.40} if an emoji counts as two, as in doccano"
                    raise DataError(message, location, "Set the option `offsets: exclusive` or `offsets: utf16`.")
        if not self._counts_utf16:
            return given
        self.say("offsets count UTF-16 units")
        return converted


def _refuse_composed_offsets(text: str, annotations: Sequence[Annotation], location: str) -> None:
    if offsets.misfits(text, annotations) and not offsets.misfits(unicodedata.normalize("NFC", text), annotations):
        raise DataError(
            "the text stores accents as characters of their own (NFD), and the offsets do not count them",
            location,
            "Normalise the text to NFC, or set the option `offsets: exclusive` if they are right.",
        )
