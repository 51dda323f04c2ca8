"""A trained model as a teacher: how fast it scores text, and its scores. It runs as an int8 export where that pays."""

import importlib.util
import random
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from globalpointer_ner.chunking import chunked
from globalpointer_ner.config.schema import Distillation, Training
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import UNKNOWN_LANGUAGE, Document
from globalpointer_ner.errors import RunError, logger
from globalpointer_ner.export import export_model
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.torch_backend import TorchBackend
from globalpointer_ner.progress import counted, progress_bar
from globalpointer_ner.storage.model_folder import Precision, find_model, is_export, read_settings
from globalpointer_ner.training.clock import tagging_seconds
from globalpointer_ner.training.distillation.mention_swapping import swapped
from globalpointer_ner.training.distillation.score_cache import SCORES_FILE, ScoreCache
from globalpointer_ner.training.distillation.scores import MIN_LOGIT, TeacherScores, TeacherSpan
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.planning.presets import count_tokens

# The most of a time budget that the teacher gets.
TEACHING_FRACTION = 0.45
# On a CPU, an int8 export is at least this many times as fast. Making and checking it takes about as long as scoring
# this many tokens on torch.
INT8_SPEED_UP = 2
EXPORT_TOKENS = 30_000
# The scores are written down after so much text.
_CHARACTERS_AT_ONCE = 50_000


@dataclass(frozen=True)
class TeacherSpeed:
    """How long a teacher takes on this machine.

    Attributes:
        seconds_a_token: As it is loaded, before any export.
        exportable: Whether it would run as an int8 export, given enough text.
    """

    seconds_a_token: float
    exportable: bool

    @classmethod
    def measure(cls, teacher: str, documents: Sequence[Document], training: Training) -> "TeacherSpeed":
        recognizer = _load(teacher, training)
        return cls(tagging_seconds(recognizer, documents) / count_tokens(documents), _is_exportable(recognizer))

    def seconds(self, tokens: int) -> float:
        """The time to score so many tokens."""
        return self.seconds_a_token * (min(tokens, _exported_cost(tokens)) if self.exportable else tokens)

    def tokens_within(self, budget: float) -> int:
        """How much text it has time for, in a run of `budget` seconds."""
        tokens = TEACHING_FRACTION * budget / self.seconds_a_token
        return int(max(tokens, (tokens - EXPORT_TOKENS) * INT8_SPEED_UP) if self.exportable else tokens)


def raw_text(splits: Splits) -> list[Document]:
    return [document for own in splits.unlabeled.values() for document in own]


def teach(plan: Plan, splits: Splits, folder: Path) -> list[TeacherScores]:
    """The teacher's scores for the run's raw text, and for any made by swapping mentions. Empty without a teacher."""
    settings = plan.methods.get("distillation")
    if not isinstance(settings, Distillation):
        return []
    assert isinstance(settings.swaps, int)
    made = {document.text: document for document in islice(swapped(splits.train, random.Random(0)), settings.swaps)}
    return scored_by(settings.teacher, [*raw_text(splits), *made.values()], folder, plan.training)


def scored_by(teacher: str, documents: Sequence[Document], folder: Path, training: Training) -> list[TeacherScores]:
    """The teacher's scores for each document. Each text is scored once, however often the run in `folder` stops."""
    recognizer = _load(teacher, training)
    labels = frozenset(recognizer.labels)
    cache = ScoreCache(folder / SCORES_FILE, recognizer.fingerprint)
    waiting = [text for text in dict.fromkeys(document.text for document in documents) if text not in cache]
    logger.info("The teacher has %s texts to score, and %s from before.", f"{len(waiting):,}", f"{len(cache):,}")
    # All the text decides, and not what is left of it, so that a resumed run gets the scores of one that never stopped.
    tokens = count_tokens(documents)
    if waiting and _is_exportable(recognizer) and _exported_cost(tokens) < tokens:
        recognizer = _as_int8(recognizer, training.threads)
    with progress_bar("Scored", "texts") as report:
        chunks = chunked(sorted(waiting, key=len), len, _CHARACTERS_AT_ONCE)  # Like lengths need little padding.
        for texts in counted(chunks, report, len(waiting)):
            found = recognizer.raw_spans(texts, MIN_LOGIT)
            cache.add(texts, ([TeacherSpan(*span.key, span.score) for span in spans] for spans in found))
    return [TeacherScores(each.text, cache[each.text], labels, each.language or UNKNOWN_LANGUAGE) for each in documents]


def _load(teacher: str, training: Training) -> Recognizer:
    precision: Precision = "fp32" if training.precision == "fp32" else "auto"
    folder = find_model(teacher)
    device = "cpu" if is_export(folder, read_settings(folder)) else training.device
    return Recognizer.load(folder, device=device, threads=training.threads, precision=precision)


def _is_exportable(teacher: Recognizer) -> bool:
    on_cpu = isinstance(teacher.backend, TorchBackend) and teacher.backend.device.type == "cpu"
    return on_cpu and all(map(importlib.util.find_spec, ("onnx", "onnxruntime")))


def _exported_cost(tokens: int) -> float:
    """The time to export a teacher and score so many tokens, in tokens on torch."""
    return EXPORT_TOKENS + tokens / INT8_SPEED_UP


def _as_int8(teacher: Recognizer, threads: int | None) -> Recognizer:
    """The teacher as an int8 export, or as it is if the export fails its checks."""
    assert teacher.folder
    logger.info("Exporting the teacher to int8, which scores about twice as fast.")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "int8"
        try:
            export_model(teacher.folder, output, int8=True, threads=threads)
        except RunError as error:
            logger.info("The teacher stays on torch: %s", error.message)
            return teacher
        return Recognizer.load(output, threads=threads)
