"""Put another model's scored spans on this one's tokens. The two are matched by characters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields

import numpy as np
from numpy.typing import NDArray

from globalpointer_ner.documents import Document, RawSpan
from globalpointer_ner.encoding.alignment import Example, align, window_example
from globalpointer_ner.encoding.tokenizer import Tokenizer, each_encoded
from globalpointer_ner.encoding.windows import cut_windows
from globalpointer_ner.storage.model_folder import ModelSettings


@dataclass(frozen=True, slots=True)
class ScoredExample(Example):
    """`scores` has one for each row of `gold`."""

    scores: NDArray[np.float32] = field(kw_only=True)


def encode_scored(documents: Iterable[Document], tokenizer: Tokenizer, settings: ModelSettings) -> Iterator[Example]:
    """The documents' windows. A span that this model could never give is passed over."""
    numbers, widest = {label: n for n, label in enumerate(settings.labels)}, settings.max_span or settings.max_length
    for document, tokens in each_encoded(documents, tokenizer):
        known = (span for span in document.spans if isinstance(span, RawSpan) and span.label in numbers)
        placed = [(span, at) for span in known if (at := align(tokens, span)) and at[1] - at[0] < widest]
        rows = np.array([(numbers[span.label], *at) for span, at in placed], dtype=np.int32).reshape(-1, 3)
        scores = np.array([span.score for span, _ in placed], dtype=np.float32)
        size = settings.max_length - tokenizer.special_count
        for window in cut_windows(document.text, tokens, size, settings.max_span):
            held = (rows[:, 1] >= window.start) & (rows[:, 2] < window.stop)
            example = window_example(tokens, window, rows[held], document.language)
            own = {each.name: getattr(example, each.name) for each in fields(Example) if each.name != "labels"}
            yield ScoredExample(**own, labels=document.labels, scores=scores[held])
