"""A whole run: read, plan, fit, score. What can be checked without torch is checked first."""

import time
from contextlib import nullcontext
from typing import Any

from globalpointer_ner.config import Config
from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.corpus.checks import audit_splits
from globalpointer_ner.corpus.splits import Splits, read_splits
from globalpointer_ner.errors import Findings, logger
from globalpointer_ner.progress import Report
from globalpointer_ner.training.launch import from_first_process, is_main_process
from globalpointer_ner.training.run_folder import RunFolder


def train(
    config: Config, resume: bool = False, overwrite: bool = False, on_step: Report | None = None
) -> dict[str, Any] | None:
    """Returns the content of `summary.json`; among several processes, on the first only."""
    folder, findings, main = RunFolder(config.output_dir), Findings(), is_main_process()
    if resume:
        config = with_changes(config, from_first_process(config.training, lambda: folder.defaults_in_force(config)))
    splits = read_splits(config.data, findings, any(each.hides_dev for each in config.method_sections().values()))
    with folder.locked() if main else nullcontext():
        if main:
            folder.check_claim(config, splits, resume, overwrite)
        if from_first_process(config.training, lambda: resume and folder.summary.exists()):
            logger.info("This run has finished; there is nothing to resume.")
            return folder.read(folder.summary) if main else None
        logger.info("%s", splits.describe())
        audit_splits({"train": splits.train, "dev": splits.dev, "test": splits.test}, findings)
        findings.log()
        afresh = not (resume and folder.record.exists())
        return _fit_and_score(config, splits, folder, afresh, on_step if main else None)


def _fit_and_score(
    config: Config, splits: Splits, folder: RunFolder, afresh: bool, on_step: Report | None
) -> dict[str, Any] | None:
    from globalpointer_ner.training.dataset import prepare
    from globalpointer_ner.training.distributed import borrowed_torch, explained_failures, start_accelerator
    from globalpointer_ner.training.methods import check_methods, with_methods_text
    from globalpointer_ner.training.optimiser import plan_vector_rate
    from globalpointer_ner.training.planning.budget import fit_to_budget, report_time
    from globalpointer_ner.training.planning.recipe import plan_run
    from globalpointer_ner.training.step import TrainingState
    from globalpointer_ner.training.summary import write_summary
    from globalpointer_ner.training.trainer import fit

    findings, main, started = Findings(), is_main_process(), time.monotonic()
    check_methods(config, splits, findings)
    with borrowed_torch(config.training.threads):
        plan = from_first_process(config.training, lambda: plan_run(config, splits) if afresh else folder.plan())
        planned = with_changes(config, plan)
        taught = from_first_process(config.training, lambda: with_methods_text(planned, splits, folder.path))
        dataset = prepare(planned, taught, findings)
        findings.log()
        if afresh:
            plan |= plan_vector_rate(config.training, dataset) | fit_to_budget(config, plan, dataset, taught)
        learner = TrainingState(with_changes(config, plan), dataset, *start_accelerator(config.training, folder.path))
        with explained_failures(folder.path):
            if main and afresh:
                folder.start(config, plan, learner.resolved(), splits, dataset.pretrained.revision)
            progress = fit(learner, splits.dev, folder, on_step, tune=config.model.threshold == "auto")
            report_time(config.training, learner.total_steps, progress, time.monotonic() - started if afresh else None)
            device, methods = str(learner.device), learner.methods
            del learner  # Its memory is needed for the saved model.
            return write_summary(folder, splits, progress, methods, device) if main else None
