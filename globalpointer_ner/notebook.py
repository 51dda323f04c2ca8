"""Text with its entities marked, as HTML that needs no script or style sheet."""

import html
import re
import zlib
from collections.abc import Iterable
from typing import Protocol

# Jupyter would typeset whatever stands between two dollar signs, unless it has one of these classes.
_FRAME = (
    '<div class="tex2jax_ignore mathjax_ignore" dir="auto" '
    'style="white-space:pre-wrap;unicode-bidi:plaintext;text-align:start;line-height:2.2">'
)
_UNPRINTABLE = re.compile(r"[\x00\ud800-\udfff]")


class Marked(Protocol):
    """What is drawn of a span."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def label(self) -> str: ...


def spans_html(text: str, spans: Iterable[Marked]) -> str:
    """The text as HTML, with `spans`, which come outer first. One that crosses another's end is drawn in pieces."""
    opening: dict[int, list[Marked]] = {}
    edges = {len(text)}
    for span in spans:
        opening.setdefault(span.start, []).append(span)
        edges |= {span.start, span.end}
    parts = [_FRAME]
    position = 0
    inside: list[Marked] = []
    for edge in sorted(edges):
        parts.append(_escape(text[position:edge]))
        position = edge
        interrupted: list[Marked] = []
        while any(span.end <= edge for span in inside):
            span = inside.pop()
            if span.end > edge:
                interrupted.insert(0, span)
            parts.append("</mark>" if span.end > edge else f"{_label(span)}</mark>")
        for span in [*interrupted, *opening.get(edge, ())]:
            parts.append(_mark(span, len(inside)))
            inside.append(span)
    return "".join([*parts, "</mark>" * len(inside), "</div>"])


def _mark(span: Marked, depth: int) -> str:
    """A span's opening tag. Its colour follows from its label, and is translucent to suit light and dark themes."""
    hue = zlib.crc32(span.label.encode(errors="replace")) % 360
    score = getattr(span, "score", None)
    title = span.label if score is None else f"{span.label} {score:.2f}"
    style = (
        f"background:hsla({hue},80%,55%,.25);color:inherit;border:1px solid hsl({hue},60%,50%);border-radius:.3em;"
        f"padding:{max(0, 0.3 - 0.12 * depth):.2f}em .2em"
    )
    return f'<mark title="{_escape(title)}" style="{style}">'


def _label(span: Marked) -> str:
    """A span's visible label. `bdi` keeps a Latin label from reordering the right-to-left words around it."""
    return f'<bdi style="font-size:.7em;font-weight:bold;margin:0 .3em;user-select:none">{_escape(span.label)}</bdi>'


def _escape(text: str) -> str:
    return html.escape(_UNPRINTABLE.sub("\ufffd", text))
