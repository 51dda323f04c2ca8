"""Checks on a whole file's offsets. With no mention to compare, the sign of a mistake is that most spans cut words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from globalpointer_ner.errors import DataError, Findings
from globalpointer_ner.io.offsets import Annotation, inside_word, is_whole
from globalpointer_ner.io.words import Offsets

_SHIFTS = (-4, -3, -2, -1, 1, 2, 3, 4)
# Each sign, what most spans then do, and what to set.
_MISTAKES = {
    "long": ("run one character too far", "`end` was taken as inclusive. Set the option `offsets: exclusive`"),
    "words": ("cut words, and would fit if they counted words", "Set the option `offsets: words`"),
    "short": ("stop one letter short", "`end` looks inclusive. Set the option `offsets: inclusive`"),
    "shifted": (
        "cut words, and would not if they were moved",
        "Was the text changed after labelling? Correct them, set the option `offsets` to how they count",
    ),
}


@dataclass
class OffsetStatistics:
    """How many of a file's spans show each sign of a mistake, with the first example of each."""

    spans: int = 0
    signs: Counter[str] = field(default_factory=Counter)
    examples: dict[str, tuple[str, str]] = field(default_factory=dict)
    has_words: bool = False

    def add(
        self, text: str, annotations: Sequence[Annotation], location: str, inclusive: bool, words: Offsets | None
    ) -> None:
        """`words` are the record's own, if it has any beside its text."""
        annotations = [annotation for annotation in annotations if annotation.mention is None]
        self.spans += len(annotations)
        self.has_words |= bool(words)
        edges = {edge for word in words or () for edge in word}
        few_enough = None
        for annotation in annotations:
            start, end = annotation.start, annotation.end
            signs = []
            if inclusive and end - start > 1 and not text[end - 1].isalnum() and text[end - 2].isalnum():
                signs.append("long")
            if not is_whole(text, start, end) or (edges and not {start, end} <= edges):
                if few_enough is None:
                    few_enough = max(each.end for each in annotations) <= len(words or text.split())
                signs += ["cut", *["words"] * few_enough]
                if not inclusive and inside_word(text, end) and not inside_word(text, end + 1):
                    signs.append("short")
                if any(_is_tight(text, start + shift, end + shift) for shift in _SHIFTS):
                    signs.append("shifted")
            for sign in signs:
                self.signs[sign] += 1
                self.examples.setdefault(sign, (annotation.location or location, text[start:end]))

    def report(self, findings: Findings) -> None:
        common = {sign for sign, count in self.signs.items() if count > self.spans / 2}
        if self.spans == 1:  # One span that cuts a word may well be meant.
            common -= {"shifted"} if self.has_words else {"shifted", "words"}
        # Offsets that count words are small in every record, not just in those whose names come first.
        if self.signs["words"] < self.signs["cut"] or self.signs["short"] == self.spans:
            common.discard("words")
        for sign in (*_MISTAKES, "cut"):
            if sign in common:
                location, mention = self.examples[sign]
                what, fix = _MISTAKES.get(
                    sign, ("start or end inside a word", "Set the option `offsets` to how they count")
                )
                message = f"{self.signs[sign]:,} of {self.spans:,} spans {what}, as {mention!r:.60} does"
                right = "inclusive" if sign == "long" else "exclusive"
                hint = f"{fix}, or `offsets: {right}` if they are right."
                if sign == "cut":
                    findings.warn("cut words", location, f"{message}. {hint}")
                else:
                    findings.fail(DataError(message, location, hint))
                return


def _is_tight(text: str, start: int, end: int) -> bool:
    return is_whole(text, start, end) and text[start].isalnum() and not text[end - 1].isspace()
