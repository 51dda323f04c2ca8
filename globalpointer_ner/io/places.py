"""Which line of its file each part of a text came from, for `Document.places`."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from globalpointer_ner.io.words import Offsets

Place = tuple[int, str]


class LinePlaces(Sequence[Place]):
    """Rising offsets, each with its line. Kept as numbers, since a file may have a line for every character."""

    __slots__ = ("_lines", "_name", "_starts")

    def __init__(self, name: str, starts: Iterable[int], lines: Iterable[int]) -> None:
        self._name = name
        self._starts = array("I", starts)
        self._lines = array("I", lines)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return LinePlaces(self._name, self._starts[index], self._lines[index])
        return self._starts[index], f"{self._name}:{self._lines[index]}"


def word_places(name: str, words: Offsets, lines: Iterable[int]) -> LinePlaces:
    return LinePlaces(name, map(itemgetter(0), words), lines)


def line_places(name: str, text: str, first: int = 1) -> LinePlaces:
    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]
    return LinePlaces(name, starts, range(first, first + len(starts)))


def with_entities(text: Sequence[Place], entities: Mapping[int, str]) -> tuple[Place, ...]:
    """The text's own places, except where an entity starts that has a line of its own. `text` starts at 0."""
    after = {start + 1: text[bisect_right(text, start + 1, key=itemgetter(0)) - 1][1] for start in entities}
    return tuple(sorted({**after, **dict(text), **entities}.items()))
