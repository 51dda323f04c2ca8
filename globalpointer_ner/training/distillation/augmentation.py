"""New text from scored text, at no cost to the teacher: its logits move with their spans.

A BiLSTM has no pretraining to fall back on. It must see every form of text that it is to read, and many passes over
the same sentences would teach it their names by heart.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace

from globalpointer_ner.encoding.alignment import Example
from globalpointer_ner.encoding.tokenizer import Tokenizer
from globalpointer_ner.storage.model_folder import ModelSettings
from globalpointer_ner.training.augmentation import BROKEN, GAPS
from globalpointer_ner.training.distillation.examples import ScoredExample, encode_scored
from globalpointer_ner.training.distillation.scores import TeacherScores, TeacherSpan, concatenated

# The fraction of mentions that are swapped for another of their label.
SWAPPED = 0.3
# Only a span with a higher logit counts as a mention.
SURE_LOGIT = 1.0


class ScoredAugmentation:
    """Joins scored windows, swaps their mentions and changes their case.

    Args:
        examples: All scored windows, from which the mentions are taken.
        recase: The fraction of rows that are put in lower case or capitals.
    """

    def __init__(
        self, examples: Iterable[ScoredExample], tokenizer: Tokenizer, settings: ModelSettings, recase: float
    ) -> None:
        self.tokenizer = tokenizer
        self.settings = settings
        self.recase = recase
        # Each mention once, so that a rare name is drawn as often as a famous one.
        distinct: dict[tuple[str, str], dict[str, TeacherScores]] = {}
        for scores in (example.scores for example in examples):
            for span in _mentions(scores):
                mention = scores.excerpt(span.start, span.end)
                distinct.setdefault((scores.language, span.label), {})[mention.text] = mention
        self._mentions = {kind: list(mentions.values()) for kind, mentions in distinct.items()}

    def vary(self, rows: Sequence[Sequence[Example]], generator: random.Random) -> list[Example]:
        """One example for each row of neighbouring windows. What has outgrown a window is cut off."""
        texts = []
        for row in rows:
            broken = self.settings.splitting.breaks and generator.random() < BROKEN
            gap = generator.choice(GAPS) if broken else " "
            windows = [self._swapped(each.scores, generator) for each in row if isinstance(each, ScoredExample)]
            joined = concatenated(windows, gap)
            texts.append(_recased(joined, generator) if generator.random() < self.recase else joined)
        return [examples[0] for examples in encode_scored(texts, self.tokenizer, self.settings)]

    def _swapped(self, scores: TeacherScores, generator: random.Random) -> TeacherScores:
        """A new mention brings the spans inside it. Those that reach into an old one go with it."""
        parts = []
        done = 0
        for span in _mentions(scores):
            if generator.random() < SWAPPED:
                mention = generator.choice(self._mentions[scores.language, span.label])
                parts += [scores.excerpt(done, span.start), mention]
                done = span.end
        return concatenated([*parts, scores.excerpt(done, len(scores.text))]) if parts else scores


def _mentions(scores: TeacherScores) -> list[TeacherSpan]:
    """The outermost spans of which the teacher is sure, in order."""
    sure = [span for span in scores.spans if span.logit > SURE_LOGIT]
    outermost: list[TeacherSpan] = []
    for span in sorted(sure, key=lambda span: (span.start, -span.end, -span.logit)):
        if not outermost or span.start >= outermost[-1].end:
            outermost.append(span)
    return outermost


def _recased(scores: TeacherScores, generator: random.Random) -> TeacherScores:
    """A text whose length would change, as `ß` becomes `SS`, stays as it is."""
    text = generator.choice([str.lower, str.lower, str.upper])(scores.text)
    return replace(scores, text=text) if len(text) == len(scores.text) else scores
