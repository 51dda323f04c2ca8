"""Text with its entities marked, for a terminal."""

from collections.abc import Sequence

from rich.text import Text

from globalpointer_ner.cli.console import printable
from globalpointer_ner.documents import Document, Span, outer_first

_COLOURS = ("cyan", "yellow", "green", "magenta", "red", "blue")


def highlight(document: Document, labels: Sequence[str]) -> Text:
    """As in `[Bank of [Ghana LOC] ORG]`, which reads without colour too."""
    opening: dict[int, list[Span]] = {}
    closing: dict[int, list[Span]] = {}
    for span in outer_first(document.spans):
        opening.setdefault(span.start, []).append(span)
        closing.setdefault(span.end, []).insert(0, span)
    colours = {label: _COLOURS[number % len(_COLOURS)] for number, label in enumerate(labels)}
    text, position = Text(), 0
    inside: list[Span] = []
    for edge in sorted({*opening, *closing, len(document.text)}):
        text.append(printable(document.text[position:edge]), f"bold {colours[inside[-1].label]}" if inside else None)
        for span in closing.get(edge, ()):
            text.append(f" {printable(span.label)}]", colours[span.label])
            inside.remove(span)
        for span in opening.get(edge, ()):
            text.append("[", colours[span.label])
            inside.append(span)
        position = edge
    return text
