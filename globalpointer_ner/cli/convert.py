"""`gpner convert`"""

from typing import Annotated

from typer import Argument

from globalpointer_ner.cli import options
from globalpointer_ner.cli.output import deliver, protect_inputs
from globalpointer_ner.errors import Findings, UsageError


def convert(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders or globs, or - for stdin.")],
    to: options.To = None,
    output: options.Output = None,
    unit: options.Unit = None,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
) -> None:
    """Convert data to another format, and say what that cannot hold. --to or the output's suffix names it."""
    from globalpointer_ner.io.sources import read_together
    from globalpointer_ner.io.writing import check_target, format_of_suffix, output_suffix

    if to is None and output_suffix(output) not in ("", ".json") and format_of_suffix(output) is None:
        raise UsageError("does not say which format to write", str(output), "Name one with --to.")
    sources = options.sources(paths, read_options, unit=unit, format=input_format, encoding=encoding)
    form = check_target(to or format_of_suffix(output) or "jsonl", output)
    findings = Findings()
    protect_inputs(output, sources, [source.tags for source in sources])
    deliver(read_together(sources, findings), form, output, findings)
