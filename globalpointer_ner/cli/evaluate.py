"""`gpner evaluate`"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.cli.output import protect_inputs
from globalpointer_ner.errors import UsageError

if TYPE_CHECKING:
    from globalpointer_ner.config import Source


def evaluate(
    data: Annotated[list[str], Option(metavar="[LANG=]PATH", help="Labelled data; repeatable.")],
    model: Annotated[str | None, Option(help=options.TAGGER_HELP)] = None,
    predictions: Annotated[str | None, Option(help="Score this file of predictions instead of a model.")] = None,
    baseline: Annotated[str | None, Option(help="A model, tagger file or predictions to test against.")] = None,
    report: Annotated[Path | None, Option(help="Also write an HTML page of scores and mistakes.")] = None,
    train: Annotated[list[str] | None, Option(help="Training data, for the report's seen and unseen.")] = None,
    seqeval: Annotated[bool, Option("--seqeval", help="Also score with seqeval; flat data only.")] = False,
    threshold: options.Thresholds = None,
    as_json: options.AsJson = False,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Score a model, or a file of predictions, against labelled data."""
    if (model is None) == (predictions is None):
        raise UsageError("give either --model or --predictions", hint="To compare two, give one as --baseline.")

    from globalpointer_ner.api import evaluation
    from globalpointer_ner.api.systems import names_model

    named = {"format": input_format, "encoding": encoding}
    gold = [source for path in data for source in options.language_sources(path, read_options, **named)]
    seen = options.sources(train or (), None)
    protect_inputs(report, [*gold, *seen], [model, predictions, baseline])
    result = evaluation.evaluate(
        model,
        gold,
        predictions=_predictions(predictions, encoding) if predictions else None,
        baseline=_predictions(baseline, encoding) if baseline and not names_model(baseline) else baseline,
        threshold=options.parse_threshold(threshold),
        report=report,
        train=seen,
        device=device,
        threads=threads,
    ).to_json(seqeval)
    if as_json:
        console.print_json(result)
    else:
        _print(result)


def _predictions(path: str, encoding: str | None) -> list["Source"]:
    """gpner writes its own in UTF-8, whatever the gold's encoding is, so such a file is read as it is."""
    with suppress(OSError, UnicodeDecodeError):
        encoding = encoding if "\0" in Path(path).expanduser().read_text(encoding="utf-8") else None
    return options.sources([path], None, encoding=encoding)


def _print(result: dict[str, Any]) -> None:
    def row(name: str, scores: dict[str, Any]) -> list[str]:
        shares = [console.percent(scores[key]) for key in ("precision", "recall", "f1")]
        return [name, *shares, *(f"{scores[key]:,}" if key in scores else "" for key in ("gold", "predicted"))]

    languages = result.get("languages", {})
    rows = [row(label, scores) for label, scores in result["labels"].items()]
    rows += [row(f"language {name}", scores) for name, scores in languages.items() if len(languages) > 1]
    rows += [row(name, result[name]) for name in ("macro", "seqeval") if name in result] + [row("micro", result)]
    console.print_table(["", "precision", "recall", "F1", "gold", "predicted"], rows)
    low, high = map(console.percent, result["f1_interval"])
    console.say(f"F1 {console.percent(result['f1'])} (95% interval {low} to {high})")
    if unlabelled := result.get("unlabelled"):
        console.say(f"Texts left unlabelled, whose entities count as missed: {unlabelled:,}")
    if inner := result.get("inner"):
        console.say(f"Recall of inner entities {console.percent(inner['recall'])} (of {inner['gold']:,})")
    if "calibration_error" in result:
        console.say(f"Expected calibration error {result['calibration_error']:.3f}")
    if rival := result.get("baseline"):
        gap, low, high = (f"{100 * value:+.2f}" for value in (rival["difference"], *rival["difference_interval"]))
        test = f"difference {gap} (95% interval {low} to {high}), p = {rival['p_value']:.3f}"
        console.say(f"Baseline F1 {console.percent(rival['f1'])}; {test}")
