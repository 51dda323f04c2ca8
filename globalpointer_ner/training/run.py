"""A whole run: read, plan, fit, score. What can be checked without torch is checked first."""

from typing import Any

from globalpointer_ner.config import Config
from globalpointer_ner.corpus.checks import audit_splits
from globalpointer_ner.corpus.splits import Splits, read_splits
from globalpointer_ner.errors import Findings, logger
from globalpointer_ner.progress import Report
from globalpointer_ner.training.clock import Stopwatch
from globalpointer_ner.training.earlier_run import with_earlier_run
from globalpointer_ner.training.launch import from_first_process, is_main_process
from globalpointer_ner.training.run_claim import claimed
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.run_record import RunRecord


def train(
    config: Config, resume: bool = False, overwrite: bool = False, on_step: Report | None = None
) -> dict[str, Any] | None:
    """Train a model in `config.output_dir`. Returns `summary.json`; among several processes, on the first only."""
    stopwatch = Stopwatch()
    folder = RunFolder(config.output_dir)
    record = from_first_process(folder.record) if resume else None
    if record:
        config = record.as_begun(config)
    splits = _read_data(config)
    with claimed(folder, config, splits, resume, overwrite):
        if record and from_first_process(folder.summary.exists):
            logger.info("This run has finished; there is nothing to resume.")
        else:
            _plan_fit_and_score(config, splits, folder, record, stopwatch, on_step)
        return folder.read(folder.summary) if is_main_process() else None


def _read_data(config: Config) -> Splits:
    findings = Findings()
    splits = read_splits(config.data, findings, distilling=config.distillation is not None)
    if config.keeps_earlier_model:
        splits = from_first_process(lambda: with_earlier_run(config, splits, findings))
    logger.info("%s", splits.describe())
    audit_splits({"train": splits.train, "dev": splits.dev, "test": splits.test}, findings)
    findings.log()
    return splits


def _plan_fit_and_score(
    config: Config,
    splits: Splits,
    folder: RunFolder,
    record: RunRecord | None,
    stopwatch: Stopwatch,
    on_step: Report | None,
) -> None:
    from globalpointer_ner.training.dataset import prepare
    from globalpointer_ner.training.distillation.teacher import teach
    from globalpointer_ner.training.distributed import borrowed_torch, explained_failures
    from globalpointer_ner.training.methods import check_methods
    from globalpointer_ner.training.planning.planner import make_plan, resumed_plan
    from globalpointer_ner.training.summary import write_summary
    from globalpointer_ner.training.trainer import fit

    check_methods(config, splits)
    with borrowed_torch(config.training.threads):
        if record:
            plan = from_first_process(lambda: resumed_plan(record, config, splits, stopwatch))
        else:
            plan = from_first_process(lambda: make_plan(config, splits, stopwatch))
        teacher_scores = from_first_process(lambda: teach(plan, splits, folder.path))
        dataset = prepare(plan, splits, teacher_scores)
        with explained_failures(folder.path):
            if is_main_process() and not record:
                folder.start(config, plan, splits)
            loop = fit(plan, dataset, splits, folder, stopwatch, on_step)
            if is_main_process():
                write_summary(plan, splits, loop, folder)
