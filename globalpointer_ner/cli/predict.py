"""`gpner predict`"""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.highlight import highlight
from globalpointer_ner.cli.output import deliver, protect_inputs, until_closed
from globalpointer_ner.documents import Document, Entity
from globalpointer_ner.errors import Findings, UsageError
from globalpointer_ner.progress import counted, progress_bar

if TYPE_CHECKING:
    from globalpointer_ner.config import Source
    from globalpointer_ner.io.rows import Rows
    from globalpointer_ner.taggers.protocol import Tagger

_TO = (
    "jsonl, conll, brat, doccano, labelstudio, or csv with a row for each entity; parquet, tsv or table with a row for "
    "each text. By default, what the output's suffix says, or else jsonl."
)
_GUARD = "In a table, put ' before cells that a spreadsheet would run. By default, unless the input is a CSV too."
_TABLE_SUFFIXES = ("parquet", "csv", "tsv")
_UNWRITTEN_SUFFIXES = ("xlsx", "xls", "ods", "arrow", "feather", "orc")


def predict(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Text, tables, data files, folders, or - for stdin.")],
    model: options.Tagger,
    output: options.Output = None,
    to: Annotated[str | None, Option(metavar="FORMAT", help=_TO)] = None,
    unit: options.Unit = None,
    threshold: options.Thresholds = None,
    language: options.Language = None,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
    column: Annotated[str, Option(help="The name of the column that a table gains.")] = "entities",
    guard_formulas: Annotated[bool | None, Option(help=_GUARD, show_default=False)] = None,
) -> None:
    """Tag text. Prints it highlighted on a terminal, and as JSON Lines anywhere else. A table can stay a table."""
    # Before pyarrow loads. Its own allocator holds on to several times the memory that a batch needs.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from globalpointer_ner.io.format_limits import SOME_UNLABELLED, UNLABELLED
    from globalpointer_ner.io.formats.registry import WRITERS
    from globalpointer_ner.io.stream_batching import document_batches
    from globalpointer_ner.io.writing import check_target, format_of_suffix
    from globalpointer_ner.taggers.loading import load_tagger

    typed = paths == ["-"] and sys.stdin.isatty()
    input_format = input_format or ("text" if typed else None)
    sources = options.sources(paths, read_options, unit=unit, format=input_format, encoding=encoding)
    protect_inputs(output, sources, [model])
    findings, floor = Findings(), options.parse_threshold(threshold)
    # On a terminal, the answers themselves show the progress.
    on_terminal = output is None and sys.stdout.isatty()

    def load() -> "Tagger":
        tagger = load_tagger(model, device=device, threads=threads, language=language)
        tagger.predict([], threshold=floor)  # An unknown label is refused before anything is written.
        return tagger

    if form := _table_format(to, output):
        from globalpointer_ner.integrations.frames import tag_table, tagged_schema
        from globalpointer_ner.io.table_writing import write_table

        rows = _open_rows(sources, column, findings)
        tagger = load()
        names = {"text_column": rows.text_column, "column": column}
        with progress_bar("Tagged", "rows", shown=not on_terminal) as report, until_closed():
            read = counted(rows.batches, report, rows.count)
            batches = (tag_table(batch, tagger, threshold=floor, **names) for batch in read)
            rows = replace(rows, schema=tagged_schema(rows.schema, column), batches=batches, entity_column=column)
            write_table(rows, form, output or sys.stdout, findings, guard_formulas)
        findings.log()
        return
    if column != "entities" or guard_formulas is not None:
        raise UsageError("--column and --guard-formulas are for a table, and none is written", hint="Add --to table.")
    form = check_target(to or format_of_suffix(output) or "jsonl", output)
    tagger = load()

    def tagged() -> Iterator[Document]:
        with progress_bar("Tagged", "texts", shown=not on_terminal) as report:
            done = 0
            report(done, None, "")
            for batch in document_batches(sources, findings):
                for document, found in zip(batch, tagger.tag(batch, threshold=floor), strict=True):
                    done += 1
                    report(done, None, "")
                    if found is None and {UNLABELLED, SOME_UNLABELLED}.intersection(WRITERS[form].cannot_hold):
                        message = f"left out, as in {form} it would read as having no entities; jsonl keeps it"
                        findings.warn("left out", document.location, message)
                    else:
                        yield replace(document, entities=None if found is None else tuple(map(_rounded, found)))
                sys.stdout.flush()  # Whoever feeds a pipe may be waiting for these answers.

    if to or not on_terminal:
        deliver(tagged(), form, output, findings)
        return
    for document in tagged():
        console.out.print(highlight(document, tagger.labels), soft_wrap=True)
    findings.log()


def _rounded(entity: Entity) -> Entity:
    from globalpointer_ner.io.formats.span_records import SCORE_DIGITS

    return replace(entity, score=round(entity.score, SCORE_DIGITS))


def _table_format(to: str | None, output: Path | None) -> str | None:
    """parquet, csv or tsv, when a row for each text is wanted."""
    from globalpointer_ner.io.writing import output_suffix

    suffix = output_suffix(output)[1:]
    by_suffix = suffix if suffix in _TABLE_SUFFIXES else None
    if to is None and suffix in _UNWRITTEN_SUFFIXES:
        raise UsageError(f"cannot write .{suffix} files", str(output), "Write .parquet, .csv, .tsv or .jsonl.")
    form = {"parquet": "parquet", "tsv": "tsv", "table": by_suffix or "csv"}.get(to.lower()) if to else by_suffix
    if form == "parquet" and output is None:
        raise UsageError("Parquet needs a file", "--output", "Name one, or use --to tsv.")
    if form == "parquet" and output and output.suffix.lower() == ".gz":
        raise UsageError("Parquet is compressed already", str(output), "Leave out the .gz.")
    if form and output and output.is_dir():
        raise UsageError("is a folder", str(output), "Give --output a file's name.")
    return form


def _open_rows(sources: Sequence["Source"], column: str, findings: Findings) -> "Rows":
    from globalpointer_ner.io.document_table import document_rows
    from globalpointer_ner.io.table_reading import are_tables, read_tables

    rows = (read_tables if are_tables(sources) else document_rows)(sources, findings)
    if column in rows.schema.names:
        hint = "Give the new one another name, as in --column predicted."
        raise UsageError(f"has a column `{column}` already", sources[0].path, hint)
    findings.log()
    return rows
