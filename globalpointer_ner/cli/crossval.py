"""`gpner crossval`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.fold_options import Folds, check_outputs
from globalpointer_ner.cli.score_tables import interval, print_scores, signed

if TYPE_CHECKING:
    from globalpointer_ner.evaluation.learning_curve import CurvePoint


def crossval(
    config: options.ConfigFile,
    overrides: options.Overrides = None,
    folds: Folds = 5,
    curve: Annotated[bool, Option("--curve", help="Also give F1 against the amount of training data.")] = False,
    minutes: Annotated[float | None, Option(help="The time for all models; by default each gets the config's.")] = None,
    folder: Annotated[Path | None, Option(help="Keep the work here; by default in <output_dir>-crossval.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the curve here, and not in that folder.")] = None,
    report: Annotated[Path | None, Option(help="Also write an HTML page of scores and mistakes.")] = None,
    as_json: options.AsJson = False,
    device: options.TrainingDevice = None,
    threads: options.Threads = None,
) -> None:
    """Score every labelled text with a model that never saw it. Run it again to continue where it stopped."""
    settings = options.read_config(config, overrides, device=device, threads=threads)
    check_outputs({"--plot": plot, "--report": report}, settings, config)

    from globalpointer_ner.api import crossval as api

    result = api.crossval(settings, folds=folds, curve=curve, minutes=minutes, folder=folder, plot=plot, report=report)
    if as_json:
        console.print_json(result.to_json())
        return
    print_scores(result.to_json())
    if result.curve:
        _print_curve(result.curve)


def _print_curve(points: Sequence["CurvePoint"]) -> None:
    def row(point: "CurvePoint") -> list[str]:
        gain = [signed(point.gain), signed(*point.gain_interval or ())] if point.gain is not None else ["", ""]
        return [f"{point.documents:,}", console.percent(point.f1), interval(point.f1_interval), *gain]

    console.say("")
    console.print_table(["training documents", "F1", "95% interval", "gain", "95% interval"], map(row, points), 0)
    last = points[-1]
    if last.gain_interval and last.gain_interval[0] > 0:
        console.say("The last doubling of the data raised F1 beyond chance, so more labels are likely to help.")
    else:
        console.say("The last doubling of the data did not raise F1 beyond chance.")
