"""A trained model's scores for other text. Each text is scored once, however often the run stops."""

import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from globalpointer_ner.config.schema import Training
from globalpointer_ner.documents import Document, RawSpan
from globalpointer_ner.errors import UsageError, logger
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.progress import duration
from globalpointer_ner.storage.model_folder import Precision, find_model, is_export, read_settings
from globalpointer_ner.training.clock import tagging_seconds
from globalpointer_ner.training.planning.presets import count_tokens

SCORES_FILE = "teacher-scores.jsonl"
# Spans that score lower are not stored. They are taught as plainly no entity.
MIN_LOGIT = -6.0
_HEADER = "gpner_teacher"
_CHARACTERS_AT_ONCE, _LOG_SECONDS = 20_000, 30

_Stored = dict[str, list[tuple[int, int, str, float]]]


def seconds_a_token(teacher: str, documents: Sequence[Document], training: Training) -> float:
    return tagging_seconds(_load(teacher, training), documents) / count_tokens(documents)


def scored_by(teacher: str, documents: Sequence[Document], folder: Path, training: Training) -> list[Document]:
    """The documents with every span that the teacher scores above `MIN_LOGIT`, undecoded and uncalibrated."""
    recognizer, path = _load(teacher, training), folder / SCORES_FILE
    stored = _recover(path, recognizer.fingerprint)
    waiting = [text for text in dict.fromkeys(document.text for document in documents) if _key(text) not in stored]
    logger.info("The teacher has %s texts to score, and %s from before.", f"{len(waiting):,}", f"{len(stored):,}")
    started, said, done = time.monotonic(), time.monotonic(), 0
    with path.open("a", encoding="utf-8") as stream:
        for texts in _in_pieces(waiting):
            for text, spans in zip(texts, recognizer.raw_spans(texts, MIN_LOGIT), strict=True):
                stored[_key(text)] = [(*span.key, round(span.score, 3)) for span in spans]
                stream.write(json.dumps([_key(text), stored[_key(text)]]) + "\n")
            stream.flush()
            done += len(texts)
            if time.monotonic() - said > _LOG_SECONDS:
                said = time.monotonic()
                left = duration((said - started) * (len(waiting) - done) / done)
                logger.info("Scored %s of %s texts, about %s left", f"{done:,}", f"{len(waiting):,}", left)

    def entities(text: str) -> tuple[RawSpan, ...]:
        return tuple(RawSpan(start, end, label, "", score) for start, end, label, score in stored[_key(text)])

    labels = frozenset(recognizer.labels)
    return [replace(document, entities=entities(document.text), labels=labels) for document in documents]


def _load(teacher: str, training: Training) -> Recognizer:
    precision: Precision = "fp32" if training.precision == "fp32" else "auto"
    folder = find_model(teacher)
    device = "cpu" if is_export(folder, read_settings(folder)) else training.device
    return Recognizer.load(folder, device=device, threads=training.threads, precision=precision)


def _recover(path: Path, fingerprint: str) -> _Stored:
    """What this teacher has scored. Another's scores go, and so does a last line that a kill cut short."""
    header, content = json.dumps({_HEADER: fingerprint}).encode() + b"\n", path.read_bytes() if path.exists() else b""
    if content and not content.startswith(f'{{"{_HEADER}"'.encode()):
        raise UsageError("is not as a run wrote it, so it may be your own", str(path), "Move it.")
    stored: _Stored = {}
    whole = len(header) if content.startswith(header) else 0
    with suppress(ValueError, TypeError):
        for line in content[whole:].split(b"\n")[:-1] if whole else ():
            stored.update([json.loads(line)])
            whole += len(line) + 1
    with path.open("ab") as stream:
        stream.truncate(whole)
        stream.write(b"" if whole else header)
    return stored


def _in_pieces(texts: Sequence[str]) -> Iterator[list[str]]:
    piece, size = [], 0
    for text in sorted(texts, key=len):  # Texts of like length need little padding.
        piece.append(text)
        if (size := size + len(text)) >= _CHARACTERS_AT_ONCE:
            yield piece
            piece, size = [], 0
    yield piece


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]
