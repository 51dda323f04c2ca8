"""Cross-validation: a score from every labelled text, and whether more labels would help."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from globalpointer_ner.api.folds import FOLDS, FoldSettings, out_of_fold, timed_by
from globalpointer_ner.api.training import as_config
from globalpointer_ner.config import Config
from globalpointer_ner.corpus.labelled_data import read_labelled_data
from globalpointer_ner.errors import Findings, UsageError, logger
from globalpointer_ner.evaluation.evaluate import Evaluation
from globalpointer_ner.evaluation.learning_curve import CurvePoint, learning_curve, plot_learning_curve

CURVE_FRACTIONS = (0.25, 0.5, 1.0)
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """The result of `crossval`.

    Attributes:
        evaluation: Every text's predictions by a model that never saw it, against its labels.
        curve: F1 by the amount of training data, smallest first. Empty unless it was asked for.
        plot: Where the curve is drawn.
    """

    evaluation: Evaluation
    curve: list[CurvePoint]
    plot: Path | None

    @property
    def f1(self) -> float:
        return self.evaluation.f1

    def to_json(self) -> dict[str, Any]:
        """What `gpner crossval --json` prints: what `gpner evaluate --json` does, and the `curve`."""
        result = self.evaluation.to_json() | {"documents": len(self.evaluation.documents)}
        if self.curve:
            result |= {"curve": [asdict(point) for point in self.curve], "plot": str(self.plot)}
        return result

    def __repr__(self) -> str:
        return f"CrossValidation(f1={self.f1:.4f}, documents={len(self.evaluation.documents)})"


def crossval(
    config: str | os.PathLike[str] | Mapping[str, Any] | Config,
    *,
    folds: int = FOLDS,
    curve: bool = False,
    minutes: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    plot: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> CrossValidation:
    """Cut the config's train and dev data into folds, and score each with a model trained on the others.

    Args:
        config: As for `train`. Each model is trained as it says, and its test data is left alone.
        curve: Also train on a quarter and on half of the data, and score those models on the same texts.
        minutes: The time for all models together, in place of the config's minutes, epochs or steps for each.
        folder: Where finished and half-finished folds are kept, for the next call. By default, `<output_dir>-crossval`.
        plot: Where to draw the curve, which it implies. By default, `curve.png` in `folder`.
        report: Also write an HTML page of scores and mistakes here.
    """
    if plot and Path(plot).suffix.lower() not in PLOT_SUFFIXES:
        raise UsageError("does not name a picture", str(plot), f"End it in one of: {', '.join(PLOT_SUFFIXES)}.")
    fractions = CURVE_FRACTIONS if curve or plot else (1.0,)
    settings = FoldSettings("crossval", folds, Path(folder) if folder else None, minutes, fractions, progress=progress)
    config = as_config(config)
    findings = Findings()
    data = read_labelled_data(config.data, findings)
    findings.log()
    documents = [*data.train, *data.dev]

    results = out_of_fold(timed_by(config, minutes), documents, data.weak, settings)
    by_size = [(each.training_documents, [own.entities for own in each.predictions]) for each in results]
    evaluation = Evaluation(documents, by_size[-1][1])
    if report:
        from globalpointer_ner.web.pages import write_page
        from globalpointer_ner.web.report import render_report

        write_page(render_report("Cross-validation", evaluation), report)
    if len(fractions) == 1:
        return CrossValidation(evaluation, [], None)
    points = learning_curve(documents, by_size)
    picture = Path(plot).expanduser() if plot else settings.work_folder(config) / "curve.png"
    plot_learning_curve(points, picture)
    logger.info("Wrote %s", picture)
    return CrossValidation(evaluation, points, picture)
