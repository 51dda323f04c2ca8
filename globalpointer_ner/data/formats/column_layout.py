"""Work out, from a sample of rows, what each column of a word-per-line file holds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from globalpointer_ner.config import Source
from globalpointer_ner.data.tags import parse_tag

# CoNLL-2003 has a column of phrase chunks in the same notation as its entities.
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "NC", "VC", "PC"}
_WORD_HEADER = re.compile(r"(words?|tokens?|form|text|chars?|character)", re.IGNORECASE)
_TAG_HEADER = re.compile(r".*(tag|label|ner|entity|bio|iob|outer|inner).*|ne", re.IGNORECASE)
_SENTENCE_HEADER = re.compile(r"(sent|doc)(ence|ument)?s?([\W_]*(id|idx|index|no|num|number|#))?\W*", re.IGNORECASE)
_INDEX = re.compile(r"\d+([-.]\d+)?(E\+\d+)?")


@dataclass(frozen=True)
class Layout:
    """Columns count from 0.

    Attributes:
        sentence: Columns whose value changes where a sentence does.
        bare: Tags are labels without a prefix.
        header: The row of column names, if there is one.
    """

    width: int
    word: int
    tags: tuple[int, ...]
    sentence: tuple[int, ...]
    bare: bool
    header: list[str] | None


def find_layout(rows: Sequence[list[str]], source: Source) -> Layout | None:
    """None if no column holds tags."""
    header = next((row for row in rows[:10] if _is_header(row)), None)
    if header:
        rows = [row for row in rows[rows.index(header) :] if row != header]
    plain = [row for row in rows if not row[0].startswith("#")] or rows
    width = len(header) if header else max(Counter(map(len, plain)).most_common(1), default=(0, 0))[0]
    fitting = [row for row in plain if len(row) == width]
    if width < 2 or not fitting or len(fitting) < len(plain) / 2:
        return None
    columns = [[source.rename_tags.get(cell, cell) for cell in column] for column in zip(*fitting, strict=True)]
    tags = [number - 1 for number in source.tag_columns or ()] or _tag_columns(columns) or _bare_column(columns)
    if not tags or max(*tags, (source.word_column or 1) - 1) >= width:
        return None
    others = [number for number in range(width) if number not in tags]
    if header:
        named = [number for number in others if _WORD_HEADER.fullmatch(header[number].strip())]
        sentence = [number for number in others if _SENTENCE_HEADER.fullmatch(header[number].strip())]
        sentence = sentence or [number for number in others if number < named[0] and _groups(columns[number])]
    else:
        named = [number for number in others if not _counts(columns[number]) and not _groups(columns[number])]
        sentence = [number for number in others if named and number < named[0] and _groups(columns[number])]
    word = source.word_column - 1 if source.word_column else next(iter(named or others), None)
    if word is None:
        return None
    bare = not any(parse_tag(cell) for number in tags for cell in set(columns[number]) - {"O"})
    bare = bare and any(set(columns[number]) - {"O"} for number in tags)
    return Layout(width, word, tuple(tags), tuple(sentence), bare, header)


def _is_header(row: list[str]) -> bool:
    names = [cell.strip() for cell in row]
    if any(map(parse_tag, names)) or names[0] == "#":
        return False
    return any(map(_WORD_HEADER.fullmatch, names)) and any(map(_TAG_HEADER.fullmatch, names))


def _tag_columns(columns: Sequence[list[str]]) -> list[int]:
    found: list[int] = []
    sparse: list[int] = []
    chunks: list[int] = []
    for number, column in enumerate(columns):
        counts = Counter(column)
        parsed = {cell: tag for cell in counts if (tag := parse_tag(cell))}
        # A column of letters, such as part-of-speech tags, is not one of untyped B, I and O.
        if all(len(cell) == 1 for cell in parsed) and "O" not in parsed:
            continue
        valid = sum(counts[cell] for cell in parsed)
        labels = {label for _, label in parsed.values() if label}
        if valid >= 0.5 * len(column):
            # One such name may well be an entity's, unless parts of speech stand between it and the words.
            fewest = 1 if number > 1 and number - 1 not in found else 2
            phrases = len(labels & _CHUNKS) >= max(fewest, len(labels) // 2 + 1)
            (chunks if phrases else found).append(number)
        elif valid + counts["_"] + counts["-"] == len(column):
            sparse.append(number)
    # In a tiny file, the words themselves may happen to look like tags.
    if found[:1] == [0] and len(found) + len(chunks) == len(columns):
        found = found[1:]
    return found or sparse[-1:] or chunks[-1:]


def _bare_column(columns: Sequence[list[str]]) -> list[int]:
    counts = Counter(columns[-1])
    return [len(columns) - 1] if counts["O"] >= len(columns[-1]) / 4 else []


def _counts(column: list[str]) -> bool:
    """A word's number in its sentence or file."""
    return all(map(_INDEX.fullmatch, column))


def _groups(column: list[str]) -> bool:
    """A sentence's name: numbered, and repeated (or left empty) for each of its words."""
    repeats = sum(after in (before, "") for before, after in pairwise(column))
    return repeats >= len(column) / 2 and all(not cell or re.search(r"\d", cell) for cell in set(column))
