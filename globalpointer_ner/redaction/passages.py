"""All that can be read in a string: what a browser shows, and what lies in its attributes, comments and scripts.

`encoding.markup` reads only what a model should see. Here no letter may be passed over, since all are in the copy.
"""

import html
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

import regex

from globalpointer_ner.encoding.markup import BLOCKS
from globalpointer_ner.redaction.edits import DecodedText, Edit
from globalpointer_ner.redaction.literals import ESCAPE, STRING, decode_escape
from globalpointer_ner.redaction.words import UNSPACED

_INLINE = frozenset(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr o:p q s samp small span strike "  # noqa: SIM905
    "strong sub time tt u var wbr".split()
)
# Any other element is known by its closing tag, so that `<voss>` in a chat log stays text.
_UNCLOSED = frozenset(
    "area base body br col dd div dt embed head hr html img input li link meta option p param source td th tr "  # noqa: SIM905
    "track".split()
)
_CODE_ATTRIBUTE = regex.compile(r"(?i)class|style|id|href|src(set)?|rel|type|d|points|viewbox|charset|http-equiv|on\w+")
# `Brown` and `Times New Roman` are nobody's names in these attributes and CSS declarations.
_APPEARANCE_ATTRIBUTE = regex.compile(r"(?i)face|(bg)?color|fill|stroke")
_APPEARANCE = regex.compile(r"(?i)\b(?:font(?:-family)?|color|background):(?:&quot;|[^;{}(<\n])*+")
_BOOLEAN_ATTRIBUTE = regex.compile(r"(?i)async|checked|defer|disabled|hidden|open|readonly|required|selected")
_ATTRIBUTE = r"""(?P<name>[^\s"'<>=/]++)(?:\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+'|[^\s"'<>]++))?"""
_ATTRIBUTES = regex.compile(_ATTRIBUTE)
_MARKUP = regex.compile(
    r"(?P<comment><!--)|(?P<declaration>(?i:<!doctype|<\?xml)\s[^<>]*+>)"
    # A short name would turn up in a picture's base64 by chance.
    r"|;base64,[A-Za-z0-9+/=]++"
    rf"|<(?P<closing>/)?(?P<tag>[A-Za-z][\w:-]*+)(?P<attributes>(?:(?:\s++|(?<=[\"'])){_ATTRIBUTE})*+)\s*+/?>"
    r"|(?P<reference>&(?:amp;)*(?:#[0-9]{1,7};?|#[xX]\p{AHex}{1,6};?|[A-Za-z][A-Za-z0-9]{1,31};|nbsp|amp;))"
    r"|(?P<percent>(?i:%[2-7][0-9a-f]|%[cd][0-9a-f]%[89ab][0-9a-f]|%e[0-9a-f](?:%[89ab][0-9a-f]){2}))"
    r"|(?P<colour>(?:\x1b|\\(?:u001[bB]|x1[bB]|033))\[[\d;]*+[mK])"  # A terminal's, in a log.
    rf"|(?P<escape>{ESCAPE})|(?P<control>\\[nrt])"
    r"|(?P<hyphenation>(?<=\p{L})[-\xad\u2010][ \t]*+(?:\r\n?|\n)[ \t]*+(?=\p{Ll}))"
    r"|[\xad\u200b\u2060\ufeff]"
)
_CLOSING_TAG = regex.compile(r"</([A-Za-z][\w:-]*+)\s*+>")
_STARTS_WITH_TAG = regex.compile(r"\s*+<")
_SPACE = regex.compile(r"\s*+")
_LINE_BREAK = regex.compile(r"[\r\n]\s*+")
_STRING = regex.compile(STRING)
_SPACED_PAIR = regex.compile(rf"(?:(?!{UNSPACED})\w){{2}}")
_LINE = regex.compile(r"[^\r\n\t]++")
_INVISIBLE = str.maketrans("", "", "\xad\u200b\u2060\ufeff")
_MAX_DEPTH = 4


