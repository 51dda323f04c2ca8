"""Export a model to ONNX, checked on the best data at hand."""

import os
from pathlib import Path
from typing import Any

from globalpointer_ner.api.documents import Given, sources
from globalpointer_ner.api.run_data import dev_of_run
from globalpointer_ner.corpus.labels import relabel_for_model
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings, GpnerError, logger
from globalpointer_ner.export import publishing
from globalpointer_ner.export.tolerance import DEFAULT_TOLERANCE
from globalpointer_ner.io.sources import read_labelled
from globalpointer_ner.storage.model_folder import find_model, read_settings


def export_onnx(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    int8: bool = False,
    data: Given | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    overwrite: bool = False,
    threads: int | None = None,
    **options: Any,
) -> publishing.ExportReport:
    """Write an export that runs without torch, and return what was measured of it.

    Args:
        data: Labelled data on which to measure the change in F1. `options` say how to read it. Without it, an int8
            export is measured on its run's dev data, or else by its agreement with the original.
        tolerance: The points of F1 that it may lose. `math.inf` accepts any loss.
    """
    folder = find_model(os.fspath(model))
    target = Path(output).expanduser()
    publishing.check_request(folder, target, overwrite)
    if data is None:
        documents = _usable_dev(folder) if int8 else []
    else:
        findings = Findings()
        documents = read_labelled(sources(data, **options), findings)
        documents = relabel_for_model(documents, read_settings(folder), findings)
        findings.log()
    return publishing.export_model(folder, target, int8, documents, tolerance, overwrite, threads)


def _usable_dev(model: Path) -> list[Document]:
    """The dev data of the run that holds this model. Empty if it is not at hand, or has no entities."""
    try:
        dev = dev_of_run(model)
    except GpnerError as error:
        logger.info("The run's dev data cannot be read (%s: %s).", error.location, error.message)
        return []
    if not any(document.spans for document in dev):
        return []
    logger.info("Measuring the export on the run's %s dev documents.", f"{len(dev):,}")
    return dev
