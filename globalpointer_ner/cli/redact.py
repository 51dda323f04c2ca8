"""`gpner redact`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.input_protection import protect_inputs

if TYPE_CHECKING:
    from globalpointer_ner.redaction.leaks import LeakReport
    from globalpointer_ner.redaction.redacting import Redaction
    from globalpointer_ner.redaction.replacements import Style

_STYLE = "number gives [PER 1]; mask gives a * for each character; pseudonym is the same in every file."
_THRESHOLD = "Hide entities whose score is above P, for one label or all others; repeatable. Low by default."
_RECALL = "Choose the threshold that hides this fraction of the mentions in --data, or else in the run's dev data."
_UNIT = "What makes one document of plain text: file (default), paragraph or line."
_TEXT_ONLY = "Tag only a record's text field. Other fields lose only the names that are found there."


def redact(
    model: options.Tagger,
    paths: Annotated[list[str] | None, Argument(metavar="PATH...", help="Files or folders.")] = None,
    output: Annotated[Path | None, Option(metavar="DIR", help="The folder of the copies.")] = None,
    labels: Annotated[list[str] | None, Option("--label", help="Hide only this label; repeatable.")] = None,
    style: Annotated[str, Option(help=_STYLE)] = "number",
    key_file: Annotated[Path | None, Option(exists=True, dir_okay=False, help="The secret of pseudonyms.")] = None,
    table: Annotated[Path | None, Option(help="Also write the replaced names here, as JSON Lines.")] = None,
    threshold: Annotated[list[str] | None, Option(metavar="[LABEL=]P", help=_THRESHOLD)] = None,
    recall: Annotated[float | None, Option(help=_RECALL)] = None,
    data: Annotated[list[str] | None, Option(help="Labelled data on which to report leaks; repeatable.")] = None,
    text_only: Annotated[bool, Option("--text-only", help=_TEXT_ONLY)] = False,
    as_json: options.AsJson = False,
    unit: Annotated[str | None, Option(help=_UNIT)] = None,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Copy files with their entities replaced, or measure how many would leak."""
    from globalpointer_ner.redaction import redacting

    protect_inputs(table, others=[key_file])
    reading = options.reading_options(read_options, unit=unit, format=input_format, encoding=encoding)
    redaction = redacting.redact(
        model,
        paths or (),
        output,
        labels=labels,
        style=cast("Style", style),
        key=key_file.read_bytes().strip() if key_file else None,
        table=table,
        threshold=options.parse_threshold(threshold),
        recall=recall,
        data=data,
        text_only=text_only,
        device=device,
        threads=threads,
        **reading,
    )
    if as_json:
        console.print_json(redaction.to_json())
        return
    if recall is not None:
        console.say(f"Threshold {min(redaction.thresholds.values())}")
    if redaction.report:
        _print_report(redaction.report)
    if redaction.files:
        _print_summary(redaction, output)


def _print_report(report: "LeakReport") -> None:
    if report.leaks:
        rows = ([leak.location, leak.label, f"{leak.start}:{leak.end}"] for leak in report.leaks)
        console.print_table(["leak", "label", "offsets"], rows, text_columns=2)
    low, high = map(console.percent, report.leak_interval)
    rate = f"{console.percent(report.leak_rate)}%, 95% interval {low} to {high}"
    console.say(f"Mentions that leak: {len(report.leaks):,} of {report.mentions:,} ({rate})")
    console.say(f"Documents that leak: {len(report.leaking_documents):,} of {report.documents:,}")
    hidden = f"{report.hidden_words:,} of {report.other_words:,} ({console.percent(report.hidden_rate)}%)"
    console.say(f"Other words hidden: {hidden}")


def _print_summary(redaction: "Redaction", output: Path | None) -> None:
    counts = ", ".join(f"{count:,} {label}" for label, count in redaction.replacements.most_common())
    files = "1 file" if len(redaction.files) == 1 else f"{len(redaction.files):,} files"
    console.say(f"Wrote {files} to {output}. Replaced: {counts or 'nothing'}.")
