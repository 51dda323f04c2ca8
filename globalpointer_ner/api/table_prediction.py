"""Tag files as a table, which keeps its rows and columns and gains one column."""

from collections.abc import Sequence
from dataclasses import replace

from globalpointer_ner.config import Source
from globalpointer_ner.errors import Findings, UsageError
from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.integrations.frames import tag_table, tagged_schema
from globalpointer_ner.io.tables.from_documents import document_rows
from globalpointer_ner.io.tables.reading import are_tables, read_tables
from globalpointer_ner.io.tables.rows import Rows
from globalpointer_ner.progress import Report, counted
from globalpointer_ner.taggers.protocol import Tagger


def tag_rows(
    tagger: Tagger,
    sources: Sequence[Source],
    threshold: Threshold | None,
    column: str,
    findings: Findings,
    report: Report,
) -> Rows:
    """The sources as one table with the entities in `column`. Its rows are tagged as they are asked for."""
    rows = (read_tables if are_tables(sources) else document_rows)(sources, findings)
    if column in rows.schema.names:
        hint = "Give the new one another name, as in --column predicted."
        raise UsageError(f"has a column `{column}` already", sources[0].path, hint)
    findings.log()
    batches = (
        tag_table(batch, tagger, text_column=rows.text_column, column=column, threshold=threshold)
        for batch in counted(rows.batches, report, rows.count)
    )
    return replace(rows, schema=tagged_schema(rows.schema, column), batches=batches, entity_column=column)
