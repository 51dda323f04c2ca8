"""The training loop: step, log, validate, follow the clock, checkpoint."""

import math
import time
from contextlib import ExitStack, closing
from dataclasses import asdict
from statistics import fmean
from typing import Any

from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.errors import Interrupted, logger
from globalpointer_ner.progress import Report
from globalpointer_ner.storage.checkpoints import load_checkpoint, save_checkpoint
from globalpointer_ner.storage.model_folder import ModelSettings
from globalpointer_ner.training.clock import MOST_VALIDATIONS, Clock, Length, ScoringTimes, Stopwatch, tagging_seconds
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.distributed import on_any_process
from globalpointer_ner.training.launch import from_first_process, is_main_process, process_count, stop_requests
from globalpointer_ner.training.loop_state import LoopState
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.step import TrainingState
from globalpointer_ner.training.summary import documents_to_score
from globalpointer_ner.training.tensorboard_log import TensorBoardLog
from globalpointer_ner.training.validation import save_model, validate, with_language_thresholds

# What the clock allows for work that it cannot time beforehand: saving the model, and drawing the plots.
BYTES_SAVED_A_SECOND = 3e8
PLOTTING_SECONDS = 2.0


def fit(
    plan: Plan, dataset: Dataset, splits: Splits, folder: RunFolder, stopwatch: Stopwatch, on_step: Report | None
) -> LoopState:
    """Train from the newest whole checkpoint, or from the start, to the end. The model is saved in the folder."""
    state = TrainingState(plan, dataset)
    with ExitStack() as stack:
        logs_here = plan.training.tensorboard and is_main_process()
        board = stack.enter_context(closing(TensorBoardLog(folder.tensorboard))) if logs_here else None
        return _Trainer(plan, state, splits, folder, stopwatch, board).run(on_step if is_main_process() else None)


