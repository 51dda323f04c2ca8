"""Text with its entities marked within it, as in `[Mira](PER) left` or `<PER>Mira</PER> left`: a document a line."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import tidy_spans
from globalpointer_ner.io.files import File
from globalpointer_ner.io.reading import Reading

_LABEL = r"(?P<label>\w[\w.-]{0,60})"
_ENTITY_KEY = r"\"entity\"\s*:\s*\"([^\"]+)\""
_OBJECT = rf"\{{[^{{}}]*?{_ENTITY_KEY}[^{{}}]*\}}"
# Each style by an example. A mention holds no bracket of its style, so that nested marks are read from the inside out.
STYLES = {
    "[mention](label)": r"\[(?P<mention>[^\[\]]+)\](?:\((?!\w+://)(?P<label>\w[\w-]{0,60})(?::[^()]*)?\)|"
    rf"(?P<objects>{_OBJECT}|\[\s*{_OBJECT}(?:\s*,\s*{_OBJECT})*\s*\]))",
    "<LABEL>mention</LABEL>": r"<(?P<label>[A-Z][A-Z_-]{2,60})>(?P<mention>[^<>]+)</(?P=label)>",
    '<ENAMEX TYPE="label">mention</ENAMEX>': (
        rf"<(?P<tag>ENAMEX|TIMEX|NUMEX|ne|NE) (?:TYPE|type)=\"{_LABEL}\"[^<>]*>(?P<mention>[^<>]+)</(?P=tag)>"
    ),
    "<START:label> mention <END>": rf"<START:{_LABEL}> (?P<mention>[^<>]+) <END>",
    "[label : mention]": rf"\[{_LABEL} : (?P<mention>[^\[\]]+)\]",
    "{{label:mention}}": rf"\{{\{{{_LABEL}:(?P<mention>[^{{}}]+)\}}\}}",
    "[@mention#label*]": rf"\[[@$](?P<mention>[^\[\]]+)#{_LABEL}\*\]",
}
_PATTERNS = {style: re.compile(pattern) for style, pattern in STYLES.items()}
_MIN_FRACTION_MARKED = 0.3
_MAX_NESTING = 16


def fits(file: File, reading: Reading) -> bool:
    """Where only text is wanted, none of it is taken for a mark. A page's tags and links are not entities."""
    if not reading.labels or re.match(r"<\?xml|<!DOCTYPE|<[A-Za-z][\w:.-]*( [^<>]*)?>\s*\n", file.start):
        return False
    lines = [line for _, line in file.head[:500] if line.strip()]
    return max(_counts(lines).values()) > _MIN_FRACTION_MARKED * len(lines)


def read(file: File, reading: Reading) -> Iterator[Document]:
    counts = _counts([line for _, line in file.head])
    style = max(counts, key=counts.__getitem__)
    if not counts[style] and file.start:
        raise DataError("has no entities marked in its text", reading.name, f"Marks look like {' or '.join(STYLES)}.")
    reading.say(f"a document a line, with entities marked as {style}")
    for number, line in file.lines():
        if line.strip():
            yield read_marked(line.rstrip("\r\n"), _PATTERNS[style], reading.at(number), reading)


def read_marked(text: str, mark: re.Pattern[str], location: str, reading: Reading) -> Document:
    """The document of one marked text. A `mark` has the group `mention`, and `label` or JSON `objects`."""
    spans: list[Span] = []
    for _ in range(_MAX_NESTING):
        matches = list(mark.finditer(text))
        if not matches:
            break
        for match in matches:
            labels = [match["label"]] if match["label"] else re.findall(_ENTITY_KEY, match["objects"])
            if not labels:
                hint = 'A mark looks like [Oslo]{"entity": "city"}, with double quotes.'
                raise DataError(f"{match[0]!r:.80} names no entity", location, hint)
            spans += [Span(*match.span("mention"), label.strip()) for label in labels]
        text, spans = _without_marks(text, matches, spans)
    return Document(text, tidy_spans(reading, text, spans, location) if reading.labels else None, location=location)


def _without_marks(text: str, matches: list[re.Match[str]], spans: list[Span]) -> tuple[str, list[Span]]:
    """The text without what stands around each match's mention, and the spans moved to fit."""
    cuts = [cut for m in matches for cut in ((m.start(), m.start("mention")), (m.end("mention"), m.end()))]
    ends = [end for _, end in cuts]
    removed = [0, *accumulate(end - start for start, end in cuts)]

    def moved(offset: int) -> int:
        return offset - removed[bisect_right(ends, offset)]

    kept = zip([0, *ends], [*(start for start, _ in cuts), len(text)], strict=True)
    return "".join(text[start:end] for start, end in kept), [Span(moved(s.start), moved(s.end), s.label) for s in spans]


def _counts(lines: list[str]) -> dict[str, int]:
    """How many lines have a mark of each style."""
    return {style: sum(bool(pattern.search(line[:2000])) for line in lines) for style, pattern in _PATTERNS.items()}
