"""Plain text, cut into lines, paragraphs or not at all. It is the last resort, so it says when it seems to be more."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.csv_files import as_header
from globalpointer_ner.io.files import File, join_lines
from globalpointer_ner.io.formats.columns import may_be_columns
from globalpointer_ner.io.places import line_places
from globalpointer_ner.io.reading import Reading

_PAGES = (".md", ".html", ".htm")
_BEGINNINGS = {
    "XML or HTML": r"<\?xml|<!DOCTYPE|<[A-Za-z][\w:.-]*( [^<>]*)?>\s*<",
    "JSON or a Python literal": r"""(\w+ *= *)?(\[\s*[\[({]\s*["'{\[]|\{\s*['"]|\[\s*"[^"\n]*"\s*[,\]])|[\[{]\s*\n""",
    "YAML": r"(---\s+)?(version: .*\s+)?\w+: *\r?\n *- +\w+:",
}
_MARKUP = "|".join(
    [
        r"<(ENAMEX|START:\w|ne type)|<[A-Z]{2,12}>[^<>]{1,99}</[A-Z]",  # <PER>Mira</PER>
        r"<[^<>:]{1,60}:[A-Z]{2,12}>",  # <Mira:PER>
        r"\[[^\[\]]{1,99}\](\(\w+\)|\{\")",  # [Mira](name)
        r"\[([A-Z_]{3,12}|\w{1,40} :) [^\[\]]{1,99}\]",  # [PER Mira], [name : Mira]
        r"\{\{\w+:[^{}]{1,99}\}\}|\[@[^#\]]{1,99}#",  # {{name:Mira}}, [@Mira#PER*]
    ]
)
# What a line may show, and the fraction of lines that must show it.
_LINES = {
    "entities marked within the text": (_MARKUP, 0.3),
    "a tag attached to each word": (r"^(\S+?[/|_][A-Za-z][\w$-]{0,20}\s+){3}", 0.6),
    "lines of tags": (r"^((O|[BI]-\S+)\s+){3}", 0.6),
    "brat annotations, which belong in an .ann file": (r"^T\d+\t\S+ \d+ \d+", 0.3),
}


def fits(file: File, reading: Reading) -> bool:
    return True


def read(file: File, reading: Reading) -> Iterator[Document]:
    """A document for each unit. Its id is its place, `file:line`, or the file's name when the unit is the file."""
    if reading.source.format is None:
        _check_plain(file, reading)
    if reading.labels or reading.source.unit != "line":
        reading.say(f"plain text, a document a {reading.source.unit} (see the `unit` option)")
    if reading.source.unit == "file":
        text = join_lines(file.lines(), reading.name)
        yield Document(text, id=reading.name, location=reading.name, places=line_places(reading.name, text))
    elif reading.source.unit == "line":
        for number, line in file.lines():
            location = reading.at(number)
            yield Document(line.rstrip("\r\n"), id=location, location=location, file=reading.name)
    else:
        for blank, group in groupby(file.lines(), key=lambda line: not line[1].strip()):
            if not blank:
                first, line = next(group)
                place = reading.at(first)
                text = (line + join_lines(group, place)).rstrip("\r\n")  # noqa: B031
                yield Document(text, id=place, location=place, places=line_places(reading.name, text, first))


def _check_plain(file: File, reading: Reading) -> None:
    """Refuse a file that seems to have a structure, or warn where only text is wanted. A page's markup is expected."""
    seen = _structure(file, reading)
    if seen and reading.labels:
        hint = "docs/data.md lists the formats that are read. To read it as plain text, set the option `format: text`."
        raise DataError(f"is in no known format; it seems to hold {seen}: {file.start[:60]!r}", reading.name, hint)
    if seen and not any(suffix in _PAGES for suffix in file.suffixes):
        message = f"seems to hold {seen}, but is read as plain text; the option `format` settles it"
        reading.findings.warn("structure", reading.name, message)


def _structure(file: File, reading: Reading) -> str | None:
    for what, pattern in _BEGINNINGS.items():
        if re.match(pattern, file.start[:2000]):
            return what
    head = [line[:2000] for _, line in file.head[:500]]
    lines = [line for line in head if line.strip()]
    if not lines:
        return None
    for what, (pattern, fraction) in _LINES.items():
        if sum(bool(re.search(pattern, line)) for line in lines) > fraction * len(lines):
            return what
    if may_be_columns(file, reading):
        return "words and tags in columns (`format: conll`)"
    header = as_header(lines[0])
    if header and len(header.names) > 1 and not header.spaced and len(lines) > 1:
        return "a table (`format: csv`)"
    tabs, count = Counter(line.strip().count("\t") for line in lines).most_common(1)[0]
    if tabs and count > max(1, 0.8 * len(lines)):
        return f"{tabs + 1} columns set apart by tabs"
    width, count = Counter(len(line.split()) for line in lines).most_common(1)[0]
    has_punctuation = any(not line.split()[0].strip(".,!?。，") for line in lines)
    if width < 12 and count > max(5, 0.9 * len(lines)) and has_punctuation:
        return "a word a line, with no entity tags (`format: conll`)"
    return None
