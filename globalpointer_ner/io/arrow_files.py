"""Read Parquet and Arrow IPC files in batches of bounded size."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from globalpointer_ner.errors import DataError, first_line

_IPC_SUFFIXES = (".arrow", ".arrows", ".feather", ".ipc")
_IPC_FILE_MAGIC = b"ARROW1"
_BATCH_ROWS = 2_000
_BATCH_BYTES = 1 << 20


@dataclass(frozen=True)
class ArrowFile:
    """A file's columns, and its rows in batches that are read as they are asked for.

    Attributes:
        count: The number of rows, where the file states it.
        int96: Whether timestamps are stored as Spark and Hive store them by default.
    """

    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]
    count: int | None = None
    int96: bool = False


def read_arrow(path: Path, name: str) -> ArrowFile:
    """An IPC file or stream if the suffix says so, or else Parquet."""
    return _read_ipc(path, name) if path.suffix.lower() in _IPC_SUFFIXES else _read_parquet(path, name)


def _read_parquet(path: Path, name: str) -> ArrowFile:
    with open_parquet(path, name) as file:
        schema = file.schema_arrow
        metadata = file.metadata
        int96 = any(column.physical_type == "INT96" for column in file.schema)
    size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    batch_rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES * metadata.num_rows // max(1, size)))

    def batches() -> Iterator[pa.RecordBatch]:
        with open_parquet(path, name) as file:
            # A reader of several row groups holds on to those that it has passed.
            for group in range(file.num_row_groups):
                yield from file.iter_batches(batch_rows, [group], use_threads=False)

    return ArrowFile(schema, batches(), metadata.num_rows, int96)


@contextmanager
def open_parquet(path: Path, name: str) -> Iterator[pq.ParquetFile]:
    """A Parquet file that is read in small pieces. An error within the block names it as `name`."""
    with _errors("Parquet", name):
        # Spark counts microseconds, and its 9999-12-31 would overflow the nanoseconds that Arrow reads by default.
        unit = None if b"ARROW:schema" in (pq.read_metadata(path).metadata or {}) else "us"
        # Unbuffered, a column's whole row group is read at once, and that may be the whole file.
        with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit=unit) as file:
            yield file


def _read_ipc(path: Path, name: str) -> ArrowFile:
    with _open_ipc(path, name) as (schema, _):
        pass

    def batches() -> Iterator[pa.RecordBatch]:
        with _open_ipc(path, name) as (_, stored):
            for batch in stored:
                yield from (batch.slice(start, _BATCH_ROWS) for start in range(0, len(batch), _BATCH_ROWS))

    return ArrowFile(schema, batches())


@contextmanager
def _open_ipc(path: Path, name: str) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    """The schema and batches of either kind of IPC: `datasets` writes streams, and pandas and Polars write files."""
    with _errors("Arrow", name), pa.memory_map(str(path)) as source:
        if source.read_at(min(len(_IPC_FILE_MAGIC), source.size()), 0) == _IPC_FILE_MAGIC:
            file = pa.ipc.open_file(source)
            yield file.schema, map(file.get_batch, range(file.num_record_batches))
        else:
            stream = pa.ipc.open_stream(source)
            yield stream.schema, iter(stream)


@contextmanager
def _errors(format: str, name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        hint = "Copy it again, or name its real format with the `format` option."
        raise DataError(f"cannot be read as {format}: {first_line(error)}", name, hint) from None
