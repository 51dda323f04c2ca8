"""`teacher-scores.jsonl`: a line that names the teacher, and then a line for each text, under a digest of the text."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from globalpointer_ner.errors import UsageError
from globalpointer_ner.storage.digests import digest
from globalpointer_ner.training.distillation.scores import TeacherSpan

SCORES_FILE = "teacher-scores.jsonl"
_HEADER_KEY = "gpner_teacher"
_KEY_DIGITS = 24
_LOGIT_DECIMALS = 3


class ScoreCache:
    """What one teacher has scored, by text. Another's scores are dropped, as is a last line that a kill cut short."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self._path = path
        self._spans: dict[str, list[TeacherSpan]] = {}
        content = path.read_bytes() if path.exists() else b""
        if content and not content.startswith(f'{{"{_HEADER_KEY}"'.encode()):
            raise UsageError("is not as a run wrote it, so it may be your own", str(path), "Move it.")
        header = json.dumps({_HEADER_KEY: fingerprint}).encode() + b"\n"
        if not content.startswith(header):
            path.write_bytes(header)
            return
        whole_bytes = len(header)
        with suppress(ValueError, TypeError):
            for line in content[whole_bytes:].split(b"\n")[:-1]:
                self._remember(*json.loads(line))
                whole_bytes += len(line) + 1
        with path.open("ab") as stream:
            stream.truncate(whole_bytes)

    def __len__(self) -> int:
        return len(self._spans)

    def __contains__(self, text: str) -> bool:
        return _key(text) in self._spans

    def __getitem__(self, text: str) -> list[TeacherSpan]:
        return self._spans[_key(text)]

    def add(self, texts: Iterable[str], found: Iterable[list[TeacherSpan]]) -> None:
        """Store each text's spans. Their logits are rounded, also in memory, so that a resumed run reads the same."""
        with self._path.open("a", encoding="utf-8", newline="\n") as stream:
            for text, spans in zip(texts, found, strict=True):
                rows = [(*span.key, round(span.logit, _LOGIT_DECIMALS)) for span in spans]
                self._remember(_key(text), rows)
                stream.write(json.dumps([_key(text), rows]) + "\n")

    def _remember(self, key: str, rows: Iterable[tuple[int, int, str, float]]) -> None:
        self._spans[key] = [TeacherSpan(*row) for row in rows]


def _key(text: str) -> str:
    return digest(text)[:_KEY_DIGITS]
