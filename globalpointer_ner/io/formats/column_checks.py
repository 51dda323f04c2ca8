"""Check that a file's lines are words with tags, and that its columns can be read in only one way."""

import re
from collections import Counter
from enum import IntEnum
from itertools import combinations, pairwise

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Span
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.formats.column_layout import Layout, is_mostly_blank
from globalpointer_ner.io.tag_checks import LIKE_OUTSIDE
from globalpointer_ner.io.tags import NO_TAG, parse_tag, tags_to_spans

_GOLD_OR_PREDICTED = re.compile(
    r"pred|gold|true|truth|guess|actual|expected|annotator|system|model|silver", re.IGNORECASE
)


class Certainty(IntEnum):
    """How sure it is that lines are words with tags. `Die U-Bahn fährt` is doubtful, and `Henry O` only probable."""

    DOUBTFUL = 0
    POSSIBLE = 1
    PROBABLE = 2
    CERTAIN = 3


def certainty(layout: Layout, separator: str, has_gaps: bool, has_comments: bool) -> Certainty:
    cells = layout.columns[layout.tags[0]]
    counts = Counter(cells)
    parsed = {cell: tag for cell in counts if (tag := parse_tag(cell))}
    labels = [label for _, label in parsed.values() if label]
    outside = sum(counts[cell] for cell in NO_TAG)
    continued = any(
        b[:2] in ("I-", "M-", "E-", "L-") and a[:2] in ("B-", "I-") and a[2:] == b[2:] for a, b in pairwise(cells)
    )
    simple = layout.width == 2 or separator != " "
    named = bool(labels) and all(label[0].isalpha() for label in labels)
    capitals = named and all(label.isupper() for label in labels)
    alike = any(LIKE_OUTSIDE.fullmatch(cell) for cell in counts) and (
        named or layout.header or has_gaps or layout.width == 2
    )
    if _is_prose(layout.columns[layout.word]) or not (outside or continued or alike or capitals or (named and simple)):
        return Certainty.DOUBTFUL
    valid = layout.bare or sum(counts[cell] for cell in {*parsed, *NO_TAG}) >= 0.98 * len(cells)
    prose = any(_is_prose(column) for number, column in enumerate(layout.columns) if number not in layout.tags)
    usual = outside >= len(cells) / 4
    if not valid or layout.fitting < 0.98 or prose or not (usual or continued or has_comments):
        return Certainty.POSSIBLE
    many = (has_gaps and len(cells) >= 6) or (named and len(cells) >= 50)
    sure = layout.header or continued or has_comments or many or (capitals and (layout.width == 2 or separator == "\t"))
    return Certainty.CERTAIN if sure else Certainty.PROBABLE


def refuse_if_ambiguous(layout: Layout, source: Source, name: str, line: str) -> None:
    """Refuse columns that two readings fit. `line` is the place of the first row."""
    if not layout.columns:
        return
    if is_mostly_blank(layout.columns[layout.word]) and not source.word_column:
        raise DataError("no column seems to hold the words", name, "Name it with the `word_column` option.")
    if layout.bare and not layout.header and source.header is None:
        first, *rest = layout.columns[layout.tags[0]]
        styles = {_style(cell) for cell in set(rest) - NO_TAG} or {_style("PER")}
        if (
            first not in {*rest, *NO_TAG}
            and not LIKE_OUTSIDE.fullmatch(first)
            and (_style(first) not in styles or len(rest) > 500)
        ):
            message = f"the first row may be a header, as no other has the tag {first!r:.40}"
            raise DataError(message, line, "Set the option `header` to true or false.")
    if len(layout.tags) > 1 and not source.tag_columns and _are_alternatives(layout):
        numbers = " and ".join(str(number + 1) for number in layout.tags)
        hint = f"Name the right one, as in `tag_columns: [{layout.tags[0] + 1}]`, or list them all to nest them."
        raise DataError(f"columns {numbers} seem to be alternative labellings, such as gold and predicted", name, hint)
    without_outside = [number for number in layout.tags if NO_TAG.isdisjoint(layout.columns[number])]
    if without_outside and len(layout.tags) > 1 and not source.tag_columns:
        number = without_outside[0]
        if len(_spans(layout.columns[number], layout.bare)) > 2:
            others = [each + 1 for each in layout.tags if each != number]
            hint = f"Name the columns of entities, as in `tag_columns: {others}`."
            raise DataError(f"column {number + 1} has no O, so it may hold parts of speech", name, hint)


def _is_prose(column: list[str]) -> bool:
    return len({cell for cell in column if " " in cell.strip() or len(cell) > 30}) > len(column) / 2


def _style(cell: str) -> tuple[bool, bool]:
    return cell.isupper(), cell.islower()


def _are_alternatives(layout: Layout) -> bool:
    """Whether the tag columns label the same thing. Nested ones never mark one span twice with one label."""
    if layout.header and any(_GOLD_OR_PREDICTED.search(layout.header[number]) for number in layout.tags):
        return True
    for one, other in combinations((_spans(layout.columns[number], layout.bare) for number in layout.tags), 2):
        if one != other and 3 * len(one & other) >= max(1, min(len(one), len(other))):
            return True
    return False


def _spans(column: list[str], bare: bool) -> set[Span]:
    tags = [cell if cell and (bare or parse_tag(cell)) else "O" for cell in column]
    return set(tags_to_spans(tags, [(number, number + 1) for number in range(len(tags))], tags, bare))
