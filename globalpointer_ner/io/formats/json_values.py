"""The records of a JSON file, whether one a line, pretty-printed one after another, or in an array.

The standard decoder reads each record, so that one in an array means just what it would on a line of its own.
Streaming parsers such as ijson know no line numbers, refuse NaN, and turn half a surrogate pair into `?`.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import Any

from globalpointer_ner.errors import DataError
from globalpointer_ner.io.files import MAX_RECORD_CHARACTERS, File, too_large
from globalpointer_ner.io.formats.records import is_spacy_pair, lookup
from globalpointer_ner.io.formats.span_lists import has_labelled_spans, span_keys
from globalpointer_ner.io.reading import RawRecord, Reading
from globalpointer_ner.io.text_field import TEXT_FIELDS

MAX_JSON_DEPTH = 64
# Data frames write a missing value as NaN, which is not JSON.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_START = re.compile(r'\{\s*"|\[\s*\{\s*"|\[\s*\[\s*"|\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*\{')
_GAP = re.compile(r"[\s\ufeff]*(?:,[\s\ufeff]*)?")
_ARRAY = re.compile(r"\[\s*([\[{\]]|$)")
# Some readers end a line at these, although JSON allows them in a string.
_ESCAPED = re.compile(r"[\x85\u2028\u2029\ud800-\udfff]")
_WORD_LISTS = ("tokens", "words", "tokenized_text")
_NOT_RECORDS = ("entities", "spans", "mentions", "tokens", "messages")
_HINT = "Each record must be valid JSON, with double quotes and no trailing comma."


def json_line(value: Any) -> str:
    line = json.dumps(value, ensure_ascii=False, default=str)
    return line if line.isascii() else _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def fits(file: File, reading: Reading) -> bool:
    return bool(_START.match(file.start))


def read(file: File, reading: Reading) -> Iterator[RawRecord]:
    """The records. Those after the first that start on one line are told apart by a number."""
    for location, on_line in groupby(_unwrapped(file, reading), lambda raw: raw.location):
        for number, raw in enumerate(on_line, 1):
            yield raw if number == 1 else RawRecord(raw.value, f"{location} (record {number})")


def _unwrapped(file: File, reading: Reading) -> Iterator[RawRecord]:
    for raw in top_values(file, reading):
        path = _records_path(raw, reading)
        if path is None:
            yield raw
            continue
        reading.say(f"records in `{path}`")
        yield from (RawRecord(record, raw.location) for record in lookup(raw.value, path) if record)


def _records_path(raw: RawRecord, reading: Reading) -> str | None:
    """The dotted path of the list of records within an object that only wraps them, if this is one."""
    named = reading.source.records_field
    if not isinstance(raw.value, dict) or not (named or _is_wrapper(raw.value, reading)):
        return None
    if named and not isinstance(lookup(raw.value, named), list):
        message = f"has no list `{named}`; its fields are {list(raw.value)!r:.200}"
        raise DataError(message, raw.location, "Correct the `records_field` option.")
    paths = [named] if named else list(_lists_of_records(raw.value, reading))
    if not named and any(isinstance(value, str) and " " in value for value in raw.value.values()):
        # It may be a record whose text is under another name, unless the inner ones are the labelled ones.
        paths = [path for path in paths if any(map(_is_labelled, lookup(raw.value, path)))]
    if len(paths) > 1:
        hint = f"Name one with the option `records_field`, as in `records_field: {paths[0]}`."
        raise DataError(f"has several lists of records: {paths!r:.200}", raw.location, hint)
    return next(iter(paths), None)


def _is_labelled(record: Any) -> bool:
    return has_labelled_spans(record) or (isinstance(record, dict) and "entities" in record)


def _is_wrapper(value: dict[str, Any], reading: Reading) -> bool:
    """Whether an object is no record itself. Label Studio and Argilla keep their text in `data` and `fields`."""
    return not _has_text(value, reading) and not any(isinstance(value.get(name), dict) for name in ("data", "fields"))


def _has_text(value: dict[str, Any], reading: Reading) -> bool:
    for name in [reading.source.text_field] if reading.source.text_field else (*TEXT_FIELDS, *_WORD_LISTS):
        found = lookup(value, name)
        is_words = isinstance(found, list) and all(isinstance(word, str) for word in found)
        if isinstance(found, str) or is_words or (found is None and name in value):
            return True
    return False


def _lists_of_records(value: dict[str, Any], reading: Reading, depth: int = 3) -> Iterator[str]:
    for name, inner in value.items():
        if isinstance(inner, dict) and depth:
            yield from (f"{name}.{path}" for path in _lists_of_records(inner, reading, depth - 1))
        elif isinstance(inner, list) and name not in _NOT_RECORDS and _is_record(next(filter(None, inner), 0), reading):
            yield name


def _is_record(value: Any, reading: Reading) -> bool:
    """Whether a list's item is a record, and not a span, whose mention may be called `text` too."""
    if not isinstance(value, dict):
        return is_spacy_pair(value)
    return not _is_wrapper(value, reading) and span_keys(tuple(value)).start is None


