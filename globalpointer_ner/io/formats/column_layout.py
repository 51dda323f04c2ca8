"""Work out, from a sample of rows, what each column of a word-per-line file holds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from globalpointer_ner.config import Source
from globalpointer_ner.io.articles import ARTICLE_FIELD
from globalpointer_ner.io.tag_checks import LIKE_OUTSIDE
from globalpointer_ner.io.tags import NO_TAG, parse_tag

# Corpora have columns of phrase chunks and parts of speech in the same notation as their entities.
_SYNTAX_LABEL = re.compile(
    "NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|NC|VC|PC"  # Chunks.
    "|NN|NNS|NNP|VB|VBD|VBZ|JJ|RB|DT|IN|PRP|VV|VA|AD|PU|DEG"  # The Penn treebanks.
    "|NOUN|VERB|PROPN|ADJ|ADV|ADP|DET|PRON|AUX|PUNCT"  # Universal Dependencies.
)
_WORD_HEADER = re.compile(r"(words?|tokens?|form|text|chars?|character)", re.IGNORECASE)
_TAG_HEADER = re.compile(
    r".*(tag|label|ner|entity|bio|iob|outer|inner|gold|pred).*|ne([\W_].*)?|class|type", re.IGNORECASE
)
_SENTENCE_HEADER = re.compile(r"(sent|doc)(ence|ument)?s?([\W_]*(id|idx|index|no|num|number|#))?\W*", re.IGNORECASE)
_ID_HEADER = re.compile(r"(.*[\W_])?(id|idx|no|nr|num|number)", re.IGNORECASE)
_INDEX = re.compile(r"\d+([-.]\d+)?(E\+\d+)?")


@dataclass(frozen=True)
class Layout:
    """Columns count from 0.

    Attributes:
        sentence: Columns whose value changes where a sentence does.
        bare: Tags are labels without a prefix.
        header: The row of column names, if there is one.
        columns: The sample's cells, with their tags renamed.
        fitting: The fraction of the sample's rows that have this width.
    """

    width: int
    word: int
    tags: tuple[int, ...]
    sentence: tuple[int, ...] = ()
    bare: bool = False
    header: list[str] | None = None
    columns: Sequence[list[str]] = ()
    fitting: float = 1

    @cached_property
    def article(self) -> int | None:
        """The column that names each word's article, such as `doc_id`."""
        names = self.header or ()
        return next((number for number, name in enumerate(names) if ARTICLE_FIELD.fullmatch(name.strip())), None)

    @cached_property
    def underscore_is_outside(self) -> bool:
        """Whether `_` stands for O. Else a sentence with no other tag is unlabelled."""
        tags = {tag for column in self.tags for tag in self.columns[column]} if self.columns else set()
        return "O" not in tags and bool(tags - NO_TAG)


def find_layout(rows: Sequence[list[str]], source: Source, has_gaps: bool, tabs: bool) -> Layout | None:
    """The layout of these rows, or None if no column holds tags.

    Args:
        has_gaps: Blank lines set sentences apart.
        tabs: Tabs set cells apart, and a row lacks those at its end that are empty.
    """
    header = next((row for row in rows[:10] if _is_header(row)), None) if source.header is not False else None
    header = header or (rows[0] if source.header else None)
    if header:
        rows = [row for row in rows[rows.index(header) :] if row != header]
    plain = [row for row in rows if not row[0].startswith("#")] or rows
    width = len(header) if header else _usual_width(plain)
    if tabs:
        # What runs over the usual width is a further column, unless it is the tag of an inner entity.
        if not header and not any(parse_tag(cell) for row in plain for cell in row[width:]):
            width = max(map(len, plain), default=0)
        plain = [row + [""] * (width - len(row)) if len(row) > 1 else row for row in plain]
    fitting = [row for row in (fold(row, width) for row in plain) if len(row) == width]
    if width < 2 or not fitting or len(fitting) < len(plain) / 2:
        return None
    columns = [[source.rename_tags.get(cell, cell) for cell in column] for column in zip(*fitting, strict=True)]
    tags = [number - 1 for number in source.tag_columns or ()] or tag_columns(columns) or _bare_column(columns, source)
    if not tags or max(*tags, (source.word_column or 1) - 1) >= width:
        return None
    if header and not source.tag_columns:
        tags = _by_name(tags, header, source.tags_field)
    others = [number for number in range(width) if number not in tags]
    named = [number for number in others if header and _WORD_HEADER.fullmatch(header[number].strip())]
    named = named or [number for number in others if _may_be_words(columns[number])]
    word = source.word_column - 1 if source.word_column else next(iter(named or others), None)
    if word is None:
        return None
    others = [number for number in others if number != word]
    sentence = [number for number in others if header and _SENTENCE_HEADER.fullmatch(header[number].strip())]
    sentence = sentence or [number for number in others if number < word and _numbers_sentences(columns[number])]
    if not sentence and not has_gaps:
        sentence = [
            number
            for number in others
            if _names_sentences(columns[number], header[number] if header else "", number < word)
        ]
    used = {cell for number in tags for cell in columns[number]} - NO_TAG
    if source.tag_names and any(map(str.isdecimal, used)):
        used = set(source.tag_names) - {"O"}
    bare = bool(used) and not any(map(parse_tag, used))
    return Layout(width, word, tuple(tags), tuple(sentence), bare, header, columns, len(fitting) / len(plain))