@dataclass
class Passage:
    """Text as it is read, with tags left out and escapes decoded.

    Attributes:
        is_code: Whether it is a script, a style, an address or the like, rather than language.
        unquoted: Whether it is an attribute's value without quotes, which a space would end.
        joints: Offsets at which markup was left out between two letters. A word may end there, or go on.
    """

    is_code: bool = False
    unquoted: bool = False
    decoded: DecodedText = field(default_factory=DecodedText)
    joints: set[int] = field(default_factory=set)

    @cached_property
    def text(self) -> str:
        return self.decoded.joined()

    def spaced(self) -> DecodedText:
        """The text with a space at each joint: `<i>Voss</i><i>wrote</i>` may well be shown as two words."""
        spaced = DecodedText()
        start = 0
        for joint in sorted(self.joints):
            if joint and _SPACED_PAIR.match(self.text, joint - 1):
                spaced.append(self.text[start:joint], start, joint)
                spaced.append(" ", joint, joint)
                start = joint
        spaced.append(self.text[start:], start, len(self.text))
        return spaced

    def edits(self, start: int, end: int, replacement: str) -> Iterator[Edit]:
        """The edits of the source that replace `text[start:end]`, once on each line. Tags and line ends stay."""
        replacement = replacement.replace(" ", "_") if self.unquoted else replacement
        for line in _LINE.finditer(self.text, start, end):
            # Indentation and the `>` of a quoted reply belong to the layout.
            first = line.end() - len(line[0].lstrip(" >")) if line.start() > start else start
            last = line.start() + len(line[0].rstrip())
            if first < last:
                for number, (source_start, source_end) in enumerate(self.decoded.source_ranges(first, last)):
                    yield Edit(source_start, source_end, "" if number else replacement)


def read_passages(source: str) -> list[Passage]:
    """The passages of a string. The first is what a browser would show."""
    reader = _Reader(source)
    reader.read(0, len(source), Passage(), depth=0)
    return [passage for number, passage in enumerate(reader.passages) if not number or passage.text.strip()]


