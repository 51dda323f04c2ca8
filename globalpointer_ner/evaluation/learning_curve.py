"""F1 against the amount of training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from globalpointer_ner.documents import Document
from globalpointer_ner.evaluation.evaluate import Evaluation
from globalpointer_ner.evaluation.scores import Predictions
from globalpointer_ner.evaluation.significance import Interval
from globalpointer_ner.storage import atomic


@dataclass(frozen=True)
class CurvePoint:
    """The F1 of models that learned from about this many `documents`, and its paired gain over the point before."""

    documents: int
    f1: float
    f1_interval: Interval
    gain: float | None
    gain_interval: Interval | None


def learning_curve(documents: Sequence[Document], by_size: Sequence[tuple[int, Predictions]]) -> list[CurvePoint]:
    """A point for each training size, in rising order, from that size's predictions on the same documents."""
    points = []
    previous = None
    for size, predictions in by_size:
        evaluation = Evaluation(documents, predictions, previous)
        gain = evaluation.comparison.overall if evaluation.comparison else None
        point = CurvePoint(
            documents=size,
            f1=evaluation.f1,
            f1_interval=evaluation.intervals()["f1_interval"],
            gain=gain.difference if gain else None,
            gain_interval=gain.difference_interval if gain else None,
        )
        points.append(point)
        previous = predictions
    return points


def plot_learning_curve(points: Sequence[CurvePoint], path: Path) -> None:
    """Draw the curve with its 95% intervals. The file's suffix names the format."""
    from matplotlib.figure import Figure

    sizes = [point.documents for point in points]
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.plot(sizes, [100 * point.f1 for point in points], marker="o")
    lows, highs = ([100 * point.f1_interval[end] for point in points] for end in (0, 1))
    axes.fill_between(sizes, lows, highs, alpha=0.2, label="95% interval")
    axes.set(xlabel="training documents", ylabel="F1 on held-out texts", xticks=sizes, xlim=(0, None))
    axes.legend(frameon=False, loc="lower right")
    with atomic.write_path(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=100)
