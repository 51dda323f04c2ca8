"""`words`: lists of names, by label, all found in one pass with an Aho-Corasick automaton."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from pathlib import Path
from typing import Annotated, Any

import regex
from ahocorasick_rs import AhoCorasick, Implementation
from pydantic import Field, PlainValidator, TypeAdapter, ValidationInfo

from globalpointer_ner.documents import Document, Entity, encodable
from globalpointer_ner.errors import DataError, logger
from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.io.mentions import is_whole_words
from globalpointer_ner.storage.digests import digest
from globalpointer_ner.taggers.combining import longest_first
from globalpointer_ner.taggers.entry import Entry, LoadOptions, Text, beside_file
from globalpointer_ner.taggers.protocol import UNSCORED, Tagger

# What is normalised as a whole, and never cut by a match: a run of whitespace, or a character with its marks.
_UNIT = regex.compile(r"\s+|\X")


def _file_or_list(value: Any, info: ValidationInfo) -> list[str] | Path:
    if not isinstance(value, str):
        return TypeAdapter(Annotated[list[Text], Field(min_length=1)]).validate_python(value)
    path = beside_file(value, info)
    if not path.is_file():
        raise ValueError(f"should be a file, or a list in [brackets], and there is no file {path}")
    return path


WordList = Annotated[list[str] | Path, PlainValidator(_file_or_list)]


class WordsEntry(Entry):
    words: dict[Text, WordList] = Field(min_length=1)
    ignore_case: bool = False

    def load(self, options: LoadOptions) -> "WordTagger":
        lists = {label: _read(words) if isinstance(words, Path) else words for label, words in self.words.items()}
        return WordTagger(lists, self.ignore_case)

    def paths(self) -> list[Path]:
        return [words for words in self.words.values() if isinstance(words, Path)]


class WordTagger(Tagger):
    """Tags listed words and phrases. Of those that overlap, the longest wins, and then the first.

    A match is never part of a longer word, but in scripts without spaces it may start and end at any character.
    """

    def __init__(self, words: Mapping[str, Iterable[str]], ignore_case: bool = False) -> None:
        self._labels = list(words)
        self._ignore_case = ignore_case
        label_of: dict[str, str] = {}
        ambiguous = set()
        for label, own in words.items():
            for word in own:
                key = _normalise(" ".join(word.split()), ignore_case)
                if key and label_of.setdefault(key, label) != label:
                    ambiguous.add((label_of[key], label, key))
        if ambiguous:
            # The words may be names that are to be redacted, so none is quoted.
            message = "Words that are listed under several labels, such as %s and %s, get the first (%d in all)."
            logger.warning(message, *min(ambiguous)[:2], len(ambiguous))
        self._word_labels = list(label_of.values())
        self._fingerprint = digest([str(ignore_case), "\n".join(label_of), "\n".join(self._word_labels)])
        # The library's default, a DFA, needs many times the memory for a long list.
        self._automaton = AhoCorasick(label_of, store_patterns=False, implementation=Implementation.ContiguousNFA)

    @property
    def labels(self) -> list[str]:
        return self._labels

    @property
    def fingerprint(self) -> str:
        return self._fingerprint

    def tag(self, documents: Sequence[Document], *, threshold: Threshold | None = None) -> Iterator[list[Entity]]:
        for document in documents:
            yield longest_first(document.text, self._matches(document.text))

    def _matches(self, text: str) -> Iterator[Entity]:
        """Every listed word that stands whole in the text, however they overlap."""
        units = _UNIT.findall(text)
        normalised = list(map(_normalise_unit, units, repeat(self._ignore_case)))
        # For each place between two units, from its offset in the normalised text to its offset in the text.
        offsets = dict(zip(_edges(normalised), _edges(units), strict=True))
        for word, first, last in self._automaton.find_matches_as_indexes("".join(normalised), overlapping=True):
            if first in offsets and last in offsets and is_whole_words(text, offsets[first], offsets[last]):
                start, end = offsets[first], offsets[last]
                yield Entity(start, end, self._word_labels[word], text[start:end], UNSCORED)


def _edges(units: Iterable[str]) -> Iterator[int]:
    return accumulate(map(len, units), initial=0)


def _normalise(text: str, ignore_case: bool) -> str:
    """One form for what reads the same: composed and decomposed accents, both apostrophes, and perhaps case."""
    text = unicodedata.normalize("NFD", encodable(text)).replace("’", "'")
    # In Turkish, İ is the capital of i, and I that of ı.
    return text.casefold().replace("i\u0307", "i").replace("ı", "i") if ignore_case else text


@lru_cache(maxsize=50_000)
def _normalise_unit(unit: str, ignore_case: bool) -> str:
    """A name may be wrapped onto the next line, but does not cross a blank one."""
    if unit.isspace():
        return "\n" if unit.count("\n") > 1 else " "
    return _normalise(unit, ignore_case)


def _read(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"cannot be read: {error.strerror}", str(path)) from None
    except UnicodeDecodeError:
        raise DataError("is not UTF-8", str(path), "Save the word list as UTF-8.") from None
    if "\0" in text:
        raise DataError("is not UTF-8", str(path), "Save the word list as UTF-8.")
    words = []
    for number, line in enumerate(text.split("\n"), 1):
        cells = [cell for cell in _cells(line, path.suffix.lower() == ".csv") if cell.strip()]
        if len(cells) > 1:
            raise DataError("has several columns", f"{path}:{number}", "Write one word or phrase on each line.")
        words += cells
    if not words:
        raise DataError("has no words", str(path), "Write one word or phrase on each line.")
    return words


def _cells(line: str, is_csv: bool) -> list[str]:
    if not is_csv or "\t" in line:
        return line.split("\t")
    return max((next(csv.reader([line], delimiter=separator), []) for separator in ",;"), key=len)
