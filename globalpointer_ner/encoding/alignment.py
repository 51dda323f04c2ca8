"""Put character spans on the token grid, and say why when one does not fit."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.breaks import AFTER, BEFORE, BLOCK
from globalpointer_ner.encoding.tokenizer import Tokenizer, Tokens, each_encoded
from globalpointer_ner.encoding.windows import Window, cut_windows
from globalpointer_ner.errors import Findings
from globalpointer_ner.storage.model_folder import ModelSettings

NO_GOLD = np.zeros((0, 3), dtype=np.int32)
_NO_SOURCE = Document("")


@dataclass(frozen=True, slots=True)
class Example:
    """One window, without special tokens.

    Attributes:
        gold: A row of label, first token and last token for each entity.
        language, labels, complete: Its document's.
        source: The window's own text and entities. Joined windows have none.
    """

    ids: NDArray[np.int32]
    can_start: NDArray[np.bool_]
    can_end: NDArray[np.bool_]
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


def align(tokens: Tokens, span: Span) -> tuple[int, int] | None:
    """The first and last token of a span, or None if it does not begin and finish where a candidate may."""
    # Given a plain int, numpy would convert the whole array for each search.
    first = int(tokens.starts.searchsorted(np.int32(span.start)))
    last = int(tokens.ends.searchsorted(np.int32(span.end), side="right")) - 1
    if first > last or tokens.starts[first] != span.start or tokens.ends[last] != span.end:
        return None
    return (first, last) if tokens.can_start[first] and tokens.can_end[last] else None


def crosses_block(tokens: Tokens, first: int, last: int) -> bool:
    return BLOCK in tokens.breaks[first + 1 : last + 1, BEFORE].tolist()


def window_example(
    tokens: Tokens, window: Window, gold: NDArray[np.int32] = NO_GOLD, language: str | None = None
) -> Example:
    part = slice(*window)
    if len(gold):
        held = (gold[:, 1] >= window.start) & (gold[:, 2] < window.stop)
        gold = gold[held] - np.array([0, window.start, window.start], dtype=np.int32)
    ids, can_start, can_end = tokens.ids[part].copy(), tokens.can_start[part].copy(), tokens.can_end[part].copy()
    return Example(ids, can_start, can_end, tokens.capitals[part].copy(), tokens.breaks[part].copy(), gold, language)


def encode_documents(
    documents: Iterable[Document], tokenizer: Tokenizer, settings: ModelSettings, findings: Findings
) -> Iterator[list[Example]]:
    """Each document's windows. An entity that none of them can hold is reported."""
    for document, tokens in each_encoded(documents, tokenizer):
        windows = cut_windows(document.text, tokens, settings.max_length - tokenizer.special_count, settings.max_span)
        rows = sorted(_reachable(document, tokens, windows, settings, findings), key=itemgetter(1))
        gold, firsts = np.array(rows, dtype=np.int32).reshape(-1, 3), [first for _, first, _ in rows]
        near = (gold[bisect_left(firsts, start) : bisect_left(firsts, stop)] for start, stop in windows)
        examples = []
        for window, own in zip(windows, near, strict=True):
            example = window_example(tokens, window, own, document.language)
            whole = len(windows) == 1 and len(gold) == len(document.spans)
            source = document if whole else _source(document, tokens, window, example.gold, settings.labels)
            examples.append(replace(example, labels=document.labels, complete=document.complete, source=source))
        yield examples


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
        np.concatenate([example.capitals for example in examples]),
        breaks,
        np.concatenate(gold).astype(np.int32),
        *examples[0].kind,
    )


def _source(
    document: Document, tokens: Tokens, window: Window, gold: NDArray[np.int32], labels: Sequence[str]
) -> Document:
    starts, ends = tokens.starts[slice(*window)].tolist(), tokens.ends[slice(*window)].tolist()
    spans = (
        Span(starts[first] - starts[0], ends[last] - starts[0], labels[label]) for label, first, last in gold.tolist()
    )
    return replace(document, text=document.text[starts[0] : ends[-1]], entities=tuple(spans), places=())


def _reachable(
    document: Document, tokens: Tokens, windows: Sequence[Window], settings: ModelSettings, findings: Findings
) -> Iterator[tuple[int, int, int]]:
    for span in document.spans:
        place = align(tokens, span)
        if span.label not in settings.labels:
            reason = "has a label that the model was not trained on"
        elif place is None:
            reason = "starts or ends inside a word or token"
        elif settings.max_span and place[1] - place[0] >= settings.max_span:
            reason = f"is longer than `model.max_span` ({settings.max_span} tokens)"
        elif settings.splitting.blocks and crosses_block(tokens, *place):
            reason = "runs across a blank line, a tab or the end of a list's item"
        elif windows[bisect_right(windows, place[0], key=attrgetter("start")) - 1].stop <= place[1]:
            reason = f"fits no window of `model.max_length` ({settings.max_length} tokens)"
        else:
            yield settings.labels.index(span.label), *place
            continue
        mention = document.text[span.start : span.end]
        message = f"{span.label} {mention!r:.60} {reason}, so it cannot be found and counts as missed"
        findings.warn(f"unreachable: {reason}", document.location_of(span), message)
