"""The records of a JSON file, whether one a line, pretty-printed one after another, or in an array.

The standard decoder reads each record, so that one in an array means just what it would on a line of its own.
Streaming parsers such as ijson know no line numbers, refuse NaN, and turn half a surrogate pair into `?`.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from globalpointer_ner.errors import DataError
from globalpointer_ner.io.files import MAX_RECORD_CHARACTERS, File, too_large
from globalpointer_ner.io.reading import Raw, Reading

MAX_JSON_DEPTH = 64
# Data frames write a missing value as NaN, which is not JSON.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_START = re.compile(r'\{\s*"|\[\s*\{\s*"|\[\s*\[\s*"|\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*\{')
_GAP = re.compile(r"[\s\ufeff]*(?:,[\s\ufeff]*)?")
_ARRAY = re.compile(r"\[\s*([\[{\]]|$)")
# Some readers end a line at these, although JSON allows them in a string.
_ESCAPED = re.compile(r"[\x85\u2028\u2029\ud800-\udfff]")
_HINT = "Each record must be valid JSON, with double quotes and no trailing comma."


def json_line(value: Any) -> str:
    line = json.dumps(value, ensure_ascii=False, default=str)
    return line if line.isascii() else _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def fits(file: File, reading: Reading) -> bool:
    return bool(_START.match(file.start))


def read(file: File, reading: Reading) -> Iterator[Raw]:
    for raw in _records(file, reading):
        # spaCy's NER Annotator wraps its pairs.
        if isinstance(raw.value, dict) and "classes" in raw.value and isinstance(raw.value.get("annotations"), list):
            yield from (Raw(pair, raw.location) for pair in raw.value["annotations"] if pair)
        else:
            yield raw


def _records(file: File, reading: Reading) -> Iterator[Raw]:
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


def _values(text: str, rest: Iterator[str] | None, line: int, reading: Reading) -> Iterator[Raw]:
    """The values in `text` and the `rest` of its file, of which little more than a record is held at a time."""
    position, in_array = 0, False
    while True:
        gap = _GAP.match(text, position)
        start = gap.end() if gap else position
        location = reading.at(line + _line_ends(text, position, start))
        try:
            if start < len(text) and (text[start] == "]" if in_array else _ARRAY.match(text, start)):
                in_array, end = not in_array, start + 1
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
        line, position = line + _line_ends(text, position, end), end
        if not rest and end == len(text) and not in_array:
            return


def _doubled(text: str, blocks: Iterator[str]) -> tuple[str, Iterator[str] | None]:
    """More of the file, and its rest if there may be any. Doubling keeps a long record's retries linear."""
    parts, size = [text], len(text)
    for block in blocks:
        parts.append(block)
        size += len(block)
        if size > min(2 * len(text), MAX_RECORD_CHARACTERS):
            return "".join(parts), blocks
    return "".join(parts), None


def _line_ends(text: str, start: int, end: int) -> int:
    return text.count("\n", start, end) or text.count("\r", start, end)


def _within_limits(value: Any, text: str, start: int, end: int, location: str) -> Raw:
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
    return Raw(value, location)


def _too_deep(location: str) -> DataError:
    return DataError(f"JSON is nested over {MAX_JSON_DEPTH} deep", location, "Remove the deeply nested field.")
