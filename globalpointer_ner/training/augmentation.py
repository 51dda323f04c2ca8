"""Training text as people also write it: in lower case or capitals, on lines of its own, and as lists of names.

What a row becomes depends only on the row and the generator, so a resumed run sees the same text.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
import regex

from globalpointer_ner.documents import Document, Span, inner_spans
from globalpointer_ner.encoding.alignment import Example, encode_documents, join_examples
from globalpointer_ner.encoding.breaks import NARROWEST
from globalpointer_ner.encoding.characters import UNSPACED
from globalpointer_ner.encoding.splitting import IDENTIFIER, WORD
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings
from globalpointer_ner.storage.model_folder import ModelSettings

# Of the rows that join neighbours, the fraction joined by line breaks.
BROKEN = 0.5
# The fraction of rows that are wrapped in a narrow column.
WRAPPED = 0.03
# The fraction of rows that lose their newlines, lest a model of text with a sentence a line come to depend on them.
RUN_ON = 0.15
# The fraction of a list's lines that are no mention. Without them, every short line would be taken for a name.
FILLERS = 0.3
# The fraction of lists whose mentions all have one label, as most real ones do.
ALIKE = 0.5
GAPS = ["\n", "\n", "\n\n"]
BULLETS = ["", "", "", "", "", "", "- ", "* "]
# The fraction of rows with an e-mail address, URL or path in which one is lengthened, and by how many words at most.
LENGTHENED = 0.3
MOST_ADDED_WORDS = 12
JOINERS = "..-_"

_NEWLINE = regex.compile(r"[\r\n]")
_WORD = regex.compile(rf"[{UNSPACED}]{{1,3}}\p{{M}}*|[^\s{UNSPACED}]+")


class Augmentation:
    """Rewrites rows of labelled windows at random, in other cases and layouts.

    Args:
        examples: All labelled windows.
        recase: The fraction of rows that are put in lower case or capitals.
        lists: For each row, the chance that a list of mentions of about its length is added.

    Attributes:
        used: For each token id, whether to expect it in augmented text.
    """

    def __init__(
        self, examples: Sequence[Example], tokenizer: Tokenizer, settings: ModelSettings, recase: float, lists: float
    ) -> None:
        self.tokenizer = tokenizer
        self.settings = settings
        self.recase = recase
        self.lists = lists if settings.splitting.breaks else 0.0
        self.used = np.zeros(tokenizer.backend.get_vocab_size(), dtype=bool)
        self._listers: dict[object, Lister] = {}
        if not recase and not self.lists:
            return
        # A checkpoint holds an embedding for each used id, so adding a word here would keep older ones from resuming.
        words = {"-", "*", ","}
        marked: dict[object, list[Document]] = {}
        for example in examples:
            source = example.source
            words.update(source.text.split(), (source.text[span.start : span.end] for span in source.spans))
            if source.spans:
                marked.setdefault(example.kind, []).append(source)
        self._listers = {kind: Lister(documents) for kind, documents in marked.items() if self.lists}
        if recase:
            words |= {case(word) for word in words for case in (str.lower, str.upper)}
        for tokens in tokenizer.encode(sorted(words)):
            self.used[tokens.ids] = True

    def vary(self, rows: Sequence[Sequence[Example]], generator: random.Random) -> list[Example]:
        """One example for each row of neighbouring windows, and then any lists."""
        examples = [join_examples(row) for row in rows]
        changed: dict[int, Document] = {}
        for index, row in enumerate(rows):
            plain = join([example.source for example in row], " ")
            laid_out = lengthen_identifier(self._laid_out(row, generator), generator) if self.lists else plain
            varied = self._recased(laid_out, generator)
            if varied.text != plain.text:
                changed[index] = varied
            if generator.random() < self.lists and (lister := self._listers.get(row[0].kind)):
                changed[len(rows) + index] = self._recased(lister.make(len(plain.text), generator), generator)
        for index, example in zip(changed, self._encode(list(changed.values())), strict=True):
            if example and index < len(rows):
                examples[index] = example
            elif example:
                examples.append(example)
        return examples

    def _laid_out(self, row: Sequence[Example], generator: random.Random) -> Document:
        gap = generator.choice(GAPS) if generator.random() < BROKEN else " "
        document = join([example.source for example in row], gap)
        chance = generator.random()
        if chance < WRAPPED:
            return wrap(document, generator.randint(15, NARROWEST))
        return replace(document, text=_NEWLINE.sub(" ", document.text)) if chance > 1 - RUN_ON else document

    def _recased(self, document: Document, generator: random.Random) -> Document:
        if generator.random() >= self.recase:
            return document
        return recase(document, generator.choice([str.lower, str.lower, str.upper]))

    def _encode(self, documents: Sequence[Document]) -> list[Example | None]:
        """Each one's first window, or None where that would lose an entity."""
        examples: list[Example | None] = []
        findings = Findings()
        reported = 0
        for windows in encode_documents(documents, self.tokenizer, self.settings, findings):
            sound = windows and len(findings) == reported
            examples.append(windows[0] if sound else None)
            reported = len(findings)
        return examples


