"""`gpner export`"""

import math
from pathlib import Path
from typing import Annotated

from typer import Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.input_protection import protect_inputs


def export(
    model: options.Model,
    output: Annotated[Path, Option(help="A new folder, which every --model then accepts.")],
    int8: Annotated[bool, Option("--int8", help="Eight-bit weights: smaller and faster, slightly less exact.")] = False,
    data: Annotated[
        list[str] | None, Option(help="Labelled data for measuring the change in F1. For --int8, the default is dev.")
    ] = None,
    tolerance: Annotated[float, Option(min=0, help="Refuse an export that is shown to lose more points of F1.")] = 0.5,
    force: Annotated[bool, Option("--force", help="Publish it whatever it loses.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
    as_json: options.AsJson = False,
    read_options: options.ReadOptions = None,
    threads: options.Threads = None,
) -> None:
    """Export a model to ONNX, which runs without torch."""
    from globalpointer_ner.api.export import export_onnx
    from globalpointer_ner.storage.model_folder import find_model

    folder = find_model(model)
    sources = options.sources(data or (), read_options)
    # An earlier export's folder may hold the data or the model: only gpner's own files in it are replaced.
    if not output.is_dir():
        protect_inputs(output, sources, [folder])
    tolerance = math.inf if force else tolerance
    report = export_onnx(
        folder, output, int8=int8, data=sources or None, tolerance=tolerance, overwrite=overwrite, threads=threads
    )
    if as_json:
        console.print_json(report.to_json())
        return
    if f1 := report.f1:
        low, high = (100 * bound for bound in f1.interval)
        change = f"{100 * (f1.after - f1.before):+.2f} (95% interval: {low:+.2f} to {high:+.2f})"
        console.say(f"F1 {console.percent(f1.before)} before, {console.percent(f1.after)} after: {change}")
    if agreement := report.agreement:
        found = f"{agreement.entities:,} entities that it finds in sample text"
        console.say(f"Agreement with the original: F1 {console.percent(agreement.f1)} on {found}")
    console.say(f"model: {output} ({report.bytes / 1e6:.1f} MB)")
