"""Words with tags in any scheme (IO, IOB1, IOB2, BIOES, BILOU, BMES) to text with spans, and back."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from globalpointer_ner.documents import Span, outer_first
from globalpointer_ner.errors import DataError

UNTYPED_LABEL = "ENTITY"
_PREFIXED = re.compile(r"([BIESLUMbieslum])[-_](\S.*)|([BIESLUM])")
_SUFFIXED = re.compile(r"(\S+)[-_]([BIES])")
_ROLES = {"M": "I", "L": "E", "U": "S"}
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\u3000-\u303f\uff00-\uff65]")

Tag = tuple[str, str]
OUTSIDE: Tag = ("O", "")
Offsets = list[tuple[int, int]]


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


def tags_to_spans(tags: Sequence[str], offsets: Offsets, locations: Sequence[str], bare: bool = False) -> list[Span]:
    """An inside tag with no matching entity before it starts one. `B-ORG|B-LOC` stacks nested tags.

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


def join_words(words: Sequence[str]) -> tuple[str, Offsets]:
    """Text and word offsets. Chinese and Japanese get no spaces, nor does Latin spelt out letter by letter in them."""
    unspaced = bool(_UNSPACED.search("".join(words)))
    by_character = unspaced and all(len(word) == 1 for word in words)
    parts, offsets, position = [], [], 0
    for index, word in enumerate(words):
        if index and not (by_character or (unspaced and _UNSPACED.search(words[index - 1][-1:] + word[:1]))):
            parts.append(" ")
            position += 1
        parts.append(word)
        offsets.append((position, position + len(word)))
        position += len(word)
    return "".join(parts), offsets


def locate_words(words: Sequence[str], text: str) -> Offsets | None:
    """Word offsets in a given text, or None unless the words spell it."""
    offsets, position = [], 0
    for word in words:
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return None
        position = start + len(word)
        offsets.append((start, position))
    return None if text[position:].strip() else offsets


def _parse_cell(cell: str, bare: bool, location: str) -> list[Tag]:
    if cell in ("O", "_", "-"):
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
        "Tags look like O, B-PER or I-PER. Correct it, or map it with the `rename_tags` option.",
    )
