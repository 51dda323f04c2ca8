"""`gpner export`"""

import math
from pathlib import Path
from typing import Annotated

from typer import Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.output import protect_inputs
from globalpointer_ner.errors import Findings, logger


def export(
    model: options.Model,
    output: Annotated[Path, Option(help="A new folder, which every --model then accepts.")],
    int8: Annotated[bool, Option("--int8", help="Eight-bit weights: smaller and faster, slightly less exact.")] = False,
    data: Annotated[list[str] | None, Option(help="Labelled data on which to measure the change in F1.")] = None,
    tolerance: Annotated[
        float, Option(min=0, help="Refuse an export that --data shows to lose more points of F1.")
    ] = 0.5,
    force: Annotated[bool, Option("--force", help="Publish it whatever it loses.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
    as_json: options.AsJson = False,
    read_options: options.ReadOptions = None,
    threads: options.Threads = None,
) -> None:
    """Export a model to ONNX, which runs without torch."""
    from globalpointer_ner.corpus.labels import relabel_for_model
    from globalpointer_ner.export import export_model
    from globalpointer_ner.io.sources import read_labelled
    from globalpointer_ner.storage.model_folder import find_model, read_settings

    findings, folder = Findings(), find_model(model)
    sources = options.sources(data or (), read_options)
    # An earlier export's folder may hold the data or the model: only gpner's own files in it are replaced.
    if not output.is_dir():
        protect_inputs(output, sources, [folder])
    documents = read_labelled(sources, findings)
    documents = relabel_for_model(documents, read_settings(folder), findings)
    findings.log()
    result = export_model(folder, output, int8, documents, math.inf if force else tolerance, overwrite, threads)
    if int8 and not data:
        logger.warning("What int8 costs in F1 was not measured; give --data to see it.")
    if as_json:
        console.print_json(result)
        return
    if data:
        before, after = result["f1_before"], result["f1_after"]
        low, high = (100 * bound for bound in result["f1_change_interval"])
        change = f"{100 * (after - before):+.2f} (95% interval: {low:+.2f} to {high:+.2f})"
        console.say(f"F1 {console.percent(before)} before, {console.percent(after)} after: {change}")
    console.say(f"model: {output} ({result['bytes'] / 1e6:.1f} MB)")
