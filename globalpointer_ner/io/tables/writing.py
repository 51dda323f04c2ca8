"""Write Arrow batches as Parquet, CSV or TSV."""

import base64
import csv
import json
from collections import Counter
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from globalpointer_ner.errors import Findings, UsageError
from globalpointer_ner.io.formulas import needs_guard
from globalpointer_ner.io.tables.rows import Rows
from globalpointer_ner.io.writing import open_output
from globalpointer_ner.storage import atomic

_ROW_GROUP_BYTES = 2 << 20


def write_table(rows: Rows, form: str, target: Path | TextIO, findings: Findings, guard: bool | None = None) -> None:
    """Write to a stream, or to a path that appears whole or not at all.

    Args:
        guard: Whether a CSV cell that a spreadsheet would run gets an apostrophe before it. By default it does, unless
            it came from a CSV: such a file is given back as it was, with a warning.
    """
    guard = rows.separator is None if guard is None else guard
    if not isinstance(target, Path):
        _write_csv(rows, form, target, "<stdout>", findings, guard)
    elif form == "parquet":
        with atomic.write_path(target) as draft, draft.open("wb") as file:
            _write_parquet(rows, file, str(target))
    else:
        with open_output(target, "utf-8-sig" if rows.needs_bom else "utf-8") as stream:
            _write_csv(rows, form, stream, str(target), findings, guard)


def _write_parquet(rows: Rows, file: Any, name: str) -> None:
    if repeated := [column for column, count in Counter(rows.schema.names).items() if count > 1]:
        hint = "Rename one in the input, or write CSV."
        raise UsageError(f"would have two columns named `{repeated[0]}`, which readers of Parquet refuse", name, hint)
    with pq.ParquetWriter(file, rows.schema, use_deprecated_int96_timestamps=rows.int96) as writer:
        # A row group for each batch would make the file slow to read, and its index would grow in memory.
        group: list[pa.RecordBatch] = []
        for batch in rows.batches:
            group.append(batch)
            if sum(each.get_total_buffer_size() for each in group) >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _write_csv(rows: Rows, form: str, stream: TextIO, name: str, findings: Findings, guard: bool) -> None:
    """Write with `csv`, and not with Arrow's writer, which puts quotes around every string."""
    separator = "\t" if form == "tsv" else (rows.separator or ",").replace("\t", ",")
    writer = csv.writer(_UnixLines(stream), delimiter=separator)
    formulas: Counter[str] = Counter()

    def safe(cell: str | None, column: str) -> str | None:
        if cell is None or not needs_guard(cell):
            return cell
        if guard or not cell.startswith("'"):
            formulas[column] += 1
        return f"'{cell}" if guard else cell

    names = rows.schema.names
    writer.writerow(map(safe, names, names))
    stream.flush()
    for batch in rows.batches:
        columns = list(map(_values, batch.columns))
        if guard and rows.entity_column:
            texts = columns[names.index(rows.text_column)]
            index = names.index(rows.entity_column)
            columns[index] = list(map(_after_guard, columns[index], texts))
        for row in zip(*columns, strict=True):
            writer.writerow(map(safe, (None if value is None else _as_text(value) for value in row), names))
        stream.flush()
    if formulas:
        cells = f"a spreadsheet would run {formulas.total():,} of the cells in {list(formulas)!r:.100} as formulas"
        done = (
            "each now has an apostrophe before it, which offsets count; --no-guard-formulas leaves them bare"
            if guard
            else "they are as in the input; --guard-formulas puts an apostrophe before each"
        )
        findings.warn("formulas", name, f"{cells}: {done}")


class _UnixLines:
    """A stream that turns each row's CRLF into LF. `csv` quotes a lone CR only if its own line end has one."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, row: str) -> None:
        self.stream.write(row.removesuffix("\r\n") + "\n")


def _after_guard(entities: list[dict[str, Any]] | None, text: str | None) -> list[dict[str, Any]] | None:
    """A row's entities, with offsets into its text as that will be written."""
    if not (entities and text and needs_guard(text)):
        return entities
    return [each | {"start": each["start"] + 1, "end": each["end"] + 1} for each in entities]


def _values(column: pa.Array) -> list[Any]:
    # Python's own times stop at microseconds.
    if pa.types.is_timestamp(column.type) or pa.types.is_time(column.type):
        column = column.cast(pa.string())
    return list(column.to_pylist())


def _as_text(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=_as_text)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
