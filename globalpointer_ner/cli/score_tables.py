"""Print scores, as `evaluate` and `crossval` show them."""

from collections.abc import Sequence
from typing import Any

from globalpointer_ner.cli import console

Json = dict[str, Any]


def print_scores(result: Json) -> None:
    """Print what `Evaluation.to_json` gives."""
    languages = result.get("languages", {})
    named = [
        *result["labels"].items(),
        *((f"language {name}", scores) for name, scores in languages.items() if len(languages) > 1),
        *((name, result[name]) for name in ("macro", "seqeval") if name in result),
        ("micro", result),
    ]
    header = ["", "precision", "recall", "F1", "gold", "predicted", "F1's 95% interval"]
    console.print_table(header, (_row(name, scores) for name, scores in named))
    console.say(f"F1 {_with_interval(result, 'f1')} on {result['gold']:,} entities")
    console.say(f"Precision {_with_interval(result, 'precision')}; recall {_with_interval(result, 'recall')}")
    if "unseen" in result:
        console.say(_unseen_line(result["trained_on"], result["unseen"]))
    if unlabelled := result.get("unlabelled"):
        console.say(f"Texts left unlabelled, whose entities count as missed: {unlabelled:,}")
    if inner := result.get("inner"):
        console.say(f"Recall of inner entities {console.percent(inner['recall'])} (of {inner['gold']:,})")
    if "calibration_error" in result:
        console.say(f"Expected calibration error {result['calibration_error']:.3f}")
    if "baseline" in result:
        _print_baseline(result["baseline"], result["labels"])


def interval(bounds: Sequence[float]) -> str:
    """As in `87.10 to 89.52`."""
    return " to ".join(map(console.percent, bounds))


def signed(*differences: float) -> str:
    """As in `+1.20`, or `-0.31 to +2.75`."""
    return " to ".join(f"{100 * difference:+.2f}" for difference in differences)


def _row(name: str, scores: Json) -> list[str]:
    fractions = [console.percent(scores[key]) for key in ("precision", "recall", "f1")]
    counts = [f"{scores[key]:,}" if key in scores else "" for key in ("gold", "predicted")]
    return [name, *fractions, *counts, interval(scores.get("f1_interval", ()))]


def _with_interval(scores: Json, name: str) -> str:
    return f"{console.percent(scores[name])} (95% interval {interval(scores[f'{name}_interval'])})"


def _unseen_line(trained_on: int, unseen: Json) -> str:
    if not unseen["documents"]:
        return "The model was trained on every one of these texts, so there is no score on unseen text."
    return (
        f"The model was trained on {trained_on:,} of these texts. On the {unseen['documents']:,} unseen ones: "
        f"F1 {_with_interval(unseen, 'f1')} on {unseen['gold']:,} entities"
    )


def _print_baseline(baseline: Json, labels: Json) -> None:
    def row(label: str, own: Json) -> list[str]:
        gold = labels[label]["gold"] if label in labels else 0
        cells = [console.percent(own["f1"]), signed(own["difference"]), signed(*own["difference_interval"])]
        return [label, *cells, f"{gold:,}", "worse" if own["worse"] else ""]

    console.say("")
    header = ["", "baseline F1", "difference", "95% interval", "gold", ""]
    console.print_table(header, (row(label, own) for label, own in baseline["labels"].items()))
    console.say(
        f"Baseline F1 {console.percent(baseline['f1'])}; difference {signed(baseline['difference'])} "
        f"(95% interval {signed(*baseline['difference_interval'])}), p = {baseline['p_value']:.3f}"
    )
    if unlabelled := baseline.get("unlabelled"):
        console.say(f"Texts that the baseline left unlabelled, which flatters the model: {unlabelled:,}")
