"""`gpner suggest`"""

import sys
from typing import Annotated

from typer import Argument, Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.highlight import highlight
from globalpointer_ner.cli.input_protection import protect_inputs
from globalpointer_ner.cli.output import deliver
from globalpointer_ner.documents import labels_of
from globalpointer_ner.errors import Findings


def suggest(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Text or data files, folders, or - for stdin.")],
    model: options.Model,
    count: Annotated[int, Option(min=1, help="How many texts to choose.")] = 100,
    labelled: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Texts to leave out, beside those of the model's run; repeatable."),
    ] = None,
    to: options.To = None,
    output: options.Output = None,
    unit: options.Unit = None,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Choose the texts most worth labelling next, best first, with the model's entities marked."""
    from globalpointer_ner.annotation import suggesting
    from globalpointer_ner.api.run_data import run_data
    from globalpointer_ner.io.output_format import document_format
    from globalpointer_ner.storage.model_folder import find_model

    pool = options.sources(paths, read_options, unit=unit, format=input_format, encoding=encoding)
    done = options.sources(labelled or (), None)
    form = document_format(to, output)
    data = run_data(find_model(model))
    trained_on = data.sources() if data else []
    protect_inputs(output, [*pool, *done], [model, *(source.path for source in trained_on)])
    chosen = suggesting.suggest(model, pool, count, labelled=done, device=device, threads=threads)
    if to or output or not sys.stdout.isatty():
        deliver(chosen, form, output, Findings())
        return
    labels = sorted(labels_of(chosen))
    for document in chosen:
        console.out.print(highlight(document, labels), soft_wrap=True)
