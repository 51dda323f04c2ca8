"""What every format cuts a file into: records, and their fields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from globalpointer_ner.redaction.edits import Edit

FieldPath = tuple[str | int, ...]
FieldKind = Literal["string", "key", "number"]


def _unmoved(edit: Edit) -> Edit:
    return edit


@dataclass(frozen=True, slots=True)
class Field:
    """One value of a record.

    Attributes:
        path: The keys and list positions that lead to it.
        kind: A `key` is the name of a field or a column. A `number` is an integer, whose digits are `text`.
        locate: Turns an edit of `text` into an edit of what the field was read from.
    """

    path: FieldPath
    text: str
    kind: FieldKind = "string"
    locate: Callable[[Edit], Edit] = _unmoved


@dataclass(frozen=True)
class Record:
    """One document: a whole text file, a JSON value or a table's row.

    Attributes:
        source: Its text in the file, if the file is text.
        kept: Values that must stay as they are, as the names of columns must in a table's metadata.
    """

    location: str
    fields: Sequence[Field]
    source: str = ""
    kept: frozenset[str] = frozenset()
