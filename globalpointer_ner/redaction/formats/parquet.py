"""Parquet. Each row is a record. The copy is encoded afresh, so its statistics and dictionaries hold no old value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.arrow_files import open_parquet, read_arrow
from globalpointer_ner.redaction.edits import apply_edits
from globalpointer_ner.redaction.file_redactor import FileRedactor
from globalpointer_ner.redaction.records import Field, FieldPath, Record
from globalpointer_ner.redaction.redactor import FieldEdits

# Up to this length, bytes that are not text are taken for a hash or an id.
_MAX_OPAQUE_BYTES = 64


class Parquet:
    def read(self, path: Path, source: Source) -> Iterator[Record]:
        for _, _, records in _batches(path):
            yield from records

    def copy(self, path: Path, source: Source, target: Path, redactor: FileRedactor) -> None:
        schema = read_arrow(path, str(path)).schema
        if any(redactor.edits([Record(str(path), [Field((), name, "key") for name in _column_names(schema)])])):
            raise DataError("the name of a column holds an entity", str(path), "Rename the column.")
        description = _description(schema, path)
        redactor.watch(field.text for field in description.fields)
        with _writer(path, target, schema) as writer:
            for batch, rows, records in _batches(path):
                edits = redactor.edits(records)
                edited = [_edited(row, own) if own else row for row, own in zip(rows, edits, strict=True)]
                writer.write_batch(_with_rows(batch, edited))
        # The schema is written first, but may hold a name that only the last row shows to be one.
        if edits_of_metadata := redactor.edits_of_watched(description):
            _replace_schema(path, target, _with_metadata(schema, _edited(_metadata(schema), edits_of_metadata), path))


def _batches(path: Path) -> Iterator[tuple[pa.RecordBatch, list[dict[int, Any]], list[Record]]]:
    """Each batch, its rows by the numbers of the columns that may hold a name, and those rows as records."""
    numbers = count(1)
    for batch in read_arrow(path, str(path)).batches:
        columns = {index: column.to_pylist() for index, column in enumerate(batch.columns) if _is_read(column.type)}
        rows = [{index: values[row] for index, values in columns.items()} for row in range(len(batch))]
        names = batch.schema.names
        records = []
        for row in rows:
            location = f"{path}:{next(numbers)}"
            fields = [field for index, value in row.items() for field in _fields(value, (names[index],), location)]
            records.append(Record(location, fields))
        yield batch, rows, records


def _is_read(kind: pa.DataType) -> bool:
    """Whether a column holds text, bytes, or numbers as long as a telephone number."""
    if isinstance(kind, pa.BaseExtensionType):
        return _is_read(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return _is_read(kind.value_type)
    if kind.num_fields:
        return any(_is_read(kind.field(index).type) for index in range(kind.num_fields))
    if pa.types.is_float64(kind):  # What pandas makes of integers if one is missing.
        return True
    if pa.types.is_integer(kind):
        return bool(kind.bit_width >= 32)
    return not pa.types.is_fixed_size_binary(kind) and any(word in str(kind) for word in ("string", "binary"))


def _map_leaves(value: Any, path: FieldPath, change: Callable[[FieldPath, Any], Any]) -> Any:
    """The value with `change` applied to its strings, bytes and whole numbers, always in the same order."""
    if isinstance(value, dict):
        return {key: _map_leaves(item, (*path, key), change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_map_leaves(item, (*path, index), change) for index, item in enumerate(value))
    if type(value) is float and value.is_integer() and value > 0:
        return float(change(path, int(value)))
    return change(path, value) if type(value) in (str, bytes, int) else value


def _fields(value: Any, path: FieldPath, location: str) -> list[Field]:
    fields = []

    def add(path: FieldPath, leaf: str | bytes | int) -> str | bytes | int:
        if isinstance(leaf, bytes) and len(leaf) > _MAX_OPAQUE_BYTES and "\ufffd" in leaf.decode(errors="replace"):
            raise DataError("holds binary data, such as a picture or a PDF", location, "Remove that column or key.")
        fields.append(Field(path, _as_text(leaf), "number" if isinstance(leaf, int) else "string"))
        return leaf

    _map_leaves(value, path, add)
    return fields


def _edited(value: Any, edits: FieldEdits) -> Any:
    numbers = count()

    def edit(path: FieldPath, leaf: str | bytes | int) -> str | bytes | int:
        text = apply_edits(_as_text(leaf), edits.get(next(numbers), ()))
        return text.encode(errors="surrogateescape") if isinstance(leaf, bytes) else type(leaf)(text)

    return _map_leaves(value, (), edit)


def _as_text(leaf: str | bytes | int) -> str:
    return leaf.decode(errors="surrogateescape") if isinstance(leaf, bytes) else str(leaf)


def _with_rows(batch: pa.RecordBatch, rows: Sequence[dict[int, Any]]) -> pa.RecordBatch:
    """Columns are made anew even if no row changed, since a dictionary holds the values of other batches too."""
    columns = [
        _column([row[index] for row in rows], column) if _is_read(column.type) else column
        for index, column in enumerate(batch.columns)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=batch.schema)


def _column(values: list[Any], original: pa.Array) -> pa.Array:
    kind = original.type
    if not pa.types.is_dictionary(kind):
        return pa.array(values, kind)
    # Categories keep their order.
    used = dict.fromkeys(value for value in values if value is not None)
    categories = dict.fromkeys([*(value for value in original.dictionary.to_pylist() if value in used), *used])
    numbers = {value: number for number, value in enumerate(categories)}
    indices = pa.array([numbers.get(value) for value in values], kind.index_type)
    return pa.DictionaryArray.from_arrays(indices, pa.array(categories, kind.value_type), ordered=kind.ordered)


@contextmanager
def _writer(path: Path, target: Path, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    """A writer with the original's compression and kind of timestamps."""
    with open_parquet(path, str(path)) as file:
        has_int96 = any(column.physical_type == "INT96" for column in file.schema)
        codec = file.metadata.row_group(0).column(0).compression if file.num_row_groups else "SNAPPY"
    compression = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}.get(codec, codec)
    with pq.ParquetWriter(target, schema, compression=compression, use_deprecated_int96_timestamps=has_int96) as writer:
        yield writer


