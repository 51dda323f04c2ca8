"""Read HTML as a browser shows it, and keep the way back to the untouched text."""

import html
from collections.abc import Collection, Sequence
from html.entities import html5
from itertools import compress
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from globalpointer_ner.documents import Span
from globalpointer_ner.encoding.characters import BLANK, among, classify, code_points

BLOCKS = frozenset(
    "address article aside blockquote body button caption center col colgroup dd details div dl dt fieldset "  # noqa: SIM905
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li link main meta nav noscript ol "
    "option p pre script section select style summary table tbody td textarea tfoot th thead title tr ul".split()
)
_INLINE = frozenset(
    "a abbr b bdi big br cite code del dfn em font i img input ins kbd label mark nobr o:p q s samp small span "  # noqa: SIM905
    "strike strong sub sup time tt u var wbr".split()
)
# Only well-formed tags with real names, so that `a <b and c> d`, `<john@x.org>` and `<Mark>` stay text. An HTML
# parser would take all three for tags. No part runs past a `<`, which keeps the search linear.
_ATTRIBUTE = (
    r"""[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
    r"|(?i:async|checked|defer|disabled|hidden|itemscope|noshade|nowrap|open|readonly|required|selected)"
)
_MARKUP = regex.compile(
    rf"</?(?P<tag>[a-z][a-z1-6:]*+|[A-Z][A-Z1-6:]*+)(?:\s++(?:{_ATTRIBUTE}))*+\s*+/?>(?P<space>\s*+)"
    r"|&(?:(?P<name>[A-Za-z][A-Za-z0-9]{1,31};)|nbsp\b|#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};)"
)
_VALUE = regex.compile(
    r"""(?P<name>[\w:.-]++)\s*+=\s*+(?|"(?P<value>[^"]*+)"|'(?P<value>[^']*+)'|(?P<value>[^\s>]++))"""
)
_CONTACT = regex.compile(r"(?i)\s*+(?:mailto|tel|sms):")

# The attributes that hold text for people. `data-*` is any with that prefix, and `mailto:` any link to a person.
TEXT_ATTRIBUTES = frozenset(
    "abbr alt aria-description aria-label content data-* download label mailto: placeholder summary title value".split()  # noqa: SIM905
)


class AttributeValue(NamedTuple):
    """`text[start:end]` is the value of an attribute, without its quotes."""

    name: str
    start: int
    end: int


class Reading(NamedTuple):
    """A text as it is shown. Its character `i` stands for `starts[i]:ends[i]` of the untouched text."""

    text: str
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]


def read_markup(text: str) -> Reading | None:
    """The text as it is shown, or None if it has no markup."""
    if "<" not in text and "&" not in text:
        return None
    parts: list[str] = []
    replaced: list[tuple[int, int, int]] = []
    done = 0
    for match in _MARKUP.finditer(text):
        if (shown := _shown(match)) is not None:
            parts += [text[done : match.start()], shown]
            replaced.append((match.start(), match.end(), len(shown)))
            done = match.end()
    if not replaced:
        return None
    copies = np.ones(len(text), dtype=np.intp)
    ends = np.arange(1, len(text) + 1, dtype=np.int32)
    for start, end, length in replaced:
        copies[start:end] = 0
        copies[start] = length
        ends[start] = end
    starts = np.repeat(np.arange(len(text), dtype=np.int32), copies)
    return Reading("".join([*parts, text[done:]]), starts, ends[starts])


def attribute_values(text: str, names: Collection[str] | None = None) -> list[AttributeValue]:
    """The values of these attributes, or of all, in the tags that `read_markup` hides. Blank ones are left out."""
    if "<" not in text or (names is not None and not names):
        return []
    values = []
    for tag in _MARKUP.finditer(text):
        if not tag["tag"] or "=" not in tag[0] or _shown(tag) is None:
            continue
        for match in _VALUE.finditer(text, tag.end("tag"), tag.end()):
            name = match["name"].lower()
            start, end = match.span("value")
            if name.startswith("data-"):
                name = "data-*"
            elif name == "href" and (scheme := _CONTACT.match(text, start, end)):
                name = "mailto:"
                start = scheme.end()
            if (names is None or name in names) and text[start:end].strip():
                values.append(AttributeValue(name, start, end))
    return values


def hidden_spans(text: str, spans: Sequence[Span]) -> list[Span]:
    """The spans that start or end in a tag or reference, which reading the text as markup would hide."""
    if not spans or not (reading := read_markup(text)):
        return []
    shown = ~among(classify(code_points(reading.text)), BLANK)
    starts_shown = np.isin([span.start for span in spans], reading.starts[shown])
    ends_shown = np.isin([span.end for span in spans], reading.ends[shown])
    return list(compress(spans, ~(starts_shown & ends_shown)))


def _shown(match: regex.Match[str]) -> str | None:
    """What stands in place of a tag or character reference, or None if it is neither."""
    if name := match["name"]:
        return html5.get(name) or html5.get(name.lower())
    if not match["tag"]:
        return html.unescape(match[0])
    tag = match["tag"].lower()
    if tag in BLOCKS:
        return "\n\n"
    if tag == "br":
        return "\n"
    if tag not in _INLINE:
        return None
    # `<b>A</b>nna` is one word, but `Anna<sup>1</sup>` and `<a>Anna</a><a>Peter</a>` are two.
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() : match.end() + 1]
    return str(match["space"]) or ("" if before.isalpha() and after.islower() else " ")
