"""Guard a CSV cell that a spreadsheet would run as a formula, by an apostrophe before it."""

import re
from collections.abc import Iterable
from typing import Any

# Behind apostrophes it counts too, so that a reader can tell which one is the guard.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")
_NUMBER = re.compile(r" *[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")


def needs_guard(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def guard(cell: str) -> str:
    return f"'{cell}" if needs_guard(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def offsets_count_guard(cell: str, mentions: Iterable[tuple[Any, Any]]) -> bool:
    """Whether a cell of text is guarded, and each pair of a start and a mention fits the cell as it stands."""
    return unguard(cell) != cell and all(
        type(start) is int and start > 0 and isinstance(mention, str) and cell.startswith(mention, start)
        for start, mention in mentions
    )