def _all_fields(fields: Sequence[pa.Field]) -> Iterator[pa.Field]:
    for field in fields:
        yield field
        yield from _all_fields([field.type.field(index) for index in range(field.type.num_fields)])


def _column_names(schema: pa.Schema) -> list[str]:
    return [field.name for field in _all_fields(schema)]


def _metadata(schema: pa.Schema) -> list[list[tuple[bytes, bytes]]]:
    """The table's metadata, and then each field's."""
    return [list((owner.metadata or {}).items()) for owner in (schema, *_all_fields(schema))]


def _description(schema: pa.Schema, path: Path) -> Record:
    fields = _fields(_metadata(schema), ("metadata",), str(path))
    return Record(f"{path}:metadata", fields, kept=frozenset(_column_names(schema)))


def _with_metadata(schema: pa.Schema, metadata: list[list[tuple[bytes, bytes]]], path: Path) -> pa.Schema:
    remaining = iter(metadata[1:])
    fields = []
    for field in schema:
        fields.append(field.with_metadata(dict(next(remaining))))
        for inner in list(_all_fields([field]))[1:]:
            if dict(next(remaining)) != (inner.metadata or {}):
                raise DataError("the metadata of a nested field holds a name", str(path), "Remove that metadata.")
    return pa.schema(fields, dict(metadata[0]))


def _replace_schema(path: Path, target: Path, schema: pa.Schema) -> None:
    draft = target.with_name(f"{target.name}.schema")
    with _writer(path, draft, schema) as writer:
        for batch in read_arrow(target, str(path)).batches:
            writer.write_batch(pa.RecordBatch.from_arrays(batch.columns, schema=schema))
    draft.replace(target)
