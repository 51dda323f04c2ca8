"""`gpner predict`"""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.highlight import highlight
from globalpointer_ner.cli.input_protection import protect_inputs
from globalpointer_ner.cli.output import deliver, until_closed
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings, UsageError
from globalpointer_ner.progress import Report, progress_bar

if TYPE_CHECKING:
    from globalpointer_ner.config import Source
    from globalpointer_ner.inference.thresholds import Threshold
    from globalpointer_ner.taggers.protocol import Tagger

_TO = (
    "jsonl, conll, brat, doccano, labelstudio, or csv with a row for each entity; parquet, tsv or table with a row for "
    "each text. By default, what the output's suffix says, or else jsonl."
)
_UNIT = "What makes one document of plain text: line, paragraph or file. By default, the least that the model needs."
_GUARD = "In a table, put ' before cells that a spreadsheet would run. By default, unless the input is a CSV too."


def predict(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Text, tables, data files, folders, or - for stdin.")],
    model: options.Tagger,
    output: options.Output = None,
    to: Annotated[str | None, Option(metavar="FORMAT", help=_TO)] = None,
    unit: Annotated[str | None, Option(help=_UNIT)] = None,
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
    from globalpointer_ner.api.prediction import with_unit_of
    from globalpointer_ner.io.output_format import document_format, table_format
    from globalpointer_ner.io.sources import source_files
    from globalpointer_ner.taggers.loading import load_tagger

    if paths == ["-"] and sys.stdin.isatty():  # Each line that is typed gets its answer at once.
        input_format = input_format or "text"
        unit = unit or "line"
    sources = options.sources(paths, read_options, unit=unit, format=input_format, encoding=encoding)
    protect_inputs(output, sources, [model])
    thresholds = options.parse_threshold(threshold)
    table = table_format(to, output)
    if not table and (column != "entities" or guard_formulas is not None):
        raise UsageError("--column and --guard-formulas are for a table, and none is written", hint="Add --to table.")
    form = table or document_format(to, output)
    for source in sources:
        source_files(source)  # A path that names nothing is refused before the model is loaded.

    tagger = load_tagger(model, device=device, threads=threads, language=language or sources[0].language)
    tagger.predict([], threshold=thresholds)  # An unknown label is refused before anything is written.
    sources = with_unit_of(tagger, sources)
    findings = Findings()
    # On a terminal, the answers themselves show the progress.
    on_terminal = output is None and sys.stdout.isatty()
    with progress_bar("Tagged", "rows" if table else "texts", shown=not on_terminal) as report:
        if table:
            from globalpointer_ner.api.table_prediction import tag_rows
            from globalpointer_ner.io.tables.writing import write_table

            rows = tag_rows(tagger, sources, thresholds, column, findings, report)
            with until_closed():
                write_table(rows, form, output or sys.stdout, findings, guard_formulas)
        elif to or not on_terminal:
            deliver(_tagged(sources, tagger, thresholds, form, findings, report), form, output, findings)
        else:
            for document in _tagged(sources, tagger, thresholds, form, findings, report):
                console.out.print(highlight(document, tagger.labels), soft_wrap=True)
    findings.log()


def _tagged(
    sources: Sequence["Source"],
    tagger: "Tagger",
    threshold: "Threshold | None",
    form: str,
    findings: Findings,
    report: Report,
) -> Iterator[Document]:
    """The tagged documents. One that the tagger failed on is left out where `form` would show it as having none."""
    from globalpointer_ner.api.prediction import tag_batch
    from globalpointer_ner.io.format_limits import SOME_UNLABELLED, UNLABELLED
    from globalpointer_ner.io.formats.registry import WRITERS
    from globalpointer_ner.io.stream_batching import document_batches

    holds_unlabelled = {UNLABELLED, SOME_UNLABELLED}.isdisjoint(WRITERS[form].cannot_hold)
    done = 0
    report(done, None, "")
    for batch in document_batches(sources, findings):
        for document in tag_batch(tagger, batch, threshold):
            done += 1
            report(done, None, "")
            if document.entities is not None or holds_unlabelled:
                yield document
            else:
                message = f"left out, as in {form} it would read as having no entities; jsonl keeps it"
                findings.warn("left out", document.location, message)
        sys.stdout.flush()  # Whoever feeds a pipe may be waiting for these answers.
