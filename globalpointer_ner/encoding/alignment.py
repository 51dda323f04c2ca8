"""Put character spans on the token grid, and say why when one does not fit."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, tee
from operator import attrgetter, itemgetter

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.breaks import AFTER, BEFORE, BLOCK
from globalpointer_ner.encoding.markup import hidden_spans
from globalpointer_ner.encoding.passages import Passage, passages
from globalpointer_ner.encoding.splitting import snap_to_words
from globalpointer_ner.encoding.tokenizer import Tokenizer, Tokens, each_encoded
from globalpointer_ner.encoding.windows import Window, cut_windows
from globalpointer_ner.errors import Findings
from globalpointer_ner.storage.model_folder import ModelSettings

NO_GOLD = np.zeros((0, 3), dtype=np.int32)
_NO_SOURCE = Document("")
_OFF_GRID = "starts or ends inside a word or token"


@dataclass(frozen=True, slots=True)
class Example:
    """One window, without special tokens. The first six arrays are those of `Tokens`.

    Attributes:
        gold: A row of label, first token and last token for each entity.
        language, labels, complete: Its document's.
        source: The window's own text and entities. Joined windows have none.
    """

    ids: NDArray[np.int32]
    can_start: NDArray[np.bool_]
    can_end: NDArray[np.bool_]
    in_word: NDArray[np.bool_]
    capitals: NDArray[np.int8]
    breaks: NDArray[np.int8]
    gold: NDArray[np.int32]
    language: str | None = None
    labels: frozenset[str] | None = None
    complete: bool = True
    source: Document = _NO_SOURCE

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def kind(self) -> tuple[str | None, frozenset[str] | None, bool]:
        """What windows must share to be joined."""
        return self.language, self.labels, self.complete


@dataclass(frozen=True, slots=True)
class EncodedPassage:
    """A `Passage` with its tokens and windows."""

    offset: int
    document: Document
    tokens: Tokens
    windows: list[Window]

    def place(self, span: Span, settings: ModelSettings) -> tuple[int, int] | str:
        """The span's first and last token, or else the reason why the model cannot give it."""
        if span.label not in settings.labels:
            return "has a label that the model was not trained on"
        limits = settings.limits_of(span.label)
        if (place := align(self.tokens, span)) is None:
            hidden = settings.splitting.markup and hidden_spans(self.document.text, [span])
            return "starts or ends in an HTML tag" if hidden else _OFF_GRID
        first, last = place
        if limits.whole_words and (self.tokens.in_word[first, BEFORE] or self.tokens.in_word[last, AFTER]):
            return _OFF_GRID
        if limits.max_span and last - first >= limits.max_span:
            return f"is longer than `model.max_span` ({limits.max_span} tokens)"
        if limits.blocks and strongest_break(self.tokens, first, last) == BLOCK:
            return "runs across a blank line, a tab or the end of a list's item"
        if self.windows[bisect_right(self.windows, first, key=attrgetter("start")) - 1].stop <= last:
            return f"fits no window of `model.max_length` ({settings.max_length} tokens)"
        return place


def align(tokens: Tokens, span: Span) -> tuple[int, int] | None:
    """The first and last token of a span, or None if it does not begin and finish where a candidate may."""
    # Given a plain int, numpy would convert the whole array for each search.
    first = int(tokens.starts.searchsorted(np.int32(span.start)))
    last = int(tokens.ends.searchsorted(np.int32(span.end), side="right")) - 1
    if first > last or tokens.starts[first] != span.start or tokens.ends[last] != span.end:
        return None
    return (first, last) if tokens.can_start[first] and tokens.can_end[last] else None


def strongest_break(tokens: Tokens, first: int, last: int) -> int:
    """The strongest kind of break between these two tokens; 0 for none."""
    return max(tokens.breaks[first + 1 : last + 1, BEFORE].tolist(), default=0)


def encode_passages(
    documents: Iterable[Document], tokenizer: Tokenizer, settings: ModelSettings
) -> Iterator[list[EncodedPassage]]:
    """Each document's passages, the whole document first."""
    size = settings.max_length - tokenizer.special_count
    ahead, behind = tee(passages(document, settings.splitting.attributes) for document in documents)
    encoded = each_encoded((passage.document for own in ahead for passage in own), tokenizer)

    def with_windows(passage: Passage, tokens: Tokens) -> EncodedPassage:
        return EncodedPassage(*passage, tokens, cut_windows(passage.document.text, tokens, size, settings.max_span))

    for own in behind:
        pairs = zip(own, islice(encoded, len(own)), strict=True)
        yield [with_windows(passage, tokens) for passage, (_, tokens) in pairs]


