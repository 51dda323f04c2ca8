"""`gpner convert`"""

from typing import Annotated

from typer import Argument

from globalpointer_ner.cli import options
from globalpointer_ner.cli.output import deliver, protect_inputs
from globalpointer_ner.errors import Findings


def convert(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders or globs, or - for stdin.")],
    to: options.To,
    output: options.Output = None,
    unit: options.Unit = None,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
) -> None:
    """Convert data to another format, and say what that format cannot hold."""
    from globalpointer_ner.io.formats.doccano import merge_members
    from globalpointer_ner.io.sources import read_some
    from globalpointer_ner.io.writing import check_target

    sources = options.sources(paths, read_options, unit=unit, format=input_format, encoding=encoding)
    form, findings = check_target(to or "jsonl", output), Findings()
    protect_inputs(output, sources, [source.tags for source in sources])
    documents = (document for source in sources for document in read_some(source, findings))
    deliver(merge_members(documents, findings) if len(sources) > 1 else documents, form, output, findings)
