"""The records of a JSON file, whether one a line, pretty-printed one after another, or in an array."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from typing import Any

from globalpointer_ner.data.files import MAX_RECORD_CHARACTERS, Line, too_large
from globalpointer_ner.data.reading import Reading
from globalpointer_ner.errors import DataError

MAX_JSON_DEPTH = 64
# Data frames write a missing value as NaN, which is not JSON.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_SPACE = re.compile(r"[\s\ufeff]*")
_ARRAY = re.compile(r"\s*\[\s*([\[{\]]|$)")
_HINT = "Each record must be valid JSON, with double quotes and no trailing comma."


def json_values(lines: Iterable[Line], reading: Reading) -> Iterator[tuple[Any, str]]:
    """Each record with its location. One record a line is streamed; the other layouts are read whole."""
    lines = dropwhile(lambda line: not line[1].strip(), lines)
    head = list(islice(lines, 2))
    if not head:
        return
    if _ARRAY.match(head[0][1]) or _spills_over(head):
        yield from _whole("".join(line for _, line in chain(head, lines)), head[0][0], reading)
        return
    for number, line in chain(head, lines):
        try:
            yield from _whole(line.rstrip("\r\n"), number, reading)
        except DataError as error:
            reading.findings.fail(error)


def _spills_over(head: list[Line]) -> bool:
    first = head[0][1].strip()
    return len(head) > 1 and first.endswith(("{", "[", ",")) and not head[1][1].startswith('{"')


def _whole(text: str, line: int, reading: Reading) -> Iterator[tuple[Any, str]]:
    if "\n" not in text:
        text = text.replace("\r", "\n")
    first_line, counted, in_array = line, 0, False
    position = _skip(text, 0)
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        location = reading.at(line)
        if text[position] == "]" if in_array else _ARRAY.match(text, position):
            in_array = not in_array
            position = _skip(text, position + 1)
            continue
        try:
            value, end = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            place = reading.at(first_line + error.lineno - 1)
            raise DataError(f"invalid JSON at column {error.colno}: {error.msg}", place, _HINT) from None
        except RecursionError:
            raise _too_deep(location) from None
        except ValueError as error:
            raise DataError(f"invalid JSON: {error}", location, _HINT) from None
        if end - position > MAX_RECORD_CHARACTERS:
            raise too_large(location)
        if text.count("[", position, end) + text.count("{", position, end) > MAX_JSON_DEPTH:
            _check_depth(value, location)
        yield value, location
        position = _skip(text, end)
        if text[position : position + 1] == ",":
            position = _skip(text, position + 1)
    if in_array:
        raise DataError("the JSON array is never closed", reading.at(line), "The file looks cut short.")


def _skip(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _check_depth(value: Any, location: str) -> None:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        children = (item.values() if isinstance(item, dict) else item for item in level if not isinstance(item, str))
        level = [child for child in chain.from_iterable(children) if isinstance(child, dict | list)]
        if not level:
            return
    raise _too_deep(location)


def _too_deep(location: str) -> DataError:
    return DataError(f"JSON is nested over {MAX_JSON_DEPTH} deep", location, "Remove the deeply nested field.")
