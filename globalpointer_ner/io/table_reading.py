"""Read Parquet, CSV and TSV files as Arrow batches with every row and column."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from globalpointer_ner.chunking import chunked
from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError, Findings, UsageError, first_line
from globalpointer_ner.io.files import display_name
from globalpointer_ner.io.rows import Rows
from globalpointer_ner.io.sources import source_files
from globalpointer_ner.io.stream_batching import arrived_batches, is_pipe
from globalpointer_ner.io.tables import open_table, text_column

_FORMATS = ("parquet", "csv", "tsv")
_BATCH_ROWS, _BATCH_BYTES = 2_000, 1 << 20


def are_tables(sources: Sequence[Source]) -> bool:
    files = [(source, _files(source)) for source in sources]
    return all(paths and all(_format(path, source) for path in paths) for source, paths in files)


def read_tables(sources: Sequence[Source], findings: Findings) -> Rows:
    """Tables with the same columns, one after the other. Each is checked before the first row is given."""
    parts: list[tuple[str, Rows]] = []
    for source in sources:
        if source.sample:
            raise UsageError("a table is tagged whole, so it takes no `sample`", source.path, "Use --to jsonl.")
        for path in _files(source):
            read = _read_parquet if _format(path, source) == "parquet" else _read_csv
            parts.append((display_name(path), _with_partition(read(path, source, findings), path, source)))
    (first_name, first), *others = parts
    schema = first.schema
    for name, part in others:
        hint = "Tag each on its own, or write them all with --to jsonl."
        if (part.schema.names, part.text_column) != (first.schema.names, first.text_column):
            message = f"has the columns {part.schema.names!r:.200}, and {first_name} has {schema.names!r:.200}"
            raise DataError(message, name, hint)
        try:
            schema = schema if part.schema == schema else pa.unify_schemas([schema, part.schema])
        except pa.ArrowException as error:
            raise DataError(f"has other types than {first_name}: {first_line(error)}", name, hint) from None
    counts = [part.count for _, part in parts]
    batches = (each if each.schema == schema else each.cast(schema) for _, part in parts for each in part.batches)
    return replace(first, schema=schema, batches=batches, count=None if None in counts else sum(filter(None, counts)))


def _files(source: Source) -> list[Path]:
    return [path for path in source_files(source) if path.name != "_SUCCESS"]


def _format(path: Path, source: Source) -> str | None:
    form = source.format or Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    return form if form in _FORMATS and not path.is_dir() else None


def _batch(rows: Sequence[Sequence[str | None]], schema: pa.Schema) -> pa.RecordBatch:
    columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _read_csv(path: Path, source: Source, findings: Findings) -> Rows:
    """Every cell is a string, so that `007` and `1,50` stay as they are.

    Not with Arrow's reader, which waits for a whole block of a pipe, and knows nothing of a title above the header.
    """

    def header_then_rows(findings: Findings) -> Iterator[Any]:
        with open_table(path, source, findings, keep_empty=True) as table:
            yield table
            yield from (cells for cells, _ in table.rows)

    rows = header_then_rows(findings)
    table, count = next(rows), None
    if not is_pipe(path):
        # Reading costs little beside tagging, and a bad last row is better found now than in an hour.
        count = sum(1 for _ in rows)
        rows = (cells for number, cells in enumerate(header_then_rows(Findings())) if number)
    schema = pa.schema([(name, pa.string()) for name in table.names])
    groups = (arrived_batches if is_pipe(path) else chunked)(rows, lambda cells: sum(map(len, cells)))
    batches = (_batch(group, schema) for group in groups)
    marked = table.encoding != "utf-8"
    return Rows(schema, table.names[table.text_column], batches, count, table.separator, marked)


def _read_parquet(path: Path, source: Source, findings: Findings) -> Rows:
    if is_pipe(path):
        raise DataError("Parquet cannot be read from a pipe", display_name(path), "Give the file's name.")
    with _open_parquet(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
        int96 = any(column.physical_type == "INT96" for column in file.schema)
    index = text_column(schema.names, source.text_field)
    if index is None or not _holds_text(schema.types[index]):
        texts = [field.name for field in schema if _holds_text(field.type)]
        problem = f"has no `{source.text_field or 'text'}` column of strings"
        hint = f"Name one with --option text_field=NAME. The columns of strings are {texts!r:.200}."
        raise DataError(problem, str(path), hint)
    size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    batch_rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES * metadata.num_rows // max(1, size)))

    def batches() -> Iterator[pa.RecordBatch]:
        with _open_parquet(path) as file:
            # A reader of several row groups holds on to those that it has passed.
            for group in range(file.num_row_groups):
                yield from file.iter_batches(batch_rows, [group], use_threads=False)

    return Rows(schema, schema.names[index], batches(), metadata.num_rows, int96=int96)


@contextmanager
def _open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        # Spark counts microseconds, and its 9999-12-31 would overflow the nanoseconds that Arrow reads by default.
        unit = None if b"ARROW:schema" in (pq.read_metadata(path).metadata or {}) else "us"
        # Unbuffered, a column's whole row group is read at once, and that may be the whole file.
        with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit=unit) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        hint = "Copy it again, or name its real format with --format."
        raise DataError(f"cannot be read as Parquet: {first_line(error)}", str(path), hint) from None


def _holds_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return str(kind) in ("string", "large_string", "string_view", "null")


def _with_partition(rows: Rows, path: Path, source: Source) -> Rows:
    """A partitioned table keeps some of its columns in folder names, such as `year=2031`."""
    root = Path(source.path).expanduser()
    folders = path.relative_to(root).parent.parts if root.is_dir() else ()
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    cells = {name: value for name, value in pairs if name not in rows.schema.names}
    schema = pa.schema([*rows.schema, *((name, pa.string()) for name in cells)], rows.schema.metadata)
    values = [pa.scalar(None if each == "__HIVE_DEFAULT_PARTITION__" else each, pa.string()) for each in cells.values()]
    batches = (
        pa.RecordBatch.from_arrays([*batch.columns, *(pa.repeat(each, len(batch)) for each in values)], schema=schema)
        for batch in rows.batches
    )
    return replace(rows, schema=schema, batches=batches) if cells else rows
