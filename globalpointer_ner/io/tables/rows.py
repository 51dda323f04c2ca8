"""A table on its way from a reader to a writer."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Rows:
    """A table's columns, and its rows in batches that are read as they are asked for.

    Attributes:
        count: None when it is not known, as with a pipe.
        separator: The input's own, if that is a CSV or TSV.
        needs_bom: Whether a CSV of it needs a byte-order mark to open in Excel as the input did.
        int96: Whether timestamps are stored as Spark and Hive store them by default.
        entity_column: The column of entities, whose offsets count the text's cell.
    """

    schema: pa.Schema
    text_column: str
    batches: Iterator[pa.RecordBatch]
    count: int | None = None
    separator: str | None = None
    needs_bom: bool = False
    int96: bool = False
    entity_column: str | None = None
