"""CoNLL-U and CoNLL-U Plus, with entity tags in a column of their own or under a key of MISC."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, first_line
from globalpointer_ner.io.articles import article_name, commented_id
from globalpointer_ner.io.entities import UNLABELLED, entities_from_tags
from globalpointer_ner.io.files import File, Line
from globalpointer_ner.io.formats.column_layout import tag_columns
from globalpointer_ner.io.places import word_places
from globalpointer_ner.io.reading import SCHEME, Reading
from globalpointer_ner.io.tags import parse_tag
from globalpointer_ner.io.words import CompactOffsets, Offsets, join_touching, join_words, locate_words

_COLUMNS = 10
_PLUS = "# global.columns ="
_ROW = re.compile(r"\d+([-.]\d+)?\t")
_ENTITY_KEY = re.compile(r"ner?|name|(named_?)?entity|ner?_?tag", re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    """The tags are in `columns`, counted from 0, or else under `key` in MISC.

    Where the columns have O, `_` does not stand for it, and a sentence with no other tag is unlabelled.
    """

    fields: list[str]
    columns: list[int]
    key: str | None
    has_outside: bool = False


def fits(file: File, reading: Reading) -> bool:
    is_named = reading.source.format == "conllu" or ".conllu" in file.suffixes
    if reading.source.word_column or (reading.source.tag_columns not in (None, [_COLUMNS]) and not is_named):
        return False
    rows = [line for _, line in file.head[:200] if line.strip() and not line.startswith("#")]
    if file.start.startswith(_PLUS):
        return {"ID", "FORM"} <= set(_names(file))
    numbered = [line for line in rows if _ROW.match(line) and line.count("\t") >= _COLUMNS - 1]
    # A table whose rows are numbered has the same look, but not a number or `_` for each word's head.
    heads = all(re.fullmatch(r"\d+|_", line.split("\t")[6]) for line in numbered)
    return heads and len(numbered) > 0.8 * len(rows)


def read(file: File, reading: Reading) -> Iterator[Document]:
    from conllu.exceptions import ParseException
    from conllu.parser import parse_token_and_metadata

    reading.say("CoNLL-U")
    layout = _layout(file, reading)
    marks = 0
    article_id = None
    for lines in _sentences(file.lines()):
        rows = [(number, line) for number, line in lines if not line.startswith("#")]
        marks += any(line.startswith("# newdoc") for _, line in lines)
        if not rows:
            continue
        try:
            for number, line in rows:
                if not _ROW.match(line) or line.count("\t") < max([1, *layout.columns]):
                    hint = "Each word needs its number and the same columns, set apart by tabs."
                    raise DataError(f"{line!r:.80} is not a row of CoNLL-U", reading.at(number), hint)
            tokens = parse_token_and_metadata("\n".join(line for _, line in lines), layout.fields)
            article_id = commented_id(tokens.metadata) or article_id
            group = article_name(reading.name, marks, article_id)
            yield _document(tokens, [number for number, _ in rows], layout, group, reading)
        except ParseException as error:
            reading.findings.fail(DataError(first_line(error), reading.at(rows[0][0]), "Correct this sentence."))
        except DataError as error:
            reading.findings.fail(error)


def _names(file: File) -> list[str]:
    return file.start.partition("\n")[0].removeprefix(_PLUS).split() if file.start.startswith(_PLUS) else []


def _sentences(lines: Iterable[Line]) -> Iterator[list[Line]]:
    stripped = ((number, line.strip("\r\n\ufeff ")) for number, line in lines)
    return (list(group) for blank, group in groupby(stripped, key=lambda line: not line[1].strip()) if not blank)


def _layout(file: File, reading: Reading) -> _Layout:
    rows = [line.rstrip("\r\n").split("\t") for _, line in file.head if re.match(r"\d+\t", line)]
    width = max(map(len, rows), default=_COLUMNS)
    rows = [row + ["_"] * (width - len(row)) for row in rows]
    names = [name.lower() for name in _names(file)] or ["id", "form", *"_" * (_COLUMNS - 3), "misc"]
    names += ["_"] * (width - len(names))
    columns = [number - 1 for number in reading.source.tag_columns or ()]
    if columns == [_COLUMNS - 1] and any("=" in row[columns[0]] for row in rows if len(row) >= _COLUMNS):
        columns = []  # MISC itself, which has its tags under a key.
    elif reading.labels and not columns and not reading.source.tags_field:
        cells = [[reading.source.rename_tags.get(cell, cell) for cell in column] for column in zip(*rows, strict=True)]
        # A feature such as `Case=B` in MISC, or a word, is no tag.
        usable = [
            ["" if "=" in c or name in ("id", "form") else c for c in column]
            for name, column in zip(names, cells, strict=False)
        ]
        columns = tag_columns(usable, chunks=False) or [
            n for n, column in enumerate(usable) if n >= _COLUMNS - 1 and "O" in column
        ]
    # The other columns get names for which the library has no parser, as it need not judge them.
    fields = [name if name in ("id", "form", "misc") and n not in columns else str(n) for n, name in enumerate(names)]
    if not reading.labels:
        return _Layout(fields, [], None)
    if columns:
        reading.say(f"{SCHEME} tags in column {', '.join(str(number + 1) for number in columns)}")
        has_outside = any("O" in row[number : number + 1] for row in rows for number in columns)
        return _Layout(fields, columns, None, has_outside)
    misc = {part for row in rows for part in row[names.index("misc")].split("|")} if "misc" in names[:width] else set()
    if not reading.source.tags_field:
        return _Layout(fields, [], _tag_key(misc, reading))
    keys = [key for key in sorted({part.partition("=")[0] for part in misc}) if reading.wants(key)]
    return _Layout(fields, [], next(iter(keys), None))


def _tag_key(misc: set[str], reading: Reading) -> str | None:
    pairs = [part.partition("=")[::2] for part in misc]
    keys = {key for key, value in pairs if value and _ENTITY_KEY.fullmatch(key)}
    keys = keys or {key for key, value in pairs if value[:2] in ("B-", "I-") and "translit" not in key.lower()}
    if len(keys) > 1:
        hint = "Name the right one with the `tags_field` option."
        raise DataError(f"the keys {', '.join(sorted(keys))} of MISC could each hold the tags", reading.name, hint)
    # Coreference brackets such as `(e1-person`, and numbered names such as `PER_1`, would be taken for labels.
    if odd := sorted(f"{key}={value}" for key, value in pairs if key in keys and re.search(r"[()]|_\d+\b", value)):
        hint = "Tags look like NE=B-PER. Name a key that holds such tags with the `tags_field` option."
        raise DataError(f"MISC marks entities in a way that is not read: {odd[0]!r:.60}", reading.name, hint)
    if not keys:
        message = "has no entity tags in a column or in MISC, so it is read as unlabelled"
        reading.findings.warn("no tags", reading.name, message)
    return next(iter(keys), None)


@dataclass
class _Token:
    """What is written between spaces, and its words: one, or several for a contraction such as `del`."""

    row: Any
    line: int
    words: list[Any]
    word_lines: list[int]


def _tokens(rows: Any, lines: list[int], sources: list[int | str]) -> list[_Token]:
    tokens: list[_Token] = []
    last_inside = 0
    for row, line in zip(rows, lines, strict=True):
        if isinstance(row["id"], int):
            if row["id"] > last_inside or not tokens:
                tokens.append(_Token(row, line, [], []))
            tokens[-1].words.append(row)
            tokens[-1].word_lines.append(line)
        elif row["id"][1] == "-":
            tokens.append(_Token(row, line, [], []))
            last_inside = row["id"][2]
    for token in tokens:
        # Stanza tags the whole token, which then counts as one word.
        if any(_tag(token.row, each) for each in sources) and not any(
            _tag(word, each) for word in token.words for each in sources
        ):
            token.words = [token.row]
            token.word_lines = [token.line]
    return tokens


def _document(rows: Any, lines: list[int], layout: _Layout, group: str | None, reading: Reading) -> Document:
    sources: list[int | str] = [layout.key] if layout.key else [*layout.columns]
    tokens = _tokens(rows, lines, sources)
    text, offsets = _text(tokens, rows.metadata.get("text"))
    location = reading.at(lines[0])
    word_lines = [line for token in tokens for line in token.word_lines]
    entities = UNLABELLED
    blank = not any(_tag(word, source) for token in tokens for word in token.words for source in sources)
    if sources and not (blank and layout.has_outside):
        columns = [
            [reading.tag_name(_tag(word, source) or "O", location) for token in tokens for word in token.words]
            for source in sources
        ]
        bare = not any(parse_tag(tag) for tags in columns for tag in tags if tag != "O")
        entities = entities_from_tags(reading, text, columns, offsets, list(map(reading.at, word_lines)), bare)
    if layout.key:
        reading.say(f"{SCHEME} tags under `{layout.key}` in MISC")
    return Document(
        text,
        entities.spans,
        id=rows.metadata.get("sent_id"),
        language=rows.metadata.get("language"),
        location=location,
        group=group,
        places=word_places(reading.name, offsets, word_lines),
        complete=entities.complete,
        words=CompactOffsets(list(dict.fromkeys(offsets))),
    )


def _tag(token: Any, source: int | str) -> str | None:
    tag = token.get(str(source)) if isinstance(source, int) else (token.get("misc") or {}).get(source)
    return None if tag == "_" else tag


def _text(tokens: list[_Token], given: str | None) -> tuple[str, Offsets]:
    """The text, and each word's place. The words of a contraction share its place, unless they spell it."""
    forms = [token.row["form"] for token in tokens]
    if given is None or (places := locate_words(forms, given)) is None:
        tight = [(token.row.get("misc") or {}).get("SpaceAfter") == "No" for token in tokens]
        given = join_touching(forms, tight) if any(tight) else join_words(forms)[0]
        places = locate_words(forms, given) or []
    offsets = []
    for token, (start, end) in zip(tokens, places, strict=True):
        parts = [word["form"] for word in token.words]
        inner = locate_words(parts, token.row["form"]) or [(0, end - start)] * len(parts)
        offsets += [(start + first, start + last) for first, last in inner]
    return given, offsets