def encode_documents(
    documents: Iterable[Document], tokenizer: Tokenizer, settings: ModelSettings, findings: Findings
) -> Iterator[list[Example]]:
    """Each document's windows to train on. An entity that none of them can hold as it stands is reported."""
    for whole, *attributes in encode_passages(documents, tokenizer, settings):
        # Whoever marked nothing in a page's attributes may never have seen them.
        annotated = attributes if any(passage.document.spans for passage in attributes) else []
        yield [example for passage in (whole, *annotated) for example in _examples(passage, settings, findings)]


def window_example(
    tokens: Tokens, window: Window, gold: NDArray[np.int32] = NO_GOLD, language: str | None = None
) -> Example:
    """The window's tokens, and the rows of `gold` that lie whole in it."""
    if len(gold):
        held = (gold[:, 1] >= window.start) & (gold[:, 2] < window.stop)
        gold = gold[held] - np.array([0, window.start, window.start], dtype=np.int32)
    part = slice(*window)
    return Example(
        tokens.ids[part].copy(),
        tokens.can_start[part].copy(),
        tokens.can_end[part].copy(),
        tokens.in_word[part].copy(),
        tokens.capitals[part].copy(),
        tokens.breaks[part].copy(),
        gold,
        language,
    )


def join_examples(examples: Sequence[Example]) -> Example:
    """Neighbouring texts as the one text that a space between them would make."""
    if len(examples) == 1:
        return examples[0]
    offsets = np.cumsum([0, *map(len, examples[:-1])])
    gold = [example.gold + np.array([0, shift, shift]) for example, shift in zip(examples, offsets, strict=True)]
    breaks = np.concatenate([example.breaks for example in examples])
    breaks[offsets[1:] - 1, AFTER] = 0
    breaks[offsets[1:], BEFORE] = 0
    return Example(
        np.concatenate([example.ids for example in examples]),
        np.concatenate([example.can_start for example in examples]),
        np.concatenate([example.can_end for example in examples]),
        np.concatenate([example.in_word for example in examples]),
        np.concatenate([example.capitals for example in examples]),
        breaks,
        np.concatenate(gold).astype(np.int32),
        *examples[0].kind,
    )


def report_unreachable(document: Document, span: Span, reason: str, findings: Findings) -> None:
    mention = document.text[span.start : span.end]
    message = f"{span.label} {mention!r:.60} {reason}, so it cannot be found and counts as missed"
    findings.warn(f"unreachable: {reason}", document.location_of(span), message)


def report_clipped(document: Document, span: Span, snapped: Span, findings: Findings) -> None:
    mention, words = (document.text[each.start : each.end] for each in (span, snapped))
    message = (
        f"{span.label} {mention!r:.60} starts or ends inside a word, so it counts as missed in scores, "
        f"and as {words!r:.60} in training"
    )
    findings.warn("clipped", document.location_of(span), message)


def _examples(passage: EncodedPassage, settings: ModelSettings, findings: Findings) -> Iterator[Example]:
    document = passage.document
    reported = len(findings)
    rows = sorted(dict.fromkeys(_gold_rows(passage, settings, findings)), key=itemgetter(1))
    unchanged = len(passage.windows) == 1 and len(findings) == reported
    gold = np.array(rows, dtype=np.int32).reshape(-1, 3)
    firsts = [first for _, first, _ in rows]
    for window in passage.windows:
        near = gold[bisect_left(firsts, window.start) : bisect_left(firsts, window.stop)]
        example = window_example(passage.tokens, window, near, document.language)
        source = document if unchanged else _source(passage, window, example.gold, settings.labels)
        yield replace(example, labels=document.labels, complete=document.complete, source=source)


def _gold_rows(passage: EncodedPassage, settings: ModelSettings, findings: Findings) -> Iterator[tuple[int, int, int]]:
    """The label, first token and last token of each entity. A clipped one is snapped to its words."""
    document = passage.document
    for span in document.spans:
        place = passage.place(span, settings)
        if place == _OFF_GRID and (snapped := snap_to_words(document.text, span)) != span:
            place = passage.place(snapped, settings)
            if not isinstance(place, str):
                report_clipped(document, span, snapped, findings)
        if isinstance(place, str):
            report_unreachable(document, span, place, findings)
        else:
            yield settings.labels.index(span.label), *place


def _source(passage: EncodedPassage, window: Window, gold: NDArray[np.int32], labels: Sequence[str]) -> Document:
    """The window's text, with these entities."""
    starts, ends = (offsets[slice(*window)].tolist() for offsets in (passage.tokens.starts, passage.tokens.ends))
    spans = (
        Span(starts[first] - starts[0], ends[last] - starts[0], labels[label]) for label, first, last in gold.tolist()
    )
    text = passage.document.text[starts[0] : ends[-1]]
    return replace(passage.document, text=text, entities=tuple(spans), places=())
