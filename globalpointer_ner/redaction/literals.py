"""The strings and numbers in JSON or a Python literal, each with its place, so that only they are ever rewritten."""

import ast
import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import regex

from globalpointer_ner.redaction.edits import Edit, edit_of_source, unescape
from globalpointer_ner.redaction.records import Field, FieldKind, FieldPath

STRING = r""""(?:[^"\\\r\n]++|\\.)*+"|'(?:[^'\\\r\n]++|\\.)*+'"""
ESCAPE = r"(?i:\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\u\p{AHex}{4}|\\U000\p{AHex}{5}|\\x\p{AHex}{2}"
_ESCAPE = regex.compile(rf"{ESCAPE}|\\.")
_TOKEN = regex.compile(rf"(?:{STRING})(?P<colon>\s*+:)?|[\[\]{{}}()]|[\w.+-]++")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


@dataclass(slots=True)
class _Container:
    path: FieldPath
    key: str | None = None
    count: int = 0

    def next_path(self) -> FieldPath:
        self.count += 1
        return (*self.path, self.count - 1 if self.key is None else self.key)


def literal_fields(source: str) -> Iterator[Field]:
    """The keys, strings and integers of valid JSON or of a valid Python literal."""
    containers: list[_Container] = []
    for token in _TOKEN.finditer(source):
        first = token[0][0]
        if first in "]})":
            containers.pop()
        elif token["colon"] and containers:
            key = _string((), "key", source, token.start() + 1, token.start("colon") - 1)
            containers[-1].key = key.text
            yield key
        else:
            path = containers[-1].next_path() if containers else ()
            if first in "[{(":
                containers.append(_Container(path))
            elif first in "\"'":
                yield _string(path, "string", source, token.start() + 1, token.end() - 1)
            elif (digits := token[0].removesuffix(".0")).isdigit():  # pandas adds the `.0` if a value is missing.
                yield Field(path, digits, "number", partial(_shifted, token.start()))


def is_literal(text: str) -> bool:
    """Whether a string holds a list or a mapping, as a table's cell does once JSON or pandas has written one there."""
    if not regex.match(r"""\s*[\[{][\s\[{(\d,]*["']""", text):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return _is_python_literal(text.strip())
    return True


def decode_escape(escape: str) -> str:
    """The character that a backslash escape stands for."""
    if len(escape) == 2:
        return _CONTROLS.get(escape[1], escape[1])
    if escape.count("\\") == 2:
        return str(json.loads(f'"{escape.lower()}"'))
    return chr(int(escape[2:], 16))


def _is_python_literal(text: str) -> bool:
    # Comments and strings in triple quotes are valid too, but `_TOKEN` would pass over the text in them.
    if not regex.fullmatch(rf"(?:(?!'''|\"\"\")(?:{STRING})|[\s\d\[\]{{}}(),:.+e-]|True|False|None)*+", text):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return False
    return True


def _string(path: FieldPath, kind: FieldKind, source: str, start: int, end: int) -> Field:
    if source.find("\\", start, end) < 0:
        return Field(path, source[start:end], kind, partial(_shifted, start))
    decoded = unescape(source, start, end, _ESCAPE, decode_escape)
    return Field(path, decoded.joined(), kind, partial(edit_of_source, decoded))


def _shifted(offset: int, edit: Edit) -> Edit:
    return Edit(edit.start + offset, edit.end + offset, edit.text)
