"""Which field of a record, or column of a table, holds its text."""

from collections.abc import Sequence

TEXT_FIELDS = ("text", "data", "content", "sentence", "full_text")


def text_column(names: Sequence[str], text_field: str | None = None) -> int | None:
    """The column that `text_field` names, or else one with a usual name for text, in any letter case."""
    if text_field in names:
        return names.index(text_field)
    plain = [name.strip().lower() for name in names]
    wanted = [text_field.strip().lower()] if text_field else TEXT_FIELDS
    return next((plain.index(name) for name in wanted if name in plain), None)
