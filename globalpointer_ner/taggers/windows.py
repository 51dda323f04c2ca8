"""Cut a text that is too long for a tagger into overlapping windows, and join their entities again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import regex

from globalpointer_ner.documents import Entity, encodable
from globalpointer_ner.taggers.combining import without_overlaps

# Characters that a window shows on each side of its own part. An entity of two thirds as many is never cut.
_CONTEXT = 150
# Where to cut, best first: after a line, after a sentence, after a word. `(?r)` searches from the end.
_LAST_BREAKS = [regex.compile(pattern) for pattern in (r"(?r)\n", r"(?r)[.!?]\s|[。！？]", r"(?r)\s")]
_SPACE = regex.compile(r"\s")


@dataclass(frozen=True)
class Window:
    """A part of a text.

    Attributes:
        start: Its offset in the whole text.
        own: The offsets in the whole text at which its entities may start. The rest is context.
    """

    text: str
    start: int
    own: range


def split_text(text: str, size: int) -> list[Window]:
    """Windows of at most `size` characters, whose own parts cover the text. Blank ones are left out."""
    text = encodable(text)
    context = min(_CONTEXT, size // 4)
    windows = []
    own_start = 0
    while own_start < len(text):
        start = _context_start(text, own_start, context)
        if len(text) - start <= size:
            own_end = end = len(text)
        else:
            latest = start + size - context
            own_end = _last_break(text, (own_start + latest) // 2, latest)
            end = _last_break(text, own_end + context * 2 // 3, start + size)
        if text[own_start:own_end].strip():
            windows.append(Window(text[start:end], start, range(own_start, own_end)))
        own_start = own_end
    return windows


def join_entities(text: str, windows: Sequence[Window], found: Iterable[Iterable[Entity]]) -> list[Entity]:
    """The whole text's entities, from those of each window. Where two windows disagree, the earlier wins."""
    groups = []
    for window, entities in zip(windows, found, strict=True):
        moved = (_moved(entity, window.start, text) for entity in entities)
        groups.append([entity for entity in moved if entity.start in window.own])
    return without_overlaps(text, groups)


def _moved(entity: Entity, offset: int, text: str) -> Entity:
    start = entity.start + offset
    end = entity.end + offset
    return replace(entity, start=start, end=end, text=text[start:end])


def _context_start(text: str, own_start: int, context: int) -> int:
    """The start of the first whole word in the context, if there is one."""
    if own_start <= context:
        return 0
    space = _SPACE.search(text, own_start - context, own_start - 1)
    return space.end() if space else own_start - context


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _LAST_BREAKS:
        if match := pattern.search(text, earliest, latest):
            return match.end()
    return latest
