"""Read Parquet, Arrow, CSV and TSV files as Arrow batches with every row and column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from globalpointer_ner.chunking import chunked
from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError, Findings, UsageError, first_line
from globalpointer_ner.io.arrow_files import read_arrow
from globalpointer_ner.io.csv_files import open_table
from globalpointer_ner.io.files import display_name, format_suffix
from globalpointer_ner.io.sources import source_files
from globalpointer_ner.io.stream_batching import is_pipe, stream_batches
from globalpointer_ner.io.tables.rows import Rows
from globalpointer_ner.io.text_field import text_column

FILE_COLUMN = "source_file"
_FORMATS = ("parquet", "arrow", "feather", "csv", "tsv")


def are_tables(sources: Sequence[Source]) -> bool:
    files = [(source, _files(source)) for source in sources]
    return all(paths and all(_format(path, source) for path in paths) for source, paths in files)


def read_tables(sources: Sequence[Source], findings: Findings) -> Rows:
    """Tables with the same columns as one, in which each row names its file. All are checked first."""
    files = [(source, path) for source in sources for path in _files(source)]
    # The parts of one partitioned table are told apart by its partition columns.
    names_files = len(files) > 1 and not (len(sources) == 1 and all(_partition(path, source) for source, path in files))
    parts: list[tuple[str, Rows]] = []
    for source, path in files:
        if source.sample:
            raise UsageError("a table is tagged whole, so it takes no `sample`", source.path, "Use --to jsonl.")
        is_csv = _format(path, source) in ("csv", "tsv")
        rows = _read_csv(path, source, findings) if is_csv else _read_arrow(path, source)
        origin = {FILE_COLUMN: display_name(path)} if names_files else {}
        parts.append((display_name(path), _with_constants(rows, _partition(path, source) | origin)))
    return _concatenated(parts)


def _concatenated(parts: list[tuple[str, Rows]]) -> Rows:
    """One table of several, each given with its file's name."""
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
    form = source.format or format_suffix(path)[1:]
    return form if form in _FORMATS and not path.is_dir() else None


def _batch(rows: Sequence[Sequence[str | None]], schema: pa.Schema) -> pa.RecordBatch:
    columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _read_csv(path: Path, source: Source, findings: Findings) -> Rows:
    """A CSV's rows. Every cell is a string, so that `007` and `1,50` stay as they are.

    Not with Arrow's reader, which waits for a whole block of a pipe, and knows nothing of a title above the header.
    """

    def header_then_rows(findings: Findings) -> Iterator[Any]:
        with open_table(path, source, findings, keep_empty=True) as table:
            yield table
            yield from (cells for cells, _ in table.rows)

    rows = header_then_rows(findings)
    table = next(rows)
    count = None
    if not is_pipe(path):
        # Reading costs little beside tagging, and a bad last row is better found now than in an hour.
        count = sum(1 for _ in rows)
        rows = (cells for number, cells in enumerate(header_then_rows(Findings())) if number)
    schema = pa.schema([(name, pa.string()) for name in table.names])
    groups = (stream_batches if is_pipe(path) else chunked)(rows, lambda cells: sum(map(len, cells)))
    batches = (_batch(group, schema) for group in groups)
    needs_bom = table.encoding != "utf-8"
    return Rows(schema, table.names[table.text_column], batches, count, table.separator, needs_bom)


def _read_arrow(path: Path, source: Source) -> Rows:
    if is_pipe(path):
        raise DataError("Parquet and Arrow cannot be read from a pipe", display_name(path), "Give the file's name.")
    file = read_arrow(path, str(path))
    schema = file.schema
    index = text_column(schema.names, source.text_field)
    if index is None or not _holds_text(schema.types[index]):
        texts = [field.name for field in schema if _holds_text(field.type)]
        problem = f"has no `{source.text_field or 'text'}` column of strings"
        hint = f"Name one with --option text_field=NAME. The columns of strings are {texts!r:.200}."
        raise DataError(problem, str(path), hint)
    return Rows(schema, schema.names[index], file.batches, file.count, int96=file.int96)


def _holds_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return str(kind) in ("string", "large_string", "string_view", "null")


def _partition(path: Path, source: Source) -> dict[str, str | None]:
    """The cells that a partitioned table keeps in the names of a file's folders, such as `year=2031`."""
    root = Path(source.path).expanduser()
    folders = path.relative_to(root).parent.parts if root.is_dir() else ()
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def _with_constants(rows: Rows, cells: dict[str, str | None]) -> Rows:
    """The rows with a column for each of these cells, unless they have one of that name."""
    added = {name: pa.scalar(value, pa.string()) for name, value in cells.items() if name not in rows.schema.names}
    if not added:
        return rows
    schema = pa.schema([*rows.schema, *((name, pa.string()) for name in added)], rows.schema.metadata)

    def widened(batch: pa.RecordBatch) -> pa.RecordBatch:
        constants = [pa.repeat(value, len(batch)) for value in added.values()]
        return pa.RecordBatch.from_arrays([*batch.columns, *constants], schema=schema)

    return replace(rows, schema=schema, batches=map(widened, rows.batches))
