"""Word-per-line files: CoNLL and its kin, and word-per-row CSV and TSV."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.articles import article_name, commented_id
from globalpointer_ner.io.entities import UNLABELLED, Entities, entities_from_tags
from globalpointer_ner.io.files import MAX_RECORD_CHARACTERS, File, Line, too_large
from globalpointer_ner.io.formats.column_checks import Certainty, certainty, refuse_if_ambiguous
from globalpointer_ner.io.formats.column_layout import Layout, find_layout, fold, is_typed_tag
from globalpointer_ner.io.formats.conll_writer import TAG_COLUMNS
from globalpointer_ner.io.formats.records import GROUP_FIELD
from globalpointer_ner.io.places import word_places
from globalpointer_ner.io.reading import SCHEME, Reading
from globalpointer_ner.io.tags import NO_TAG, parse_tag
from globalpointer_ner.io.word_pieces import join_pieces
from globalpointer_ner.io.words import (
    CompactOffsets,
    Offsets,
    holds_its_spaces,
    join_touching,
    join_words,
    locate_words,
)

_METADATA = re.compile(r"#\s*(?:hipe\d*:)?(\w[\w.: -]*?) =(?: (.*))?")
_DECLARED_COLUMNS = re.compile(rf"# {TAG_COLUMNS} =((?: [1-9]\d{{0,3}})+)\s")
_OUR_COMMENTS = tuple(f"# {name} =" for name in (TAG_COLUMNS, "id", GROUP_FIELD, "text_json"))
_COMMENT = re.compile(r"#+ \S")
# Files that were joined keep each one's byte-order mark. One that stands alone in its column is a word.
_MARK = re.compile(r"^\ufeff+(?![\t ,;])")
_DOCUMENT_START = re.compile(r"[\s,;]*-DOCSTART-")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_SPREADSHEET_QUOTED = re.compile(r'"((?:[^"]|"")*(?:""|[,;])(?:[^"]|"")*)"')


@dataclass
class _Sentence:
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    characters: int = 0
    broken: bool = False


@dataclass(frozen=True)
class _Found:
    separator: str
    layout: Layout
    certainty: Certainty


def fits(file: File, reading: Reading) -> bool:
    """Where only text is wanted it takes more evidence, since a wrong guess would drop some of it."""
    if reading.source.tag_columns or reading.source.word_column or file.start.startswith(_OUR_COMMENTS):
        return True
    if {"start", "end", "mention"} <= set(re.findall(r"\w+", file.start.partition("\n")[0].lower())):
        return False  # A row for each entity, whose labels may look like tags.
    table = reading.source.format in ("csv", "tsv") or bool({".csv", ".tsv"} & set(file.suffixes))
    needed = Certainty.POSSIBLE if reading.labels else Certainty.PROBABLE if table else Certainty.CERTAIN
    found = _find(file, reading)
    return found is not None and found.certainty >= needed


def may_be_columns(file: File, reading: Reading) -> bool:
    found = _find(file, reading)
    return found is not None and found.certainty > Certainty.DOUBTFUL


def read(file: File, reading: Reading) -> Iterator[Document]:
    found = _declared(file, reading) or _find(file, reading) or _untagged(file, reading)
    layout = found.layout
    reading.dash_is_outside = bool(layout.columns) and "O" not in layout.columns[layout.tags[0]]
    for name in layout.header or ():
        reading.wants(name)
    reading.say("CoNLL", _described(layout, reading.labels))
    if reading.labels:
        first = next((number for number, line in file.head if line.strip() and not line.startswith("#")), 1)
        refuse_if_ambiguous(layout, reading.source, reading.name, reading.at(first))
    words = [word or " " for word in layout.columns[layout.word]] if layout.columns else []
    tight = bool(words) and holds_its_spaces(words)
    if tight:
        reading.say("no spaces are put between the rows")
    article_id = None
    for sentence, marks in _sentences(file.lines(), found.separator, layout, reading):
        article_id = _article_id(sentence, layout) or article_id
        try:
            yield _document(sentence, layout, tight, article_name(reading.name, marks, article_id), reading)
        except DataError as error:
            reading.findings.fail(error)


def _article_id(sentence: _Sentence, layout: Layout) -> str | None:
    """The sentence's `doc_id`, from a column or a comment. Often only an article's first sentence has one."""
    if layout.article is not None and sentence.rows:
        return sentence.rows[0][layout.article]
    return commented_id(sentence.metadata)


def _declared(file: File, reading: Reading) -> _Found | None:
    """The layout that a file of ours states in its first line."""
    match = _DECLARED_COLUMNS.match(file.start)
    if not match or reading.source.tag_columns or reading.source.word_column:
        return None
    tags = tuple(int(number) - 1 for number in match[1].split())
    reading.tag_statistics.trusted = True
    return _Found("\t", Layout(max(tags) + 1, 0, tags), Certainty.CERTAIN)


def _find(file: File, reading: Reading) -> _Found | None:
    """The separator and layout, or None if the lines are not words with tags."""
    if __name__ not in file.notes:
        file.notes[__name__] = _search([_cleaned(line) for _, line in file.head], reading)
    return file.notes[__name__]


def _search(head: list[str], reading: Reading) -> _Found | None:
    filled = [line for line in head if line.strip() and len(line) < 10_000]
    lines = [line for line in filled if not _METADATA.fullmatch(line) and not _DOCUMENT_START.match(line)]
    has_gaps = any(
        before.strip() and not line.strip() for before, line in pairwise("\n".join(head).strip().split("\n"))
    )
    for separator in ("\t", ",", ";", " "):
        if lines and sum(separator in line for line in lines) >= len(lines) / 2:
            rows = [row for line in lines if any(row := _split(line, separator))]
            if rows and (layout := find_layout(rows, reading.source, has_gaps, tabs=separator == "\t")):
                return _Found(separator, layout, certainty(layout, separator, has_gaps, len(lines) < len(filled)))
    return None


def _untagged(file: File, reading: Reading) -> _Found:
    """The layout of a file that has words alone, which a model can still tag."""
    lines = [_cleaned(line) for _, line in file.head if line.strip() and not line.startswith("#")]
    if not lines:
        return _Found("\t", Layout(2, 0, (1,)), Certainty.CERTAIN)
    separator = "\t" if "\t" in lines[0] else " "
    width = max(len(_split(line, separator)) for line in lines)
    word = reading.source.word_column
    if all(set(_split(line, separator)[1:]) == {"_"} for line in lines) and not reading.source.tag_columns:
        return _Found(separator, Layout(width, 0, (1,)), Certainty.CERTAIN)
    if reading.source.tag_columns or not (width == 1 or (word and word <= width and not reading.labels)):
        hint = "Each line needs a word and a tag such as O or B-PER. `word_column` and `tag_columns` can name them."
        raise DataError(f"no column holds tags: {lines[0]!r:.80}", reading.name, hint)
    if reading.labels:
        reading.findings.warn("no tags", reading.name, "has no column of tags, so it is read as unlabelled")
    return _Found(separator, Layout(width, (word or 1) - 1, ()), Certainty.CERTAIN)


def _described(layout: Layout, labels: bool) -> str:
    def numbered(columns: tuple[int, ...]) -> str:
        return f"column{'s' * (len(columns) > 1)} {' and '.join(str(column + 1) for column in columns)}"

    parts = [f"words in {numbered((layout.word,))}"]
    parts += [f"{SCHEME} tags in {numbered(layout.tags)}"] * bool(labels and layout.tags)
    parts += [f"sentences by {numbered(layout.sentence)}"] * bool(layout.sentence)
    return ", ".join(parts)


def _cleaned(line: str) -> str:
    line = line.rstrip("\r\n")
    return _MARK.sub("", line) if line.startswith("\ufeff") else line


def _split(line: str, separator: str) -> list[str]:
    """A line's cells. Only ASCII spaces separate: U+3000 and U+00A0 can be words."""
    if separator == " ":
        cells = re.split(r"[ \t]+", line.strip(" \t"))
        return [" ", *cells] if line.startswith(" ") and len(cells) == 1 and cells[0] else cells
    if separator != "\t":
        if len(line) > csv.field_size_limit():
            return [line]
        return [cell.strip(" ") for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [""])]
    cells = [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")]
    if '"' in line:
        # A lone quote is a word, so only the ways in which spreadsheets quote are undone.
        quoted = _QUOTED if all(map(_QUOTED.fullmatch, cells)) else _SPREADSHEET_QUOTED
        cells = [match[1].replace('""', '"') if (match := quoted.fullmatch(cell)) else cell for cell in cells]
    return cells


def _sentences(
    lines: Iterable[Line], separator: str, layout: Layout, reading: Reading
) -> Iterator[tuple[_Sentence, int]]:
    """Each sentence, with the number of its article, or 0 in a file that marks none."""
    sentence = _Sentence()
    article = 0
    key = [""] * len(layout.sentence)
    above_header = layout.header is not None
    for number, line in chain(lines, [(0, "-DOCSTART-")]):
        line = _cleaned(line)
        row = _split(line, separator)
        blank = not "".join(row).strip()
        starts_article = bool(_DOCUMENT_START.match(line))
        if blank or starts_article:
            if starts_article or not layout.sentence:
                if (sentence.rows or "text_json" in sentence.metadata) and not sentence.broken:
                    yield sentence, article
                sentence = _Sentence()
            article += starts_article
        elif row == layout.header:
            above_header = False
        elif not sentence.rows and (match := _METADATA.fullmatch(line)):
            sentence.metadata[match[1]] = match[2] or ""
            article += match[1].startswith("newdoc")
        elif (
            line.startswith("#") and (not sentence.rows or line.startswith(("# ", "## "))) and not _is_word(row, layout)
        ):
            continue
        elif above_header:
            reading.findings.notice("title", reading.at(number), "passed over, as it stands above the header")
        elif (fitted := _fit(row, line, layout)) is None:
            hint = "Each word needs the same columns, and a blank line ends a sentence."
            message = f"{len(row)} columns where the file has {layout.width}: {line!r:.80}"
            reading.findings.fail(DataError(message, reading.at(number), hint))
            sentence.broken = True
        else:
            names = (" ".join(fitted[column].split()) for column in layout.sentence)
            before = key
            key = [name or old for name, old in zip(names, key, strict=True)]
            if key != before and sentence.rows:
                if not sentence.broken:
                    yield sentence, article
                sentence = _Sentence()
            sentence.rows.append(fitted)
            sentence.lines.append(number)
            sentence.characters += len(line)
            if sentence.characters > MAX_RECORD_CHARACTERS:
                raise too_large(reading.at(sentence.lines[0]))


def _is_word(row: list[str], layout: Layout) -> bool:
    """Whether a row that starts with # is a word's, and not a comment."""
    if layout.word == 0 and len(row) > layout.width == 2 and not _COMMENT.match(row[0] + " " + row[1]):
        return is_typed_tag(row[-1])  # `#New York B-LOC` is a word, but a comment may well end in O.
    if layout.word > 0 or not max((0, *layout.tags)) < len(row) <= layout.width:
        return False
    if all(row[column] in NO_TAG or parse_tag(row[column]) for column in layout.tags):
        return bool(layout.tags) or not _COMMENT.match(row[0])
    return not _COMMENT.match(row[0]) and (layout.bare or bool(row[0].strip("#")))


def _fit(row: list[str], line: str, layout: Layout) -> list[str] | None:
    """The row with the file's columns, or None. Unused columns at its end may be missing or empty."""
    needed = max((layout.word, *layout.tags)) + 1
    if needed <= len(row) and not any(row[layout.width :]):
        return row + [""] * (layout.width - len(row))
    spaced = _split(line, " ")
    for cells in (spaced, fold(spaced, layout.width) if layout.width - 1 in layout.tags else spaced):
        if len(cells) == layout.width:
            return cells
    if layout.width == 2 and layout.word == 0 and len(row) > 2 and parse_tag(row[-1]) and not parse_tag(row[-2]):
        return [line[: line.rindex(row[-1]) - 1].rstrip(), row[-1]]  # A word that holds the separator.
    return None


def _document(sentence: _Sentence, layout: Layout, tight: bool, group: str | None, reading: Reading) -> Document:
    metadata = sentence.metadata
    location = reading.at(sentence.lines[0]) if sentence.lines else reading.name
    words: Sequence[str] = _words(sentence, layout, location, reading)
    text = _unquote(metadata["text_json"], location) if "text_json" in metadata else metadata.get("text")
    touches_next = ["NoSpaceAfter" in row[-1] for row in sentence.rows] if layout.header else []  # HIPE's MISC.
    if text is None and any(touches_next):
        text = join_touching(words, touches_next)
    offsets = None if text is None else locate_words(words, text)
    if text is None or offsets is None:
        if text is not None:
            reading.findings.notice("text comment", location, "the words do not spell `# text`, so they are used")
        words, firsts = join_pieces(words, location, reading.findings)
        sentence.rows = [sentence.rows[index] for index in firsts]
        sentence.lines = [sentence.lines[index] for index in firsts]
        text, offsets = join_words(words, tight)
    entities = _entities(sentence, layout, text, offsets, reading) if reading.labels and layout.tags else UNLABELLED
    return Document(
        text,
        entities.spans,
        id=metadata.get("sent_id") or metadata.get("id") or metadata.get("document_id"),
        language=metadata.get("language"),
        location=location,
        group=metadata.get(GROUP_FIELD) or group,
        places=word_places(reading.name, offsets, sentence.lines),
        complete=entities.complete,
        words=CompactOffsets(offsets),
    )


def _words(sentence: _Sentence, layout: Layout, location: str, reading: Reading) -> list[str]:
    words = [row[layout.word] or " " for row in sentence.rows]
    if reading.source.position_digits:
        return [word[0] + word[1:].rstrip("0123456789") for word in words]
    if len(words) > 4 and all(re.fullmatch(r".\d+", word) for word in words) and not "".join(words).isascii():
        message = "each word looks like a character and its position; set the option `position_digits: true`"
        reading.findings.warn("position digits", location, message)
    return words


def _entities(sentence: _Sentence, layout: Layout, text: str, offsets: Offsets, reading: Reading) -> Entities:
    locations = [reading.at(number) for number in sentence.lines]
    columns = [[row[column] for row in sentence.rows] for column in layout.tags]
    if reading.source.rename_tags or reading.source.tag_names:
        columns = [list(map(reading.tag_name, tags, locations)) for tags in columns]
    blank = {tag for tags in columns for tag in tags} == {"_"}
    if (blank and not layout.underscore_is_outside) or sentence.metadata.get("labelled") == "no":
        return UNLABELLED
    return entities_from_tags(reading, text, columns, offsets, locations, layout.bare)


def _unquote(quoted: str, location: str) -> str:
    try:
        if quoted.startswith('"'):
            return str(json.loads(quoted))
    except ValueError:
        pass
    raise DataError("`# text_json` is not a JSON string", location, "Correct or remove that line.")