class _Reader:
    """Collects the passages of a source. In a page (HTML or XML) every tag is markup; elsewhere only a clear one."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.passages: list[Passage] = []
        closed = {name.lower() for name in _CLOSING_TAG.findall(source)} if "</" in source else set()
        self.elements = _INLINE | _UNCLOSED | closed
        self.is_page = bool(closed and _STARTS_WITH_TAG.match(source))

    def read(self, start: int, end: int, passage: Passage, depth: int) -> None:
        self.passages.append(passage)
        position = start
        while match := _MARKUP.search(self.source, position, end):
            position = match.end()
            if (match["tag"] or match["comment"]) and not self._is_markup(match, depth):
                position = match.start() + 1
                continue
            self._add_text(start, match.start(), passage)
            if match["tag"]:
                position = self._read_tag(match, end, passage, depth)
            elif match["comment"]:
                position = self._read_comment(position, end, passage, depth)
            elif match["declaration"]:
                self.read(match.start() + 1, position, Passage(is_code=True), depth + 1)
            else:
                self._decode(match, passage)
            start = position
        self._add_text(start, end, passage)

    def _add_text(self, start: int, end: int, passage: Passage) -> None:
        """A page's blank lines and indentation are left out, since a browser shows a name across them."""
        if self.is_page:
            if passage.decoded.last_character() == "\n":
                start = _SPACE.match(self.source, start, end).end()
            for line_break in _LINE_BREAK.finditer(self.source, start, end):
                passage.decoded.append(self.source[start : line_break.start()], start, line_break.start())
                passage.decoded.append("\n", *line_break.span())
                start = line_break.end()
        passage.decoded.append(self.source[start:end], start, end)

    def _is_markup(self, match: regex.Match[str], depth: int) -> bool:
        """Outside a page, `<Mark>` and `<b and Mira>` are text."""
        tag = match["tag"]
        if depth >= _MAX_DEPTH or tag is None:
            return depth < _MAX_DEPTH
        if self.is_page:
            return tag.lower() in self.elements or (match[0].endswith("/>") and bool(match.captures("value")))
        if tag.istitle() and len(tag) > 1 and not match["closing"]:
            return False
        return tag.lower() in self.elements and (not match["attributes"] or bool(match.captures("value")))

    def _decode(self, match: regex.Match[str], passage: Passage) -> None:
        written = match[0]
        if match["reference"]:
            text = html.unescape(regex.sub(r"^&(amp;)+(?=.)", "&", written))
        elif match["percent"]:
            text = unquote(written)
        elif match["escape"]:
            text = decode_escape(written)
        elif match["control"]:
            # `\tom` may be a tab, or part of a Windows path.
            text = written if self.source[match.end() : match.end() + 1].islower() else decode_escape(written)
        else:
            text = ""
        passage.decoded.append(text.translate(_INVISIBLE), *match.span())
        if match["control"] or match["colour"] or match["hyphenation"] or "\u200b" in (written, text):
            passage.joints.add(passage.decoded.length)

    def _read_tag(self, match: regex.Match[str], end: int, passage: Passage, depth: int) -> int:
        """Read a tag's attributes, and the content of a script or a style. Returns where the text goes on."""
        tag = match["tag"].lower()
        if tag in _INLINE:
            self._add_inline_gap(passage, match.end())
        elif tag in BLOCKS:
            passage.decoded.append("\n\n", match.end(), match.end())
        elif tag in ("sup", "img"):
            passage.decoded.append(" ", match.end(), match.end())
        elif tag == "br" or passage.decoded.last_character() != "\n":
            # A name may go on in the next element, as in `<first>Mira</first><last>Voss</last>`.
            passage.decoded.append("\n", match.end(), match.end())
        for attribute in _ATTRIBUTES.finditer(self.source, *match.span("attributes")):
            self._read_attribute(attribute, depth + 1)
        if tag not in ("script", "style") or match["closing"] or match[0].endswith("/>"):
            return int(match.end())
        closing = regex.compile(f"(?i)</{tag}").search(self.source, match.end(), end)
        stop = closing.start() if closing else end
        read_content = self._read_script if tag == "script" else self._read_style
        read_content(match.end(), stop, depth + 1)
        return int(stop)

    def _read_comment(self, start: int, end: int, passage: Passage, depth: int) -> int:
        """Read the comment whose content begins at `start`. Returns where the text goes on."""
        closing = self.source.find("-->", start, end)
        self.read(start, end if closing < 0 else closing, Passage(), depth + 1)
        position = end if closing < 0 else closing + len("-->")
        self._add_inline_gap(passage, position)
        return position

    def _add_inline_gap(self, passage: Passage, position: int) -> None:
        """`<b>A</b>nna` is one word, but `<a>Anna</a><a>Peter</a>` are two."""
        if passage.decoded.last_character().islower() and self.source[position : position + 1].isupper():
            passage.decoded.append(" ", position, position)
        passage.joints.add(passage.decoded.length)

    def _read_attribute(self, attribute: regex.Match[str], depth: int) -> None:
        name = attribute["name"]
        value = attribute["value"]
        if name.startswith("data-"):
            self.read(attribute.start() + len("data-"), attribute.end("name"), Passage(True, unquoted=True), depth)
        elif value is None and not _BOOLEAN_ATTRIBUTE.fullmatch(name):
            # As in `alt=Mira Voss`.
            self.read(attribute.start(), attribute.end(), Passage(unquoted=True), depth)
        if value is None or _APPEARANCE_ATTRIBUTE.fullmatch(name):
            return
        quoted = value[0] in "\"'"
        start = attribute.start("value") + quoted
        end = attribute.end("value") - quoted
        if quoted and name.lower() == "style":
            self._read_style(start, end, depth)
        else:
            self.read(start, end, Passage(bool(_CODE_ATTRIBUTE.fullmatch(name)), unquoted=not quoted), depth)

    def _read_style(self, start: int, end: int, depth: int) -> None:
        for declaration in _APPEARANCE.finditer(self.source, start, end):
            self.read(start, declaration.start(), Passage(is_code=True), depth)
            start = declaration.end()
        self.read(start, end, Passage(is_code=True), depth)

    def _read_script(self, start: int, end: int, depth: int) -> None:
        """A script's strings may be language, as an author's name in JSON-LD is."""
        for string in _STRING.finditer(self.source, start, end):
            self.read(start, string.start(), Passage(is_code=True), depth)
            self.read(string.start() + 1, string.end() - 1, Passage(), depth)
            start = string.end()
        self.read(start, end, Passage(is_code=True), depth)
