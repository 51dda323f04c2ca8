"""The training loop: step, log, validate, checkpoint."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from accelerate.utils import broadcast_object_list

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Interrupted, logger
from globalpointer_ner.progress import Report
from globalpointer_ner.storage.checkpoints import load_checkpoint, save_checkpoint
from globalpointer_ner.training.distributed import on_any_rank
from globalpointer_ner.training.launch import stop_requests
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.step import TrainingState
from globalpointer_ner.training.validation import save_model, validate

MOST_EVALUATIONS = 10


@dataclass
class Progress:
    """The loop's own state. `seconds` is the time spent in steps; `pending` awaits the next log event."""

    step: int = 0
    best_f1: float = -1.0
    provisional: bool = False
    stale: int = 0
    seconds: float = 0.0
    pending: list[dict[str, float]] = field(default_factory=list)


def fit(
    learner: TrainingState, dev: Sequence[Document], folder: RunFolder, on_step: Report | None, tune: bool = True
) -> Progress:
    """Train from the newest whole checkpoint, or from the start, to the end. `tune` lets dev set the threshold."""
    training, accelerator, dataset = learner.training, learner.accelerator, learner.dataset
    logger.info(
        "Training %s on %s: %d steps, learning rate %g, windows of %d tokens, %s decoding.",
        *(dataset.pretrained.name, learner.device, learner.total_steps, learner.rates.learning_rate),
        *(dataset.settings.max_length, dataset.settings.decoding),
    )
    accelerator.init_trackers(folder.tensorboard.name)
    progress, evaluations, saved_at = _restore(learner, folder), _evaluation_steps(learner), time.monotonic()
    with stop_requests() as stop:
        while progress.step < learner.total_steps and progress.stale < (training.patience or math.inf):
            started = time.perf_counter()
            progress.pending.append(logged := learner.step(progress.step))
            progress.seconds += time.perf_counter() - started
            progress.step += 1
            if on_step:
                on_step(progress.step, learner.total_steps, f"loss {logged['loss']:.3f}")
            if progress.step % training.log_steps == 0 or progress.step in evaluations:
                _log(learner, folder, progress.step, _means(progress.pending))
                progress.pending = []
            if progress.step in evaluations:
                _evaluate(learner, dev, tune, folder, progress)
            overdue = time.monotonic() - saved_at > 60 * (training.checkpoint_minutes or math.inf)
            stopping, overdue = on_any_rank(accelerator, stop.is_set(), overdue)
            due = training.checkpoint_steps and progress.step % training.checkpoint_steps == 0
            if (stopping or overdue or due) and accelerator.is_main_process:
                state = {"learner": learner.state_dict(), "progress": asdict(progress)}
                save_checkpoint(folder.checkpoints, progress.step, state, training.keep_checkpoints)
            saved_at = time.monotonic() if overdue or due else saved_at
            if stopping:
                accelerator.wait_for_everyone()
                hint = "Run the same command with --resume, in place of any --overwrite, to continue."
                raise Interrupted(f"stopped and saved at step {progress.step} of {learner.total_steps}", hint=hint)
    if progress.step < learner.total_steps:
        logger.info("Stopping early: dev F1 has not risen in %d evaluations.", progress.stale)
    # Not `end_training`, which would also disband the processes: a sweep has more runs for them.
    for tracker in accelerator.trackers:
        tracker.finish()
    return progress


def _restore(learner: TrainingState, folder: RunFolder) -> Progress:
    """Rank 0 reads and hands on, so machines need no shared disk."""
    main = learner.accelerator.is_main_process
    (state,) = broadcast_object_list([load_checkpoint(folder.checkpoints) if main else None])
    progress = Progress(**state["progress"]) if state else Progress()
    if state:
        learner.load_state_dict(state["learner"])
        logger.info("Resuming from step %d.", progress.step)
    if main:
        folder.rewind(progress.step)
    return progress


def _evaluation_steps(learner: TrainingState) -> set[int]:
    """By default after each epoch, or each few where epochs are so many and short that scoring would outweigh them."""
    every, ends, total = learner.training.eval_steps, learner.epoch_ends, learner.total_steps
    if every == "end":
        return {total}
    return {*(range(every, total, every) if every else ends[:: -math.ceil(len(ends) / MOST_EVALUATIONS)]), total}


def _evaluate(
    learner: TrainingState, dev: Sequence[Document], tune: bool, folder: RunFolder, progress: Progress
) -> None:
    scores, settings = validate(learner, dev, tune)
    f1 = scores["f1"]
    # Dev cannot show what some methods gain, so a model from before they began must not win on it.
    teaching = max((method.teaches_from for method in learner.methods.values()), default=0)
    # Nor can a dev set with gaps choose: it would favour the model that finds least. Then the last one is kept.
    blind = not any(document.complete for document in dev) and progress.step < learner.total_steps
    provisional = blind or progress.step <= teaching * learner.total_steps
    if progress.provisional and not provisional:
        progress.best_f1 = -1.0
    progress.provisional, better = provisional, f1 > progress.best_f1
    event = {f"dev_{name}": scores[name] for name in ("f1", "precision", "recall")}
    _log(learner, folder, progress.step, event | {"threshold": settings.threshold})
    logger.info(
        "Step %d of %d: dev F1 %.2f%s", progress.step, learner.total_steps, 100 * f1, " (best)" if better else ""
    )
    # A model that has yet to find anything is not stale. Of near equals, the one trained longer is kept.
    progress.stale = 0 if better or progress.best_f1 <= 0 or provisional else progress.stale + 1
    if f1 >= progress.best_f1 - learner.training.dev_margin:
        progress.best_f1 = max(progress.best_f1, f1)
        if learner.accelerator.is_main_process:
            facts = settings.training | {"step": progress.step, "dev": scores}
            save_model(learner, settings.model_copy(update={"training": facts}), folder.model)


def _log(learner: TrainingState, folder: RunFolder, step: int, values: dict[str, Any]) -> None:
    if learner.accelerator.is_main_process:
        folder.log({"step": step, **values})
        learner.accelerator.log(values, step=step)


def _means(steps: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for step in steps for name in step)
    return {name: fmean(step[name] for step in steps if name in step) for name in names}