def top_values(file: File, reading: Reading) -> Iterator[RawRecord]:
    """The values of a file, or the items of its array."""
    first, second, *_ = *islice((line for _, line in file.head if line.strip()), 2), "", ""
    spills_over = first.rstrip().endswith(("{", "[", ",")) and not second.startswith('{"')
    if _ARRAY.match(file.start) or spills_over or not first:
        values = _values("", file.blocks(), 1, reading)
        yield from islice(values, 1)
        file.refuse_if_unpacked_too_large()
        yield from values
        return
    # A record a line: one that is broken says nothing of the others.
    for number, line in file.lines():
        try:
            yield from _values(line.rstrip("\r\n"), None, number, reading)
        except DataError as error:
            reading.findings.fail(error)


def _values(text: str, rest: Iterator[str] | None, line: int, reading: Reading) -> Iterator[RawRecord]:
    """The values in `text` and the `rest` of its file, of which little more than a record is held at a time."""
    position = 0
    in_array = False
    while True:
        gap = _GAP.match(text, position)
        start = gap.end() if gap else position
        location = reading.at(line + _line_ends(text, position, start))
        try:
            if start < len(text) and (text[start] == "]" if in_array else _ARRAY.match(text, start)):
                in_array = not in_array
                end = start + 1
            else:
                value, end = _DECODER.raw_decode(text, start)
                yield _within_limits(value, text, start, end, location)
        except json.JSONDecodeError as error:
            cut_short = error.msg.startswith("Unterminated") or error.pos > len(text) - 16
            if cut_short and rest:
                if len(text) - position > MAX_RECORD_CHARACTERS:
                    raise too_large(location) from None
                text, rest = _doubled(text[position:], rest)
                position = 0
                continue
            if start < len(text):
                place = reading.at(line + _line_ends(text, position, error.pos))
                near = text[max(start, error.pos - 20) : error.pos + 20]
                raise DataError(f"invalid JSON near {near!r}: {error.msg.removesuffix(' at')}", place, _HINT) from None
            if in_array:
                raise DataError(
                    "the JSON array is never closed", reading.at(line), "The file looks cut short."
                ) from None
            return
        except RecursionError:
            raise _too_deep(location) from None
        except ValueError as error:
            raise DataError(f"invalid JSON: {error}", location, _HINT) from None
        line += _line_ends(text, position, end)
        position = end
        if not rest and end == len(text) and not in_array:
            return


def _doubled(text: str, blocks: Iterator[str]) -> tuple[str, Iterator[str] | None]:
    """More of the file, and its rest if there may be any. Doubling keeps a long record's retries linear."""
    parts = [text]
    size = len(text)
    for block in blocks:
        parts.append(block)
        size += len(block)
        if size > min(2 * len(text), MAX_RECORD_CHARACTERS):
            return "".join(parts), blocks
    return "".join(parts), None


def _line_ends(text: str, start: int, end: int) -> int:
    return text.count("\n", start, end) or text.count("\r", start, end)


def _within_limits(value: Any, text: str, start: int, end: int, location: str) -> RawRecord:
    if end - start > MAX_RECORD_CHARACTERS:
        raise too_large(location)
    if text.count("[", start, end) + text.count("{", start, end) > MAX_JSON_DEPTH:
        level = [value]
        for _ in range(MAX_JSON_DEPTH):
            children = (
                item.values() if isinstance(item, dict) else item for item in level if not isinstance(item, str)
            )
            level = [child for child in chain.from_iterable(children) if isinstance(child, dict | list)]
        if level:
            raise _too_deep(location)
    return RawRecord(value, location)


def _too_deep(location: str) -> DataError:
    return DataError(f"JSON is nested over {MAX_JSON_DEPTH} deep", location, "Remove the deeply nested field.")
