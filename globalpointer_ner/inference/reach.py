"""Which gold entities a model could give if its scores were perfect, counting every limit and decoding."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.alignment import EncodedPassage, encode_passages, report_unreachable
from globalpointer_ner.encoding.passages import shifted
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.errors import Findings
from globalpointer_ner.inference.decoding import Candidate, Nesting, decode
from globalpointer_ner.storage.model_folder import ModelSettings


@dataclass(frozen=True)
class Reach:
    """By label, the number of gold entities, and of those that the model cannot give."""

    gold: Counter[str]
    lost: Counter[str]

    def best_recall(self, label: str | None = None) -> float:
        """The best possible recall of one label, or of all."""
        if label is None:
            return 1 - self.lost.total() / max(1, self.gold.total())
        return 1 - self.lost[label] / max(1, self.gold[label])


def unreachable_spans(
    documents: Iterable[Document], tokenizer: Tokenizer, settings: ModelSettings
) -> Iterator[dict[tuple[int, int, str], str]]:
    """For each document, the keys of the spans that the model cannot give, with the reason for each."""
    nesting = Nesting.of(settings)
    for passages in encode_passages(documents, tokenizer, settings):
        yield {
            shifted(span, passage.offset).key: reason
            for passage in passages
            for span, reason in _unreachable(passage, settings, nesting)
        }


def audit_reach(
    documents: Sequence[Document], tokenizer: Tokenizer, settings: ModelSettings, findings: Findings
) -> Reach:
    """Count the entities that the model cannot give. Each is a finding."""
    reach = Reach(Counter(), Counter())
    for document, reasons in zip(documents, unreachable_spans(documents, tokenizer, settings), strict=True):
        for span in document.spans:
            reach.gold[span.label] += 1
            if reason := reasons.get(span.key):
                reach.lost[span.label] += 1
                report_unreachable(document, span, reason, findings)
    return reach


def _unreachable(
    passage: EncodedPassage, settings: ModelSettings, nesting: Nesting | None
) -> Iterator[tuple[Span, str]]:
    placed: dict[Candidate, Span] = {}
    for span in passage.document.spans:
        place = passage.place(span, settings)
        if isinstance(place, str):
            yield span, place
        else:
            # Of spans that exclude each other, preferring the one that ends first keeps the most.
            placed[Candidate(*place, settings.labels.index(span.label), score=-place[1])] = span
    kept = set(decode(placed, settings.decoding, nesting))
    for candidate, span in placed.items():
        if candidate not in kept:
            yield span, "overlaps another entity in a way that the model's decoding does not allow"
