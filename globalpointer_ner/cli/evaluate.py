"""`gpner evaluate`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.input_protection import protect_inputs
from globalpointer_ner.cli.score_tables import print_scores, signed
from globalpointer_ner.errors import UsageError

WORSE_STATUS = 3


def evaluate(
    data: Annotated[list[str], Option(metavar="[LANG=]PATH", help="Labelled data; repeatable.")],
    model: Annotated[str | None, Option(help=options.TAGGER_HELP)] = None,
    predictions: Annotated[str | None, Option(help="Score this file of predictions instead of a model.")] = None,
    baseline: Annotated[str | None, Option(help="A model, tagger file or predictions to test against.")] = None,
    fail_if_worse: Annotated[
        bool, Option("--fail-if-worse", help="Exit with 3 if worse than the baseline beyond chance, on any label.")
    ] = False,
    report: Annotated[Path | None, Option(help="Also write an HTML page of scores and mistakes.")] = None,
    train: Annotated[list[str] | None, Option(help="Training data, to tell seen from unseen.")] = None,
    seqeval: Annotated[bool, Option("--seqeval", help="Also score with seqeval; flat data only.")] = False,
    threshold: options.Thresholds = None,
    as_json: options.AsJson = False,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
    predictions_options: Annotated[
        list[str] | None,
        Option("--predictions-option", metavar="KEY=VALUE", help="A reading option for predictions; repeatable."),
    ] = None,
    renames: Annotated[
        list[str] | None,
        Option("--rename-label", metavar="OLD=NEW", help="Rename a label in gold and predictions; repeatable."),
    ] = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Score a model, or a file of predictions, against labelled data."""
    if (model is None) == (predictions is None):
        raise UsageError("give either --model or --predictions", hint="To compare two, give one as --baseline.")
    if fail_if_worse and baseline is None:
        raise UsageError("--fail-if-worse needs a --baseline", hint="Give the model or predictions to compare with.")

    from globalpointer_ner.api import evaluation
    from globalpointer_ner.api.systems import names_model

    named = {"format": input_format, "encoding": encoding}
    gold = [source for path in data for source in options.language_sources(path, read_options, **named)]
    seen = options.sources(train or (), None)
    protect_inputs(report, [*gold, *seen], [model, predictions, baseline])
    result = evaluation.evaluate(
        model,
        gold,
        predictions=options.sources([predictions], predictions_options) if predictions else None,
        baseline=options.sources([baseline], predictions_options)
        if baseline and not names_model(baseline)
        else baseline,
        threshold=options.parse_threshold(threshold),
        rename_labels=dict(map(_parse_rename, renames or ())),
        report=report,
        train=seen,
        device=device,
        threads=threads,
    )
    (console.print_json if as_json else print_scores)(result.to_json(seqeval))
    if fail_if_worse and (comparison := result.comparison) and comparison.worse:
        differences = [("overall", comparison.overall), *comparison.labels.items()]
        falls = ", ".join(f"{name} {signed(each.difference)}" for name, each in differences if each.worse)
        console.complain("error", f"F1 is worse than the baseline's beyond chance: {falls}")
        raise typer.Exit(WORSE_STATUS)


def _parse_rename(argument: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in argument.partition("="))
    if not old or not new:
        raise UsageError(f"--rename-label is `{argument}`", hint="Give both names, as in: --rename-label PERSON=PER")
    return old, new
