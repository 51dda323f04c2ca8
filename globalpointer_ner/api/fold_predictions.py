"""What a fold's model makes of the texts that it never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from globalpointer_ner.chunking import chunked
from globalpointer_ner.corpus.passages import Passage
from globalpointer_ner.documents import Document, Entity, RawSpan, S, outer_first
from globalpointer_ner.inference.calibration import MIN_LOGIT
from globalpointer_ner.inference.recognizer import Recognizer

# A gold span's logit is known down to here. Below it, the model could hardly be surer that the span is wrong.
LOWEST_LOGIT = -12.0
# Nearly every span of a young model passes that, so few texts are scored at a time.
_CHUNK_CHARACTERS = 5_000


@dataclass(frozen=True)
class FoldPrediction:
    """A model's spans in one text.

    Attributes:
        entities: What it predicts.
        guesses: What it would predict above `MIN_LOGIT`, a far lower threshold.
        gold: The gold spans that it is able to produce, with their logits.
    """

    entities: list[Entity] = field(default_factory=list)
    guesses: list[RawSpan] = field(default_factory=list)
    gold: list[RawSpan] = field(default_factory=list)

    def __add__(self, other: "FoldPrediction") -> "FoldPrediction":
        entities = outer_first(self.entities + other.entities)
        return FoldPrediction(entities, self.guesses + other.guesses, self.gold + other.gold)


def predict_passages(
    recognizer: Recognizer, passages: Sequence[Passage], documents: Sequence[Document], logits: bool
) -> Iterator[FoldPrediction]:
    """A prediction for each passage, with offsets in its whole document. Without `logits`, only the `entities`."""
    parts = [passage.of(documents) for passage in passages]
    details = _guesses_and_gold(recognizer, parts) if logits else (([], []) for _ in parts)
    for passage, entities, (guesses, gold) in zip(passages, recognizer.tag(parts), details, strict=True):
        yield FoldPrediction(
            _moved(entities, passage.start), _moved(guesses, passage.start), _moved(gold, passage.start)
        )


def _guesses_and_gold(
    recognizer: Recognizer, documents: Sequence[Document]
) -> Iterator[tuple[list[RawSpan], list[RawSpan]]]:
    for chunk in chunked(documents, lambda document: len(document.text), _CHUNK_CHARACTERS):
        texts = [document.text for document in chunk]
        decoded = recognizer.decoded_raw_spans(texts, MIN_LOGIT)
        undecoded = recognizer.raw_spans(texts, LOWEST_LOGIT)
        for text, reachable, guesses, spans in zip(texts, recognizer.reachable(chunk), decoded, undecoded, strict=True):
            logits = {span.key: span.score for span in spans}
            known = (span for span in outer_first(reachable) if span.label in recognizer.labels)
            yield guesses, [RawSpan(*s.key, text[s.start : s.end], logits.get(s.key, LOWEST_LOGIT)) for s in known]


def _moved(spans: Sequence[S], offset: int) -> list[S]:
    return [replace(span, start=span.start + offset, end=span.end + offset) for span in spans]
