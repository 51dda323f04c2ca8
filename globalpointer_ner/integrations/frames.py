"""Add a column of entities to an Arrow table or a pandas frame. Ray Data and Spark hand their batches over as these."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import UsageError, suggest
from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.io.formats.jsonl_writer import span_to_record

if TYPE_CHECKING:
    from globalpointer_ner.taggers.protocol import Tagger

# Stated, because a batch with no entities gives an engine nothing to infer the type from.
ARROW_TYPE = pa.list_(
    pa.struct(
        {"start": pa.int64(), "end": pa.int64(), "label": pa.string(), "text": pa.string(), "score": pa.float64()}
    )
)
SPARK_TYPE = "array<struct<start: bigint, end: bigint, label: string, text: string, score: double>>"
# Spark and Avro readers believe these over the file's own schema, and would not see the new column.
_SCHEMA_COPIES = (b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema", b"avro.schema")


def tag_table(
    table: Any,
    recognizer: "Tagger",
    *,
    text_column: str = "text",
    column: str = "entities",
    threshold: Threshold | None = None,
) -> Any:
    """The same pyarrow table, record batch or pandas frame, with one more column.

    A null or empty text gets `[]`, and a text that the tagger failed on gets null. A `language` column gives each
    row's language, for a model that has a threshold for it.
    """
    is_arrow = isinstance(table, pa.Table | pa.RecordBatch)
    if not is_arrow and not hasattr(table, "assign"):
        hint = 'With Ray Data, give map_batches batch_format="pyarrow". For a list of texts, use Recognizer.predict.'
        raise UsageError(f"expected a pyarrow table or a pandas frame, and got {type(table).__name__}", hint=hint)
    names = table.schema.names if is_arrow else list(table.columns)
    if text_column not in names:
        raise UsageError(f"the table has no column `{text_column}`", hint=suggest(text_column, map(str, names)))
    if names.count(text_column) > 1:
        raise UsageError(f"the table has more than one column `{text_column}`", hint="Rename the others.")
    if column in names:
        raise UsageError(f"the table has a column `{column}` already", hint="Give the new one another name: column=...")
    languages = _cells(table["language"]) if names.count("language") == 1 else [None] * len(table)
    texts = table[text_column]
    entities = _entities(_cells(texts), languages, recognizer, text_column, threshold)
    if is_arrow:
        columns = [*table.columns, pa.array(entities, ARROW_TYPE)]
        return type(table).from_arrays(columns, schema=tagged_schema(table.schema, column))
    return table.assign(**{column: type(texts)(entities, index=table.index, dtype=object)})


def tagged_schema(schema: pa.Schema, column: str) -> pa.Schema:
    metadata = {key: value for key, value in (schema.metadata or {}).items() if key not in _SCHEMA_COPIES}
    return schema.append(pa.field(column, ARROW_TYPE)).with_metadata(metadata)


def _cells(column: Any) -> list[Any]:
    """The values of an Arrow or pandas column, with None for each that is missing."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return list(column.to_pylist())
    return [None if missing else cell for cell, missing in zip(column, column.isna(), strict=True)]


def _entities(
    cells: Sequence[Any], languages: Sequence[Any], tagger: "Tagger", name: str, threshold: Threshold | None
) -> list[list[dict[str, Any]] | None]:
    for cell in cells:
        if not isinstance(cell, str | None):
            hint = "Name the column that holds the text, or cast this one to strings."
            raise UsageError(f"the column `{name}` holds {type(cell).__name__}, not text", hint=hint)
    documents = [
        Document(cell or "", language=language if isinstance(language, str) and language else None)
        for cell, language in zip(cells, languages, strict=True)
    ]
    found = tagger.tag(documents, threshold=threshold)
    return [None if entities is None else [span_to_record(entity) for entity in entities] for entities in found]
