"""An LLM's answers on disk, so that a stopped job resumes. It holds offsets and labels, and no text."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from globalpointer_ner.documents import Span
from globalpointer_ner.errors import RunError

_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Answer:
    """The spans that an LLM found in one window of text, and how many of its mentions were dropped as invented."""

    spans: tuple[Span, ...]
    invented: int


class AnswerCache:
    """Answers by the digest of their request. Threads and processes may share its file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._connection() as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS answers (request PRIMARY KEY, spans, invented)")

    def get(self, request: str) -> Answer | None:
        with self._connection() as connection:
            row = connection.execute("SELECT spans, invented FROM answers WHERE request = ?", [request]).fetchone()
        if row is None:
            return None
        spans, invented = row
        return Answer(tuple(Span(*span) for span in json.loads(spans)), invented)

    def put(self, request: str, answer: Answer) -> None:
        spans = json.dumps([span.key for span in answer.spans])
        with self._connection() as connection:
            connection.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", [request, spans, answer.invented])

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=_WAIT_SECONDS)) as connection, connection:
                yield connection
        except (OSError, sqlite3.Error) as error:
            hint = "Name another file with `cache`, or set `cache: null`."
            raise RunError(f"cannot keep the LLM's answers here: {error}", str(self._path), hint) from None
