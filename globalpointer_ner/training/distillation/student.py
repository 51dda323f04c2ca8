"""A student for a teacher and a time budget: the raw text that it learns from, its encoder, and its batches."""

import heapq
import math
from collections.abc import Iterable
from typing import Any

from globalpointer_ner.config import Config
from globalpointer_ner.corpus.duplicates import KEY_BITS, ScoredTexts, text_key
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.errors import logger
from globalpointer_ner.training.clock import AIM
from globalpointer_ner.training.distillation import teacher
from globalpointer_ner.training.methods.distillation import enough_tokens, teachable_tokens
from globalpointer_ner.training.planning.costs import budget_seconds, has_gpu, run_seconds
from globalpointer_ner.training.planning.encoder_choice import picks_encoder
from globalpointer_ner.training.planning.presets import PRESETS, Preset, count_tokens, language_kind

# A student has at most this many layers, and should get this many passes over its text. More than the most add little.
DEEPEST, LEAST_PASSES, MOST_PASSES = 3, 2, 10
BATCH_TOKENS = 640
# With this much raw text, a larger student is preferred to more text. The limit is a judgement, not a measurement.
AMPLE_TOKENS = 100_000


class DistillationPlan:
    """What teaching costs on this machine, and what follows from that."""

    def __init__(self, config: Config, splits: Splits) -> None:
        assert config.distillation
        self.config, self.splits, self.budget = config, splits, budget_seconds(config)
        self.pace = teacher.seconds_a_token(config.distillation.teacher, splits.train, config.training)
        # Text that the student has no time to learn is not worth scoring.
        rooms = [int(AIM * self.budget / self._seconds(choice, 1)) for choice in _students(splits.train)]
        learnable = min((room for room in rooms if room >= AMPLE_TOKENS), default=rooms[0])
        self.most_tokens = min(learnable, teachable_tokens(self.pace, self.budget))

    def choose_text(self, raw: Iterable[Document]) -> list[Document]:
        return sample(raw, ScoredTexts([*self.splits.dev, *self.splits.test]), self.most_tokens)

    def settings(self, text: list[Document]) -> dict[str, Any]:
        """By dotted key, for a student that learns from this text."""
        labelled, raw, languages = count_tokens(self.splits.train), count_tokens(text), self.splits.languages()
        scant = raw < labelled  # Then swapping mentions makes up the rest.
        tokens = max(raw, min(enough_tokens(labelled), self.most_tokens)) if scant else raw
        ladder = _students([*self.splits.train, *text])
        choice = next((each for each in reversed(ladder) if self._seconds(each, tokens) <= self.budget), ladder[0])
        swapping = scant or self._seconds(choice, enough_tokens(labelled)) <= AIM * self.budget
        # Gold is worth more than the teacher's scores, so it gets at least a quarter of each step.
        gold = round(BATCH_TOKENS * min(0.5, max(0.25, labelled / (labelled + tokens))) / 32) * 32
        student = {"model.encoder": choice.name, "model.layers": choice.layers} if picks_encoder(self.config) else {}
        return student | {
            "training.batch_tokens": gold,
            "training.unlabeled_tokens": BATCH_TOKENS - gold,
            "training.minutes": self.config.training.minutes or self._useful_minutes(choice, tokens),
            "data.unlabeled": {languages[0] if len(languages) == 1 else UNKNOWN_LANGUAGE: text} if text else {},
            "distillation.swaps": "auto" if swapping else 0,
        }

    def _seconds(self, choice: Preset, tokens: int, passes: int = LEAST_PASSES, scored: int = 0) -> float:
        """To score so much raw text, and learn from it."""
        return self.pace * tokens + run_seconds(self.config, choice, passes * tokens / 2, scored)

    def _useful_minutes(self, choice: Preset, tokens: int) -> int:
        useful = self._seconds(choice, tokens, MOST_PASSES, count_tokens(self.splits.dev))
        # Nothing is known yet of a GPU's speed.
        return math.ceil((self.budget if has_gpu(self.config.training.device) else min(self.budget, useful)) / 60)


def _students(documents: list[Document]) -> list[Preset]:
    return [choice for choice in PRESETS[language_kind(documents)] if choice.depth <= DEEPEST]


def sample(documents: Iterable[Document], scored: ScoredTexts, most_tokens: int) -> list[Document]:
    """Distinct texts from all over the stream, in memory for no more than are kept. Those with the lowest hash stay."""
    kept: list[tuple[float, str]] = []
    held: set[str] = set()
    tokens, limit, leaks = 0, 1.0, 0
    for text in (document.text for document in documents if document.text.strip()):
        if text in scored:
            leaks += 1
        elif text not in held and (place := text_key(text) / 2**KEY_BITS) < limit:
            heapq.heappush(kept, (-place, text))
            held.add(text)
            tokens += count_tokens([Document(text)])
            while tokens > most_tokens and len(kept) > 1:
                highest, dropped = heapq.heappop(kept)
                held.remove(dropped)
                tokens, limit = tokens - count_tokens([Document(dropped)]), -highest
    if leaks:
        logger.info("%s raw texts are left out, as they are held-out or test text.", f"{leaks:,}")
    if limit < 1:
        logger.info("There is time for %s texts, about %.2g%% of the raw text.", f"{len(kept):,}", 100 * limit)
    return [Document(text) for _, text in sorted(kept)]
