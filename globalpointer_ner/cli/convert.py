"""`gpner convert`"""

from typing import Annotated

from typer import Argument

from globalpointer_ner.cli import options
from globalpointer_ner.cli.input_protection import protect_inputs
from globalpointer_ner.cli.output import deliver
from globalpointer_ner.errors import Findings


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
    from globalpointer_ner.io.output_format import document_format
    from globalpointer_ner.io.sources import read_together

    sources = options.sources(paths, read_options, unit=unit, format=input_format, encoding=encoding)
    form = document_format(to, output, any_suffix=False)
    findings = Findings()
    protect_inputs(output, sources)
    deliver(read_together(sources, findings), form, output, findings)
