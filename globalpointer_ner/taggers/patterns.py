"""`patterns`: regular expressions, by label."""

import time
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import regex
from pydantic import AfterValidator, BeforeValidator, Field

from globalpointer_ner.documents import Document, Entity
from globalpointer_ner.errors import RunError
from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.storage.digests import digest
from globalpointer_ner.taggers.combining import TaggerList
from globalpointer_ner.taggers.entry import Entry, LoadOptions, Text
from globalpointer_ner.taggers.protocol import UNSCORED, Tagger

# The CPU time that a pattern may take for the texts of one call: about a hundred times what a usual one needs.
BASE_SECONDS = 1.0
SECONDS_PER_CHARACTER = 1e-5


def _compiles(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(r"should be in single quotes: in double quotes, YAML reads \b as a backspace")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise ValueError(f"is not a valid regular expression: {error}") from None
    return pattern


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Patterns = Annotated[list[Annotated[Text, AfterValidator(_compiles)]], BeforeValidator(_as_list), Field(min_length=1)]


class PatternsEntry(Entry):
    patterns: dict[Text, Patterns] = Field(min_length=1)
    ignore_case: bool = False

    def load(self, options: LoadOptions) -> TaggerList:
        return TaggerList(
            PatternTagger(label, pattern, self.ignore_case)
            for label, patterns in self.patterns.items()
            for pattern in patterns
        )


class PatternTagger(Tagger):
    """Tags each match of one regular expression, without any whitespace at its ends."""

    def __init__(self, label: str, pattern: str, ignore_case: bool = False) -> None:
        self._label = label
        self._pattern = regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)

    @property
    def labels(self) -> list[str]:
        return [self._label]

    @property
    def fingerprint(self) -> str:
        return digest(repr((self._label, self._pattern.pattern, self._pattern.flags)))

    def tag(self, documents: Sequence[Document], *, threshold: Threshold | None = None) -> Iterator[list[Entity]]:
        # One allowance for all texts, so that many slow ones cannot each take the most that one may.
        seconds_left = BASE_SECONDS + SECONDS_PER_CHARACTER * sum(len(document.text) + 1 for document in documents)
        for document in documents:
            started = time.thread_time()
            try:
                entities = list(self._find(document.text, max(seconds_left, 0.0)))
            except TimeoutError:
                raise RunError(
                    f"the pattern for {self._label} takes too long: {self._pattern.pattern:.80}",
                    document.location or None,
                    "It can match the same text in very many ways. Avoid a repeat inside a repeat, as in (a|aa)+.",
                ) from None
            seconds_left -= time.thread_time() - started
            yield entities

    def _find(self, text: str, seconds: float) -> Iterator[Entity]:
        for match in self._pattern.finditer(text, timeout=seconds, concurrent=True):
            if mention := match[0].strip():
                start = match.start() + match[0].index(mention)
                yield Entity(start, start + len(mention), self._label, mention, UNSCORED)
