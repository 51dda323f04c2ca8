"""Put a teacher's spans on the student's tokens. The two are matched by characters."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.chunking import chunked
from globalpointer_ner.encoding.alignment import NO_GOLD, Example
from globalpointer_ner.encoding.tokenizer import Tokenizer, Tokens
from globalpointer_ner.encoding.windows import Window, cut_windows
from globalpointer_ner.storage.model_folder import ModelSettings
from globalpointer_ner.training.distillation.scores import TeacherScores


@dataclass(frozen=True, slots=True)
class ScoredExample(Example):
    """A window without gold, and what a teacher makes of it.

    Attributes:
        teacher_spans: A row of label, first token and last token for each span that the teacher scored.
        teacher_logits: One for each of those rows.
        scores: The window's own text, with the teacher's spans in characters.
    """

    teacher_spans: NDArray[np.int32] = field(kw_only=True)
    teacher_logits: NDArray[np.float32] = field(kw_only=True)
    scores: TeacherScores = field(kw_only=True)


def encode_scored(
    texts: Iterable[TeacherScores], tokenizer: Tokenizer, settings: ModelSettings
) -> Iterator[list[ScoredExample]]:
    """Each text's windows. A span that the student could never give is passed over."""
    for chunk in chunked(texts, lambda scores: len(scores.text)):
        for scores, tokens in zip(chunk, tokenizer.encode([each.text for each in chunk]), strict=True):
            windows = cut_windows(scores.text, tokens, settings.max_length - tokenizer.special_count, settings.max_span)
            if len(windows) == 1:
                yield [_example(scores, tokens, settings)]
            else:
                ordered = replace(scores, spans=sorted(scores.spans))
                yield [_example(*_window(ordered, tokens, window), settings) for window in windows]


def _window(scores: TeacherScores, tokens: Tokens, window: Window) -> tuple[TeacherScores, Tokens]:
    """The window's text and tokens, with offsets that count from its start. The spans must be sorted."""
    own = tokens[slice(*window)]
    start = int(own.starts[0])
    end = int(own.ends[-1])
    first, stop = (bisect_left(scores.spans, edge, key=attrgetter("start")) for edge in (start, end))
    near = replace(scores, spans=scores.spans[first:stop])
    return near.excerpt(start, end), replace(own, starts=own.starts - start, ends=own.ends - start)


def _example(scores: TeacherScores, tokens: Tokens, settings: ModelSettings) -> ScoredExample:
    # By character offset, the token at which a span may start, and that at which one may end.
    positions = np.arange(len(tokens))
    firsts = dict(zip(tokens.starts[tokens.can_start].tolist(), positions[tokens.can_start].tolist(), strict=True))
    lasts = dict(zip(tokens.ends[tokens.can_end].tolist(), positions[tokens.can_end].tolist(), strict=True))
    widest = settings.max_span or len(tokens)
    placed = [
        span
        for span in scores.spans
        if span.label in settings.labels and span.start in firsts and span.end in lasts
        if 0 <= lasts[span.end] - firsts[span.start] < widest
    ]
    rows = [(settings.labels.index(span.label), firsts[span.start], lasts[span.end]) for span in placed]
    return ScoredExample(
        ids=tokens.ids,
        can_start=tokens.can_start,
        can_end=tokens.can_end,
        in_word=tokens.in_word,
        capitals=tokens.capitals,
        breaks=tokens.breaks,
        gold=NO_GOLD,
        language=scores.language,
        labels=scores.labels,
        teacher_spans=np.array(rows, dtype=np.int32).reshape(-1, 3),
        teacher_logits=np.array([span.logit for span in placed], dtype=np.float32),
        scores=scores,
    )
