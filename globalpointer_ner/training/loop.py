"""The training loop: step, log, validate, checkpoint."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

import torch
from accelerate.utils import broadcast_object_list

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Interrupted, logger
from globalpointer_ner.training.checkpoints import load_checkpoint, save_checkpoint
from globalpointer_ner.training.learner import Learner
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.validation import save_model, validate

MOST_EVALUATIONS = 10

# Told the step just taken, the total, and the step's loss.
OnStep = Callable[[int, int, float], None]


@dataclass
class Progress:
    """The loop's own state. `seconds` is the time spent in steps; `pending` awaits the next log event."""

    step: int = 0
    best_f1: float = -1.0
    provisional: bool = False
    stale: int = 0
    seconds: float = 0.0
    pending: list[dict[str, float]] = field(default_factory=list)


def fit(learner: Learner, dev: Sequence[Document], folder: RunFolder, on_step: OnStep | None) -> Progress:
    """Train from the newest whole checkpoint, or from the start, to the end."""
    training, accelerator = learner.config.training, learner.accelerator
    progress = _restore(learner, folder)
    evaluations = _evaluation_steps(learner)
    saved_at = time.monotonic()
    with _stop_requests() as stop:
        while progress.step < learner.total_steps and progress.stale < (training.patience or math.inf):
            started = time.perf_counter()
            progress.pending.append(logged := learner.step(progress.step))
            progress.seconds += time.perf_counter() - started
            progress.step += 1
            if on_step:
                on_step(progress.step, learner.total_steps, logged["loss"])
            if progress.step % training.log_steps == 0 or progress.step in evaluations:
                _log(learner, folder, progress.step, _means(progress.pending))
                progress.pending = []
            if progress.step in evaluations:
                _evaluate(learner, dev, folder, progress)
            overdue = time.monotonic() - saved_at > 60 * (training.checkpoint_minutes or math.inf)
            stopping, overdue = _on_any_rank(learner, stop.is_set(), overdue)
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
    return progress


def _restore(learner: Learner, folder: RunFolder) -> Progress:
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


def _evaluation_steps(learner: Learner) -> set[int]:
    """After each epoch, or each few where epochs are many and so short that scoring would outweigh them."""
    every, ends = learner.config.training.eval_steps, learner.epoch_ends
    steps = range(every, learner.total_steps, every) if every else ends[:: -math.ceil(len(ends) / MOST_EVALUATIONS)]
    return {*steps, learner.total_steps}


def _evaluate(learner: Learner, dev: Sequence[Document], folder: RunFolder, progress: Progress) -> None:
    scores, settings = validate(learner, dev)
    f1 = scores["f1"]
    # Dev cannot show what other languages gain, so a model from before their methods began must not win on it.
    provisional = progress.step <= learner.regularisers.teaching_start()
    if progress.provisional and not provisional:
        progress.best_f1 = -1.0
    progress.provisional = provisional
    event = {f"dev_{name}": scores[name] for name in ("f1", "precision", "recall")}
    _log(learner, folder, progress.step, event | {"threshold": settings.threshold})
    logger.info(
        "Step %d of %d: dev F1 %.2f%s",
        progress.step,
        learner.total_steps,
        100 * f1,
        " (best)" * (f1 > progress.best_f1),
    )
    # A model that has yet to find anything is not stale. Of equals, the one trained longer is kept.
    progress.stale = 0 if f1 > progress.best_f1 or progress.best_f1 <= 0 or provisional else progress.stale + 1
    if f1 >= progress.best_f1:
        progress.best_f1 = f1
        if learner.accelerator.is_main_process:
            facts = settings.training | {"step": progress.step, "dev": scores}
            save_model(learner, settings.model_copy(update={"training": facts}), folder.model)


def _log(learner: Learner, folder: RunFolder, step: int, values: dict[str, Any]) -> None:
    if learner.accelerator.is_main_process:
        folder.log({"step": step, **values})
        learner.accelerator.log(values, step=step)


def _means(steps: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for step in steps for name in step)
    return {name: fmean(step[name] for step in steps if name in step) for name in names}


def _on_any_rank(learner: Learner, *flags: bool) -> list[bool]:
    if learner.accelerator.num_processes == 1:
        return list(flags)
    votes = torch.tensor(flags, dtype=torch.float32, device=learner.device)
    return [count > 0 for count in learner.accelerator.reduce(votes, "sum").tolist()]


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM let the step finish, so that it can be saved. A second Ctrl-C does not wait."""
    stop, first_at = threading.Event(), math.inf

    def request(number: int, _: Any) -> None:
        nonlocal first_at
        # A launcher passes on the signal that the terminal has already sent, which is no second request.
        if number == signal.SIGINT and time.monotonic() - first_at > 1:
            raise KeyboardInterrupt
        first_at = min(first_at, time.monotonic())
        stop.set()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, request) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
