"""Redact the records of one file, and then what describes the file as a whole."""

from collections.abc import Callable, Iterable, Sequence

from globalpointer_ner.redaction.lexicon import lexicon_for
from globalpointer_ner.redaction.names import Name, NameFinder
from globalpointer_ner.redaction.passages import read_passages
from globalpointer_ner.redaction.records import Record
from globalpointer_ner.redaction.redactor import FieldEdits, RedactedRecord, Redactor
from globalpointer_ner.redaction.words import WORD, fold


class FileRedactor:
    """A redactor for the records of one file.

    A name from any record may also stand in what describes the whole file, such as its metadata. So that memory stays
    flat, only the names that share a word with the `watch`ed texts are remembered.

    Args:
        on_record: Told of each record that has fields.
    """

    def __init__(self, redactor: Redactor, on_record: Callable[[Record, RedactedRecord], None]) -> None:
        self._redactor = redactor
        self._on_record = on_record
        self._watched_words: set[str] = set()
        self._names: dict[tuple[str, str], Name] = {}

    def watch(self, texts: Iterable[str]) -> None:
        passages = (passage for text in texts for passage in read_passages(text))
        self._watched_words.update(fold(word) for passage in passages for word in WORD.findall(passage.text))

    def edits(self, records: Sequence[Record]) -> list[FieldEdits]:
        return self._edits(records, known=())

    def edits_of_watched(self, record: Record) -> FieldEdits:
        """The edits of a record that was watched, with the names of all the records before it."""
        return self._edits([record], list(self._names.values()))[0]

    def holds_watched_name(self, text: str) -> bool:
        finder = NameFinder(self._names.values(), lexicon_for([]))
        return any(finder.mentions(read_passages(text)[0]))

    def _edits(self, records: Sequence[Record], known: Sequence[Name]) -> list[FieldEdits]:
        edits = []
        for record, tagged in zip(records, self._redactor.tag(records), strict=True):
            redacted = self._redactor.redact(tagged, known)
            for name in redacted.names:
                if not self._watched_words.isdisjoint(map(fold, WORD.findall(name.text))):
                    self._names[name.text, name.label] = name
            if record.fields:
                self._on_record(record, redacted)
            edits.append(redacted.edits)
        return edits
