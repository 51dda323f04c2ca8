"""A student for a teacher and a time budget: the raw text that it learns from, its encoder, and its batches."""

import math
from collections.abc import Iterable
from typing import Any

from globalpointer_ner.config import Config
from globalpointer_ner.corpus.duplicates import ScoredTexts
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.storage.hub import BILSTM_PREFIX
from globalpointer_ner.training.clock import AIM
from globalpointer_ner.training.distillation.mention_swapping import enough_tokens
from globalpointer_ner.training.distillation.sampling import sample
from globalpointer_ner.training.distillation.teacher import TeacherSpeed
from globalpointer_ner.training.planning.costs import budget_seconds, has_gpu, run_seconds
from globalpointer_ner.training.planning.encoder_choice import picks_encoder
from globalpointer_ner.training.planning.presets import PRESETS, Preset, count_tokens, language_kind
from globalpointer_ner.training.planning.rates import BILSTM_RATE

# With less real text than this, labelled and raw, a BiLSTM falls far behind a pretrained transformer.
BILSTM_TOKENS = 150_000
MAX_TRANSFORMER_LAYERS = 3
# The passes over its text that a student needs, and those after which more add little. The cost model overrates a
# BiLSTM's time about threefold, which gives it the more passes that it needs.
MIN_PASSES = 2
MAX_PASSES = 10
TRANSFORMER_BATCH_TOKENS = 640
BILSTM_BATCH_TOKENS = 1280
# With its encoder so small, a head of the usual size would take a third of the time.
BILSTM_HEAD_SIZE = 16


class DistillationPlan:
    """What teaching costs on this machine, and what follows from that."""

    def __init__(self, config: Config, splits: Splits) -> None:
        assert config.distillation
        self.config = config
        self.splits = splits
        self.budget = budget_seconds(config)
        self.teacher = TeacherSpeed.measure(config.distillation.teacher, splits.train, config.training)
        # Text that even the fastest student has no time to learn is not worth scoring.
        fastest = self._students(splits.train)[0]
        teachable = self.teacher.tokens_within(self.budget)
        self.max_tokens = int(teachable * min(1, AIM * self.budget / self._seconds(fastest, max(1, teachable))))

    def choose_text(self, raw: Iterable[Document]) -> list[Document]:
        return sample(raw, ScoredTexts([*self.splits.dev, *self.splits.test]), self.max_tokens)

    def settings(self, text: list[Document]) -> dict[str, Any]:
        """The config of a student that learns from this text, by dotted key."""
        labelled = count_tokens(self.splits.train)
        raw = count_tokens(text)
        scant = raw < labelled  # Then swapping mentions makes up the rest.
        tokens = max(raw, min(enough_tokens(labelled), self.max_tokens)) if scant else raw
        student = self._choose([*self.splits.train, *text], tokens)
        swapping = scant or self._seconds(student, enough_tokens(labelled)) <= AIM * self.budget
        languages = self.splits.languages()
        settings: dict[str, Any] = {
            "training.minutes": self.config.training.minutes or self._useful_minutes(student, tokens),
            "data.unlabeled": {languages[0] if len(languages) == 1 else UNKNOWN_LANGUAGE: text} if text else {},
            "distillation.swaps": "auto" if swapping else 0,
        }
        if picks_encoder(self.config):
            settings |= {"model.encoder": student.name, "model.layers": student.layers}
        gold_fraction = labelled / (labelled + tokens)
        return settings | (_bilstm_settings if _is_bilstm(student) else _transformer_settings)(gold_fraction)

    def _students(self, documents: list[Document]) -> list[Preset]:
        """The presets that the config allows, the fastest first. They stand in for an encoder that it names."""
        presets = PRESETS[language_kind(documents)]
        transformers = [each for each in presets if each.layers and each.layers <= MAX_TRANSFORMER_LAYERS]
        bilstm = Preset(BILSTM_PREFIX + transformers[0].name, None, 128, 1, transformers[0].megabytes)
        model = self.config.model
        if model.encoder.startswith(BILSTM_PREFIX):
            return [bilstm]
        return [bilstm, *transformers] if picks_encoder(self.config) and not model.layers else transformers

    def _choose(self, documents: list[Document], tokens: int) -> Preset:
        """The fastest student, if there is enough real text for it, and else the largest that has the time."""
        students = self._students(documents)
        if _is_bilstm(students[0]) and count_tokens(documents) >= BILSTM_TOKENS:
            return students[0]
        return next((each for each in reversed(students) if self._seconds(each, tokens) <= self.budget), students[0])

    def _seconds(self, student: Preset, tokens: int) -> float:
        """The least time to score so much raw text, and learn from it."""
        return self.teacher.seconds(tokens) + self._learning(student, tokens)

    def _learning(self, student: Preset, tokens: int, passes: int = MIN_PASSES) -> float:
        # The cost model counts labelled tokens, and adds as many raw ones for distillation.
        return run_seconds(self.config, student, passes * tokens / 2, scored=0)

    def _useful_minutes(self, student: Preset, tokens: int) -> int:
        """The default budget, or less if the student would gain little from it. A GPU's speed is unknown."""
        if has_gpu(self.config.training.device):
            return math.ceil(self.budget / 60)
        scoring = run_seconds(self.config, student, 0, count_tokens([*self.splits.dev, *self.splits.test]))
        useful = self.teacher.seconds(tokens) + self._learning(student, tokens, MAX_PASSES) + scoring
        return math.ceil(min(self.budget, useful) / 60)


def _is_bilstm(student: Preset) -> bool:
    return student.name.startswith(BILSTM_PREFIX)


def _transformer_settings(gold_fraction: float) -> dict[str, Any]:
    """Gold is worth more than the teacher's scores, so it gets at least a quarter of each step."""
    gold = _gold_tokens(TRANSFORMER_BATCH_TOKENS, max(0.25, gold_fraction))
    return {"training.batch_tokens": gold, "training.unlabeled_tokens": TRANSFORMER_BATCH_TOKENS - gold}


def _bilstm_settings(gold_fraction: float) -> dict[str, Any]:
    """In its many passes it would learn a little gold by heart, so a raw text weighs as much as a labelled one."""
    gold = _gold_tokens(BILSTM_BATCH_TOKENS, max(0.125, gold_fraction))
    raw = BILSTM_BATCH_TOKENS - gold
    return {
        "model.head": "globalpointer",
        "model.head_size": BILSTM_HEAD_SIZE,
        "training.head_learning_rate": BILSTM_RATE,
        "training.batch_tokens": gold,
        "training.unlabeled_tokens": raw,
        "distillation.weight": round(raw / gold, 1),
    }


def _gold_tokens(batch_tokens: int, fraction: float) -> int:
    """So much of a batch, up to half of it, in steps of 32."""
    return round(batch_tokens * min(0.5, fraction) / 32) * 32
