"""Scored text in the other forms that people write, at no cost to the teacher: its logits move with their spans.

A BiLSTM has no pretraining to fall back on. The labelled text alone is too little to teach it pages, line breaks
and text in one case.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from globalpointer_ner.encoding.alignment import Example
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.storage.model_folder import ModelSettings
from globalpointer_ner.training.augmentation import BROKEN, GAPS
from globalpointer_ner.training.distillation.examples import ScoredExample, encode_scored
from globalpointer_ner.training.distillation.scores import TeacherScores


@dataclass(frozen=True)
class ScoredAugmentation:
    """Joins scored windows by spaces or line breaks, and changes their case.

    Attributes:
        recase: The fraction of rows that are put in lower case or capitals.
    """

    tokenizer: Tokenizer
    settings: ModelSettings
    recase: float

    def vary(self, rows: Sequence[Sequence[Example]], generator: random.Random) -> list[Example]:
        """One example for each row of neighbouring windows. What has outgrown a window is cut off."""
        examples = [row[0] for row in rows]
        changed: dict[int, TeacherScores] = {}
        for index, row in enumerate(rows):
            windows = [example.scores for example in row if isinstance(example, ScoredExample)]
            broken = self.settings.splitting.breaks and generator.random() < BROKEN
            varied = _joined(windows, generator.choice(GAPS) if broken else " ")
            if generator.random() < self.recase:
                varied = _recased(varied, generator)
            if varied.text != windows[0].text:
                changed[index] = varied
        for index, own in zip(changed, encode_scored(changed.values(), self.tokenizer, self.settings), strict=True):
            examples[index] = own[0]
        return examples


def _joined(parts: Sequence[TeacherScores], gap: str) -> TeacherScores:
    spans = list(parts[0].spans)
    offset = len(parts[0].text) + len(gap)
    for part in parts[1:]:
        spans += (span.moved(offset) for span in part.spans)
        offset += len(part.text) + len(gap)
    return replace(parts[0], text=gap.join(part.text for part in parts), spans=spans)


def _recased(scores: TeacherScores, generator: random.Random) -> TeacherScores:
    """A text whose length would change, as `ß` becomes `SS`, stays as it is."""
    text = generator.choice([str.lower, str.lower, str.upper])(scores.text)
    return replace(scores, text=text) if len(text) == len(scores.text) else scores