def fold(row: list[str], width: int) -> list[str]:
    """The row with what runs over its last column put into it: the tags of inner entities, or the rest of a label."""
    if (
        len(row) <= width
        or width < 2
        or not (tag := parse_tag(row[width - 1]))
        or not tag[1]
        or "-" not in row[width - 1]
    ):
        return row
    rest = row[width:]
    if all(cell == "O" or is_typed_tag(cell) for cell in rest):
        return [*row[: width - 1], "|".join(row[width - 1 :])]
    # After `B-LOC`, `Oslo` or `Q585` is a link to the entity, and no part of its label.
    words = all(re.fullmatch(r"[^\W\d_]+|[&/-]", cell) and cell != row[0] for cell in rest)
    if "-X-" in row or (words and (not tag[1].isupper() or "".join(rest).isupper())):
        return [*row[: width - 1], " ".join(row[width - 1 :])]
    return row


def tag_columns(columns: Sequence[list[str]], chunks: bool = True) -> list[int]:
    """The columns of prefixed tags. With `chunks`, phrase chunks will do where there are no others."""
    found: list[int] = []
    sparse: list[int] = []
    phrasal: list[int] = []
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
            phrases = len(list(filter(_SYNTAX_LABEL.fullmatch, labels))) >= max(fewest, len(labels) // 2 + 1)
            (phrasal if phrases else found).append(number)
        elif all(cell in parsed or cell in ("_", "-") or LIKE_OUTSIDE.fullmatch(cell) for cell in counts):
            sparse.append(number)
    # In a tiny file, the words themselves may happen to look like tags.
    if found[:1] == [0] and len(found) + len(phrasal) == len(columns):
        found = found[1:]
    if found:
        # Inner entities are few, and some files leave the rest of their column blank.
        inner = [number for number in sparse if number > found[0] and any(map(is_typed_tag, columns[number]))]
        return sorted(found + inner)
    return sparse[-1:] or phrasal[-1:] * chunks


def is_typed_tag(cell: str) -> bool:
    return cell[1:2] == "-" and parse_tag(cell) is not None


def _by_name(tags: list[int], header: list[str], tags_field: str | None) -> list[int]:
    """The columns of tags that their names leave. Of HIPE's six, only the coarse literal one is read."""
    if tags_field in header:
        return [header.index(tags_field)]
    coarse = [number for number in tags if "coarse" in header[number].lower()]
    return coarse[:1] or [number for number in tags if not re.match("chunk|pos", header[number], re.IGNORECASE)] or tags


def _usual_width(rows: Sequence[list[str]]) -> int:
    """The width of the rows outside entities, where there are enough: only an entity's row may run over."""
    outside = [row for row in rows if row[-1] == "O"]
    counted = outside if len(outside) >= len(rows) / 5 else rows
    return max(Counter(map(len, counted)).most_common(1), default=(0, 0))[0]


def _is_header(row: list[str]) -> bool:
    names = [cell.strip() for cell in row]
    if any(map(parse_tag, names)) or names[0] == "#":
        return False
    return any(map(_WORD_HEADER.fullmatch, names)) and any(map(_TAG_HEADER.fullmatch, names))


def _bare_column(columns: Sequence[list[str]], source: Source) -> list[int]:
    for number in reversed(range(1, len(columns))):
        counts = Counter(columns[number])
        # A column of zeros is a common thing in any table, so those count only where tags usually are.
        last = number == len(columns) - 1
        alike = [cell for cell in counts if last and LIKE_OUTSIDE.fullmatch(cell)]
        if max(counts[cell] for cell in ("O", *alike)) >= len(columns[number]) / (6 if last else 4):
            return [number]
    return [len(columns) - 1] if source.bare_tags or source.tag_names else []


def is_mostly_blank(column: list[str]) -> bool:
    return sum(cell in ("", "_") for cell in column) > max(2, len(column) / 2)


def _may_be_words(column: list[str]) -> bool:
    return not (_numbers_words(column) or _repeats(column) or is_mostly_blank(column))


def _repeats(column: list[str]) -> bool:
    """Whether a column's value is mostly repeated, or left empty, from one word to the next."""
    return sum(after in (before, "") for before, after in pairwise(column)) >= len(column) / 2


def _numbers_words(column: list[str]) -> bool:
    return all(map(_INDEX.fullmatch, column))


def _numbers_sentences(column: list[str]) -> bool:
    return _repeats(column) and all(not cell or re.search(r"\d", cell) for cell in set(column))


def _names_sentences(column: list[str], name: str, before_words: bool) -> bool:
    """Whether each value of a column is that of one run of words, and never comes back."""
    runs = [value for value, _ in groupby(filter(None, column))]
    likely = before_words or bool(_ID_HEADER.fullmatch(name.strip())) or _numbers_sentences(column)
    return likely and 1 < len(runs) == len(set(runs)) <= 0.7 * len(column)