def recase(document: Document, case: Callable[[str], str]) -> Document:
    """The document in another letter case. Spans move with the text, as `ß` becomes `SS`."""
    text = case(document.text)
    if len(text) == len(document.text):
        return replace(document, text=text)
    moved = [0, *accumulate(len(case(character)) for character in document.text)]
    spans = tuple(Span(moved[span.start], moved[span.end], span.label) for span in document.spans)
    return replace(document, text=text, entities=spans)


def lengthen_identifier(document: Document, generator: random.Random) -> Document:
    """Sometimes put more of the text's words into an e-mail address, URL or path.

    A span's score depends on its width, so a model finds none that is much longer than those it was taught.
    """
    text = document.text
    identifiers = [span for span in document.spans if IDENTIFIER.fullmatch(text[span.start : span.end])]
    if not identifiers or generator.random() >= LENGTHENED:
        return document
    chosen = generator.choice(identifiers)
    after_scheme = max(chosen.start, text.find("://", chosen.start, chosen.end))
    places = [match.start() for match in WORD.finditer(text, after_scheme, chosen.end)]
    if not places or any(span.start < chosen.end and chosen.start < span.end for span in {*document.spans} - {chosen}):
        return document
    place = generator.choice(places)
    words = generator.choices(WORD.findall(text), k=generator.randint(1, MOST_ADDED_WORDS))
    added = "".join(word.lower() + generator.choice(JOINERS) for word in words)

    def moved(offset: int) -> int:
        return offset + len(added) if offset > place else offset

    spans = tuple(Span(moved(span.start), moved(span.end), span.label) for span in document.spans)
    return replace(document, text=text[:place] + added + text[place:], entities=spans)


def wrap(document: Document, width: int) -> Document:
    """Turn spaces into newlines so that lines are at most `width` long, where their words allow."""
    lines = regex.sub(rf"(?=[^\n]{{{width + 1}}})([^\n]{{1,{width}}}|\S+) ", "\\1\n", document.text)
    return replace(document, text=lines)


def join(documents: Sequence[Document], gap: str) -> Document:
    """The documents as one, with `gap` between their texts."""
    if len(documents) == 1:
        return documents[0]
    offsets = accumulate((len(document.text) + len(gap) for document in documents[:-1]), initial=0)
    spans = tuple(
        Span(span.start + offset, span.end + offset, span.label)
        for document, offset in zip(documents, offsets, strict=True)
        for span in document.spans
    )
    return replace(documents[0], text=gap.join(document.text for document in documents), entities=spans)


def excerpt(document: Document, start: int, end: int, prefix: str = "") -> Document:
    """`text[start:end]` with the spans that lie whole in it."""
    shift = len(prefix) - start
    held = (span for span in document.spans if start <= span.start and span.end <= end)
    spans = tuple(Span(span.start + shift, span.end + shift, span.label) for span in held)
    return replace(document, text=prefix + document.text[start:end], entities=spans)


class Lister:
    """Makes lists, an item a line, of the mentions in some documents and of scraps of their other text."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        # Each mention once: a list is of rare names as often as of famous ones.
        distinct = {
            (document.text[span.start : span.end], span.label): (document, span)
            for document in documents
            for span in sorted(set(document.spans) - inner_spans(document.spans)) or document.spans
        }
        self.mentions = list(distinct.values())
        self.by_label: dict[str, list[tuple[Document, Span]]] = {}
        for mention in self.mentions:
            self.by_label.setdefault(mention[1].label, []).append(mention)

    def make(self, characters: int, generator: random.Random) -> Document:
        """A list in the room of so many characters of prose."""
        gap = generator.choice(GAPS)
        bullet = generator.choice(BULLETS)
        alike = generator.random() < ALIKE
        mentions = self.by_label[generator.choice(self.mentions)[1].label] if alike else self.mentions
        lines: list[Document] = []
        # A line takes more tokens than as many characters of prose, and a longer row would pad all the others.
        room = 0.75 * characters
        while True:
            source = generator.choice(self.documents)
            place = _scrap(source, generator) if generator.random() < FILLERS else None
            if place is None:
                source, span = generator.choice(mentions)
                place = span.start, span.end
            line = excerpt(source, *place, bullet)
            room -= len(line.text) + 1
            if lines and room < 0:
                return join(lines, gap)
            lines.append(line)


def _scrap(document: Document, generator: random.Random) -> tuple[int, int] | None:
    """A few words in a row that touch no span."""
    words = [match.span() for match in _WORD.finditer(document.text)]
    first = generator.randrange(len(words))
    start, end = words[first][0], words[min(len(words) - 1, first + generator.randrange(4))][1]
    return None if any(span.start < end and start < span.end for span in document.spans) else (start, end)
