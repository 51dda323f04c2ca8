"""Pictures of a run and of a sweep."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

Events = Sequence[Mapping[str, Any]]


def plot_curves(events: Events, path: Path, terms: Sequence[str] = ()) -> None:
    """Plot the task loss and the methods' `terms`, beside the dev scores."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    losses, scores = figure.subplots(1, 2)
    _lines(losses, events, ("loss", *terms), "Training")
    if any(event.get("loss", 0) > 0 for event in events):
        losses.set_yscale("log")
    _lines(scores, events, ("dev_f1", "dev_precision", "dev_recall"), "Dev", marker="o")
    figure.savefig(path, dpi=100)


def plot_panels(events: Events, panels: Mapping[str, Sequence[str]], path: Path) -> None:
    """Plot logged values side by side. `panels` maps each title to the names of its values."""
    figure = Figure(figsize=(5 * len(panels), 3.6), layout="constrained")
    for axes, (title, names) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        _lines(axes, events, names, title)
    figure.savefig(path, dpi=100)


def plot_sweep(sweep: Mapping[str, Any], path: Path) -> None:
    """Plot each arm's F1: a dot for each seed, and a bar for the mean."""
    arms = sweep["arms"]
    names = [name for name in ("dev_f1", "test_f1") if all(name in arm["measures"] for arm in arms)]
    figure = Figure(figsize=(3 + 4 * len(names), 1.2 + 0.35 * len(arms)), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(names), sharey=True, squeeze=False)[0], names, strict=True):
        for row, arm in enumerate(arms):
            measure = arm["measures"][name]
            axes.plot([100 * value for value in measure["values"]], [-row] * len(measure["values"]), "oC0", alpha=0.5)
            axes.plot(100 * measure["mean"], -row, "|k", markersize=16)
        axes.axvline(100 * arms[0]["measures"][name]["mean"], color="grey", linestyle=":")
        axes.set_yticks([-row for row in range(len(arms))], [arm["name"] for arm in arms], parse_math=False)
        axes.set_xlabel(name.replace("_f1", " F1"))
    with warnings.catch_warnings(action="ignore"):  # An arm's name may hold characters that the font lacks.
        figure.savefig(path, dpi=100)


def _lines(axes: Any, events: Events, names: Sequence[str], title: str, marker: str = "") -> None:
    for name in names:
        if points := [(event["step"], event[name]) for event in events if name in event]:
            axes.plot(*zip(*points, strict=True), marker=marker, label=name.replace("_", " "))
    axes.set(title=title, xlabel="step")
    if axes.lines:
        axes.legend(frameon=False)
