"""`gpner init`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.input_protection import protect_inputs
from globalpointer_ner.documents import UNKNOWN_LANGUAGE
from globalpointer_ner.errors import Findings, UsageError, shell_quote


def init(
    data: Annotated[str | None, Argument(help="A file, folder, glob or dataset name; by default, the sample.")] = None,
    output: Annotated[Path, Option(help="Where to write the config.")] = Path("gpner.yaml"),
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file if it exists.")] = False,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
    language: Annotated[str | None, Option(help="The labelled data's language, such as en.")] = None,
    unlabeled: Annotated[
        list[str] | None, Option(metavar="[LANG=]PATH", help="Text without labels, to learn from too; repeatable.")
    ] = None,
    parallel: Annotated[
        list[str] | None, Option(metavar="LANG=PATH", help="One side of a line-by-line translation; give two or more.")
    ] = None,
) -> None:
    """Write a short config that suits your data and this machine."""
    from globalpointer_ner.io.catalog import SAMPLE
    from globalpointer_ner.storage import atomic
    from globalpointer_ner.training.planning.first_config import make_first_config

    (source,) = options.sources([data or f"dataset:{SAMPLE}"], read_options, format=input_format, encoding=encoding)
    texts = {"unlabeled": _by_language(unlabeled), "parallel": _by_language(parallel)}
    text_paths = [path for own in texts.values() for paths in own.values() for path in paths]
    protect_inputs(output, others=[source.path, source.tags, *text_paths])
    if output.is_file() and output.stat().st_size and not overwrite:
        raise UsageError("exists already", str(output), "Choose another --output, or replace it with --overwrite.")
    findings = Findings()
    config = make_first_config(
        source, findings, {key: own for key, own in {"language": language, **texts}.items() if own}
    )
    findings.log()
    with atomic.write_file(output) as stream:
        stream.write(config.text)
    console.say(f"{config.summary}\nWrote {output}. Next: gpner train --config {shell_quote(str(output))}")


def _by_language(arguments: list[str] | None) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for argument in arguments or ():
        (source,) = options.language_sources(argument, None)
        paths.setdefault(source.language or UNKNOWN_LANGUAGE, []).append(source.path)
    return paths
