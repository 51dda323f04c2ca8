"""`gpner review`"""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.fold_options import Folds, check_outputs
from globalpointer_ner.cli.output import deliver, until_closed
from globalpointer_ner.errors import Findings

if TYPE_CHECKING:
    from globalpointer_ner.annotation.doubts import Doubt

_ON_A_TERMINAL = 30
_CONTEXT = 25


def review(
    config: options.ConfigFile,
    overrides: options.Overrides = None,
    count: Annotated[
        int | None, Option(min=1, help="Only this many rows; by default all, or 30 on a terminal.")
    ] = None,
    minutes: Annotated[float | None, Option(help="The time for all folds; by default training.minutes.")] = None,
    folds: Folds = 5,
    folder: Annotated[Path | None, Option(help="Keep the work here; by default in <output_dir>-review.")] = None,
    to: Annotated[
        str | None,
        Option(
            metavar="FORMAT", help="Write the rows' texts instead: labelstudio, doccano, jsonl, conll, csv or brat."
        ),
    ] = None,
    output: options.Output = None,
    rest: Annotated[Path | None, Option(help="Also write the texts that no row names, as JSON Lines.")] = None,
    report: Annotated[Path | None, Option(help="Also write an HTML page of the rows, each in its text.")] = None,
    device: options.TrainingDevice = None,
    threads: options.Threads = None,
) -> None:
    """List likely mistakes in the training labels, likeliest first. Run it again to continue where it stopped."""
    from globalpointer_ner.io.formats.json_values import json_line
    from globalpointer_ner.io.output_format import document_format
    from globalpointer_ner.io.writing import open_output

    settings = options.read_config(config, overrides, device=device, threads=threads)
    check_outputs({"--output": output, "--rest": rest, "--report": report}, settings, config)
    form = document_format(to or "jsonl", output)

    from globalpointer_ner.annotation import reviewing

    result = reviewing.review(settings, folds=folds, minutes=minutes, folder=folder)
    if report:
        result.write_report(report, count)
    if rest:
        deliver(result.rest(count), "jsonl", rest, Findings())
    if to:
        deliver(result.texts(count), form, output, Findings())
    elif output or not sys.stdout.isatty():
        with until_closed(), open_output(output) if output else nullcontext(sys.stdout) as stream:
            stream.writelines(json_line(doubt.to_json()) + "\n" for doubt in result.doubts[:count])
    else:
        _print(result.doubts, count or _ON_A_TERMINAL)


def _print(doubts: Sequence["Doubt"], count: int) -> None:
    def row(doubt: "Doubt") -> list[str]:
        text = doubt.document.text
        start, end, _ = doubt.span.key
        context = f"{text[max(0, start - _CONTEXT) : start]}[{text[start:end]}]{text[end : end + _CONTEXT]}"
        return [doubt.location, doubt.advice(), " ".join(context.split()), f"{doubt.score:.2f}"]

    if doubts:
        console.print_table(["where", "what", "text", "score"], map(row, doubts[:count]), text_columns=3)
    more = " --count shows more, without training again." if len(doubts) > count else ""
    console.say(f"{min(count, len(doubts)):,} of {len(doubts):,} doubts.{more}")
