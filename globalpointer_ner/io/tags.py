"""Tags in any scheme (IO, IOB1, IOB2, BIOES, BILOU, BMES) to spans, and back."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from globalpointer_ner.documents import Span, outer_first
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.words import Offsets

UNTYPED_LABEL = "ENTITY"
# spaCy's tag for a word whose entity is not known.
UNKNOWN_TAG = "-"
NO_TAG = frozenset({"O", "_", UNKNOWN_TAG})
_PREFIXED = re.compile(r"([BIESLUMbieslum])[-_](\S.*)|([BIESLUM])")
_SUFFIXED = re.compile(r"(\S+)[-_]([BIES])")
_ROLES = {"M": "I", "L": "E", "U": "S"}

Tag = tuple[str, str]
OUTSIDE: Tag = ("O", "")


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> Tag | None:
    """The role (O, B, I, E or S) and label, or None if it is not a tag."""
    if tag in ("O", "o"):
        return OUTSIDE
    if match := _PREFIXED.fullmatch(tag):
        role = (match[1] or match[3]).upper()
        return _ROLES.get(role, role), match[2] or UNTYPED_LABEL
    match = _SUFFIXED.fullmatch(tag)
    return (match[2], match[1]) if match else None


def are_tags(values: Sequence[object]) -> bool:
    """Whether a list is of words' tags, and not of the classes of a whole text, such as `O` or `e-mail`."""
    if len(values) < 2 or not all(isinstance(value, str) for value in values):
        return False
    return "O" in values or all(str(value)[:2] in ("B-", "I-") for value in values)


def tags_to_spans(tags: Sequence[str], offsets: Offsets, locations: Sequence[str], bare: bool = False) -> list[Span]:
    """The spans that tags stand for.

    An inside tag with no matching entity before it starts one. `B-ORG|B-LOC` stacks nested tags.

    Args:
        bare: The tags are labels without a prefix, as in `PER PER O`.
    """
    spans: list[Span] = []
    running: dict[tuple[int, str], int] = {}
    for cell, (start, end), location in zip(tags, offsets, locations, strict=True):
        before, running = running, {}
        for depth, (role, label) in enumerate(_parse_cell(cell, bare, location)):
            if role == "O":
                continue
            if role in "IE" and (depth, label) in before:
                index = before[depth, label]
                spans[index] = Span(spans[index].start, end, label)
            else:
                index = len(spans)
                spans.append(Span(start, end, label))
            if role in "BI":
                running[depth, label] = index
    return spans


def spans_to_layers(spans: Iterable[Span], offsets: Offsets) -> list[list[str]]:
    """IOB2 columns, outermost first, as many as it takes. Spans must begin and end with words."""
    first = {start: index for index, (start, _) in enumerate(offsets)}
    last = {end: index for index, (_, end) in enumerate(offsets)}
    layers: list[list[str]] = []
    for span in outer_first(spans):
        start, stop = first[span.start], last[span.end] + 1
        layer = next((layer for layer in layers if layer[start] == "O"), None)
        if layer is None:
            layers.append(layer := ["O"] * len(offsets))
        layer[start:stop] = [f"B-{span.label}"] + [f"I-{span.label}"] * (stop - start - 1)
    return layers


def _parse_cell(cell: str, bare: bool, location: str) -> list[Tag]:
    if cell in NO_TAG:
        return []
    if bare and cell:
        return [("I", cell)]
    stacked = [tag for part in cell.split("|") if (tag := parse_tag(part))]
    if len(stacked) == cell.count("|") + 1:
        return stacked
    if tag := parse_tag(cell):
        return [tag]
    raise DataError(
        f"{cell!r:.60} is not a tag" if cell else "a tag is missing",
        location,
        "Tags look like O, B-PER or I-PER. Correct it, or set one of the options `rename_tags` (as in {Other: O}), "
        "`bare_tags: true` (labels with no prefix) or `header: true`.",
    )