class _Trainer:
    """One process's training loop. Only the first process writes to the run's folder."""

    def __init__(
        self,
        plan: Plan,
        state: TrainingState,
        splits: Splits,
        folder: RunFolder,
        stopwatch: Stopwatch,
        board: TensorBoardLog | None,
    ) -> None:
        self.plan = plan
        self.state = state
        self.splits = splits
        self.folder = folder
        self.stopwatch = stopwatch
        self.board = board
        self.loop = self._restore()
        self.saved_at = time.monotonic()
        minutes = plan.training.minutes
        self.clock = Clock(minutes, stopwatch, state.most_steps, self._time_scoring) if minutes else None

    def run(self, on_step: Report | None) -> LoopState:
        state = self.state
        loop = self.loop
        training = self.plan.training
        self._announce()
        with stop_requests() as stop:
            while loop.step < state.schedule.steps and loop.stale < (training.patience or math.inf):
                logged = self._step()
                if on_step:
                    on_step(loop.step, state.schedule.steps, f"loss {logged['loss']:.3f}")
                validating = self._validation_is_due()
                if validating or loop.step % training.log_steps == 0:
                    self._log(_means(loop.pending))
                    loop.pending = []
                if validating:
                    self._validate()
                votes = stop.is_set(), self._checkpoint_is_due(), self._clock_is_due()
                stopping, saving, reading_clock = on_any_process(*votes)
                if reading_clock:
                    self._follow_clock()
                if saving or stopping:
                    self._checkpoint()
                if stopping:
                    hint = "Run the same command with --resume, in place of any --overwrite, to continue."
                    raise Interrupted(f"stopped and saved at step {loop.step} of {state.schedule.steps}", hint=hint)
        if loop.step < state.schedule.steps:
            logger.info("Stopping early: dev F1 has not risen in %d validations.", loop.stale)
        if self.clock:
            self._revise_plan(minutes=None, max_steps=state.schedule.steps)
        return loop

    def _announce(self) -> None:
        training = self.plan.training
        length = f"up to {training.minutes:g} min" if self.clock else f"{self.state.schedule.steps:,} steps"
        logger.info(
            "Training %s on %s: %s, learning rate %g, windows of %d tokens, %s decoding.",
            *(self.plan.encoder, self.state.device, length, training.learning_rate),
            *(self.plan.model.max_length, self.plan.model.decoding),
        )

    def _restore(self) -> LoopState:
        """Load the newest checkpoint, if any. The first process hands it on, so machines need no shared disk."""
        stored = from_first_process(lambda: load_checkpoint(self.folder.checkpoints))
        loop = LoopState(**stored["progress"]) if stored else LoopState()
        if stored:
            self.state.load_state_dict(stored["learner"])
            self.stopwatch.add(loop.elapsed)
            logger.info("Resuming from step %d.", loop.step)
        if is_main_process():
            self.folder.rewind(loop.step)
        return loop

    def _step(self) -> dict[str, float]:
        self.state.relabel_before(self.loop.step)  # Not timed, or the clock would take every step for as slow.
        started = time.monotonic()
        logged = self.state.step(self.loop.step)
        seconds = time.monotonic() - started
        self.loop.step += 1
        self.loop.seconds += seconds
        self.loop.pending.append(logged)
        if self.clock:
            self.clock.count_step(seconds)
        return logged

    def _log(self, values: dict[str, Any]) -> None:
        if is_main_process():
            self.folder.log({"step": self.loop.step, **values})
        if self.board:
            self.board.write(self.loop.step, values)

    def _validation_is_due(self) -> bool:
        """Whether to validate now: by default after each epoch, but at most `MOST_VALIDATIONS` times a run."""
        step = self.loop.step
        every = self.plan.training.eval_steps
        if step == self.state.schedule.steps:
            return True
        if isinstance(every, int):
            return step % every == 0
        if every == "end" or self.clock:  # The clock has yet to choose.
            return False
        ends = self.state.streams.epochs.epoch_ends_until(self.state.schedule.steps)
        return step in ends[:: -math.ceil(len(ends) / MOST_VALIDATIONS)]

    def _validate(self) -> None:
        """Score the model on dev, and save it unless an earlier one was better by more than the margin."""
        loop = self.loop
        steps = self.state.schedule.steps
        if not self.splits.has_dev:
            self._save(with_language_thresholds(self.plan.model, self.state, []))
            return
        scores, settings = validate(self.state, self.splits.dev, self.plan.tune_threshold)
        f1 = scores["f1"]
        # An incompletely annotated dev set cannot choose: it would favour the model that finds least.
        cannot_choose = not any(document.complete for document in self.splits.dev) and loop.step < steps
        provisional = cannot_choose or self.state.schedule.progress(loop.step) <= self.state.provisional_until
        if loop.provisional and not provisional:
            loop.best_f1 = -1.0
        loop.provisional = provisional
        better = f1 > loop.best_f1
        event = {f"dev_{name}": scores[name] for name in ("f1", "precision", "recall")}
        self._log(event | {"threshold": settings.threshold})
        name = "F1 on training text" if self.splits.dev_is_train else "dev F1"
        logger.info("Step %d of %d: %s %.2f (%s entities)", loop.step, steps, name, 100 * f1, f"{scores['gold']:,}")
        # A model that has yet to find anything is not stale.
        loop.stale = 0 if better or loop.best_f1 <= 0 or provisional else loop.stale + 1
        if f1 >= loop.best_f1 - self.plan.training.dev_margin:
            loop.best_f1 = max(loop.best_f1, f1)
            self._save(settings, dev=scores)

    def _save(self, settings: ModelSettings, **facts: Any) -> None:
        if is_main_process():
            facts = settings.training | {"step": self.loop.step, **facts}
            save_model(self.state, settings.model_copy(update={"training": facts}), self.folder.model)

    def _clock_is_due(self) -> bool:
        """Whether to read the clock: never in steps that a resumed run repeats, whose decisions are on record."""
        decided_until = max((step for step, _ in self.state.schedule.revisions), default=0)
        if not self.clock or not is_main_process():
            return False
        return decided_until < self.loop.step < self.state.schedule.steps and self.clock.is_due()

    def _follow_clock(self) -> None:
        """Let the clock decide the run's length, and record any change in the plan."""
        step = self.loop.step
        schedule = self.state.schedule
        every = self.plan.training.eval_steps

        def decide() -> Length:
            assert self.clock
            relabellings = self.state.stages.relabellings_left if self.state.stages else 0
            return self.clock.decide(step, schedule.steps, every, self.loop.seconds, relabellings)

        length = from_first_process(decide)
        if length.steps != schedule.steps:
            self.state.schedule = schedule.revised(step, length.steps)
        if length.steps != schedule.steps or every is None:
            revisions = list(self.state.schedule.revisions)
            self._revise_plan(max_steps=length.steps, revisions=revisions, eval_steps=length.eval_steps)

    def _revise_plan(self, **changes: Any) -> None:
        self.plan = self.plan.with_training(**changes)
        if is_main_process():
            self.folder.revise(self.plan)

    def _time_scoring(self) -> ScoringTimes:
        weights = sum(parameter.numel() for parameter in self.state.objective.model.parameters())
        saving = 4 * weights / BYTES_SAVED_A_SECOND
        dev = self.splits.dev if self.splits.has_dev else []
        with self.state.recognizer() as recognizer:
            validation = tagging_seconds(recognizer, dev) / process_count()
            relabelling = tagging_seconds(recognizer, self.splits.weak.texts) / process_count()
        with self.state.recognizer("fp32") as recognizer:  # The summary scores the model as users get it.
            summarising = tagging_seconds(recognizer, documents_to_score(self.plan, self.splits))
        return ScoringTimes(validation + saving, saving + summarising + PLOTTING_SECONDS, relabelling)

    def _checkpoint_is_due(self) -> bool:
        training = self.plan.training
        overdue = time.monotonic() - self.saved_at > 60 * (training.checkpoint_minutes or math.inf)
        return overdue or bool(training.checkpoint_steps and self.loop.step % training.checkpoint_steps == 0)

    def _checkpoint(self) -> None:
        """Save a checkpoint. The other processes wait, since a launcher ends them all as soon as one exits."""

        def save() -> None:
            self.loop.elapsed = self.stopwatch.seconds
            stored = {"learner": self.state.state_dict(), "progress": asdict(self.loop)}
            save_checkpoint(self.folder.checkpoints, self.loop.step, stored, self.plan.training.keep_checkpoints)

        from_first_process(save)
        self.saved_at = time.monotonic()


def _means(steps: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for step in steps for name in step)
    return {name: fmean(step[name] for step in steps if name in step) for name in names}
