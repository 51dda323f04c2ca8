"""CoNLL-U and CoNLL-U Plus, with entity tags in a column of their own or under a key of MISC."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, first_line
from globalpointer_ner.io.files import File, Line
from globalpointer_ner.io.formats.column_layout import tag_columns
from globalpointer_ner.io.places import word_places
from globalpointer_ner.io.reading import SCHEME, Reading
from globalpointer_ner.io.tags import parse_tag
from globalpointer_ner.io.words import Offsets, join_words, locate_words

_COLUMNS = 10
_PLUS = "# global.columns ="
_ROW = re.compile(r"\d+([-.]\d+)?\t")
_ENTITY_KEY = re.compile(r"ner?|name|(named_?)?entity|ner?_?tag", re.IGNORECASE)


class _Layout(NamedTuple):
    """The tags are in `columns`, counted from 0, or else under `key` in MISC."""

    fields: list[str]
    columns: list[int]
    key: str | None


def fits(file: File, reading: Reading) -> bool:
    if reading.source.word_column or (reading.source.tag_columns and reading.source.format != "conllu"):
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
    layout, article = _layout(file, reading), 0
    for lines in _sentences(file.lines()):
        rows = [(number, line) for number, line in lines if not line.startswith("#")]
        article += any(line.startswith("# newdoc") for _, line in lines)
        if not rows:
            continue
        try:
            for number, line in rows:
                if not _ROW.match(line) or line.count("\t") < max([1, *layout.columns]):
                    hint = "Each word needs its number and the same columns, set apart by tabs."
                    raise DataError(f"{line!r:.80} is not a row of CoNLL-U", reading.at(number), hint)
            tokens = parse_token_and_metadata("\n".join(line for _, line in lines), layout.fields)
            group = f"{reading.name}#{article}" if article else None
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
    if reading.labels and not columns and not reading.source.tags_field:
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
        return _Layout(fields, columns, None)
    misc = {part for row in rows for part in row[names.index("misc")].split("|")} if "misc" in names[:width] else set()
    return _Layout(fields, [], reading.source.tags_field or _tag_key(misc, reading))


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


def _document(tokens: Any, lines: list[int], layout: _Layout, group: str | None, reading: Reading) -> Document:
    written: list[tuple[Any, list[str]]] = []
    words, numbers = [], []
    last_inside = 0
    for token, line in zip(tokens, lines, strict=True):
        if isinstance(token["id"], int):
            if token["id"] > last_inside or not written:
                written.append((token, []))
            written[-1][1].append(token["form"])
            words.append((token, written[-1][0]))
            numbers.append(line)
        elif token["id"][1] == "-":  # One written word, such as `del`, that stands for the next few.
            written.append((token, []))
            last_inside = token["id"][2]
    text, offsets = _text(written, tokens.metadata.get("text"))
    location, locations = reading.at(lines[0]), [reading.at(number) for number in numbers]
    spans = []
    for source in layout.columns or filter(None, [layout.key]):
        tags = [reading.tag_name(_tag(word, source) or _tag(whole, source) or "O", location) for word, whole in words]
        spans += reading.tagged(tags, offsets, locations, not any(parse_tag(tag) for tag in tags if tag != "O"))
    if layout.key:
        reading.say(f"{SCHEME} tags under `{layout.key}` in MISC")
    entities = reading.tidy(text, spans, location) if layout.columns or layout.key else None
    name, language = tokens.metadata.get("sent_id"), tokens.metadata.get("language")
    places = word_places(reading.name, offsets, numbers)
    return Document(text, entities, name, language, location, group, places=places)


def _tag(token: Any, source: int | str) -> str | None:
    tag = token.get(str(source)) if isinstance(source, int) else (token.get("misc") or {}).get(source)
    return None if tag == "_" else tag


def _text(written: list[tuple[Any, list[str]]], given: str | None) -> tuple[str, Offsets]:
    """The text, and each word's place. The words of a contraction share its place, unless they spell it."""
    forms = [token["form"] for token, _ in written]
    if given is None or (places := locate_words(forms, given)) is None:
        tight = [(token.get("misc") or {}).get("SpaceAfter") == "No" for token, _ in written]
        spaced = "".join(form + " " * (not touches) for form, touches in zip(forms, tight, strict=True))
        given = spaced.rstrip(" ") if any(tight) else join_words(forms)[0]
        places = locate_words(forms, given) or []
    offsets = []
    for (token, parts), (start, end) in zip(written, places, strict=True):
        inner = locate_words(parts, token["form"]) or [(0, end - start)] * len(parts)
        offsets += [(start + first, start + last) for first, last in inner]
    return given, offsets
