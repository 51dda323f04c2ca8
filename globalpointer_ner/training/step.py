"""Take optimiser steps, on one process or many, and hold everything that they change."""

import math
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor

from globalpointer_ner.errors import RunError, logger
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.torch_backend import TorchBackend
from globalpointer_ner.nn.devices import is_out_of_memory
from globalpointer_ner.storage.model_folder import Precision
from globalpointer_ner.training.batching import Step, Streams
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.distributed import sum_over_processes, training_device, with_shared_gradients
from globalpointer_ner.training.launch import process_count, process_rank
from globalpointer_ner.training.methods import METHODS
from globalpointer_ner.training.network import build_model, suit_machine
from globalpointer_ner.training.objective import Objective
from globalpointer_ner.training.optimiser import build_optimiser, prepare_update
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.schedule import Schedule
from globalpointer_ner.training.weak_stages import WeakStages


class TrainingState:
    """The model in training, with its methods, optimiser and batches."""

    def __init__(self, plan: Plan, dataset: Dataset) -> None:
        training = plan.training
        self.training = training
        self.seed = plan.seed
        self.dataset = dataset
        device = training_device(training.device)
        self.device = device
        self.streams = Streams(dataset, training, plan.seed)
        # The steps that the run's epochs have, which no revision of the schedule goes past.
        self.most_steps = self.streams.epochs.epoch_ends(training.epochs)[-1] if training.epochs else math.inf
        self.schedule = Schedule(int(min(self.most_steps, training.max_steps or math.inf)), training.revisions)
        self.stages = WeakStages(dataset) if dataset.weak_windows else None
        if self.stages:
            self.streams.use_weak(self.stages.documents)

        model = build_model(plan, dataset)
        suit_machine(model, device, training.gradient_checkpointing)
        self.methods = {
            name: METHODS[name](section, dataset)
            for name, section in plan.methods.items()
            if METHODS[name].applies(dataset)
        }
        self.objective = Objective(model, self.methods, dataset, training.freeze_embeddings).to(device)
        self.wrapped: Any = with_shared_gradients(self.objective, device)

        self.optimiser = build_optimiser(self.objective, training)
        self.half = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(training.precision)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.half == torch.float16)
        self.accumulation = training.accumulation

    def relabel_before(self, number: int) -> None:
        """Relabel the weak texts, if step `number` begins a new round."""
        if not self.stages:
            return
        stage = self.stages.at(self.schedule.progress(number + 1))
        if stage.round > self.stages.round:
            with self.recognizer() as recognizer:
                self.stages.relabel(recognizer, stage.round)
            self.streams.use_weak(self.stages.documents)

    def step(self, number: int) -> dict[str, float]:
        """Take step `number`, from 0, and return what there is to log of it."""
        progress = self.schedule.progress(number + 1)
        weights = self.objective.weights(progress)
        streams = {stream for name in weights for stream in self.methods[name].reads}
        step = self.streams.step(number, streams, weak=bool(self.stages and self.stages.at(progress).weak))
        logged = self.gradients(number, step, weights)
        rate = self.schedule.rate(number, self.training.warmup)
        self.scaler.unscale_(self.optimiser)
        norm = prepare_update(self.optimiser, rate, self.training.clip)
        # In fp16 an overflowing gradient is routine: the scaler skips the step and lowers its scale.
        self._require_finite(number, logged if self.scaler.is_enabled() else {**logged, "gradient": norm})
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        # The same seed on every rank, so that what methods learn in `after_step` stays equal.
        self._seed(number, "rehearsal")
        for name, weight in weights.items():
            method = self.methods[name]
            logged |= method.after_step(logged, step) | {f"{name}_weight": weight}
        return logged | {"learning_rate": self.training.learning_rate * rate}

    @property
    def provisional_until(self) -> float:
        """The progress before which no model is kept for good: dev cannot show what some methods gain."""
        last_stage = self.stages.last_stage_from if self.stages else 0.0
        return max([last_stage, *(method.provisional_until for method in self.methods.values())])

    def gradients(self, number: int, step: Step, weights: Mapping[str, float]) -> dict[str, float]:
        """Fill every `.grad` with the whole step's gradient, and return the step's terms."""
        names = ["loss", *(self.methods[name].term_name for name in weights)]
        while (totals := self._try_local_gradients(number, step, weights, names)) is None:
            self._split_further(step)
        if process_count() > 1:
            # Ranks make different numbers of passes, or none, so they meet in one more that adds nothing.
            self.scaler.scale(self.wrapped(None, step, weights).total).backward()
            totals = sum_over_processes(totals)
        return dict(zip(names, totals.tolist(), strict=True))

    @contextmanager
    def recognizer(self, precision: Precision | None = None) -> Iterator[Recognizer]:
        """The model so far, with dropout off inside the block. By default it tags in bf16 if it learns in it."""
        precision = precision or ("bf16" if self.training.precision == "bf16" else "fp32")
        backend = TorchBackend(self.objective.current_model().eval(), None, precision)
        yield Recognizer(self.dataset.settings, self.dataset.tokenizer, backend)
        self.objective.train()

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint holds. Random state and the place in the data follow from the seed and the step."""
        return {
            "parameters": {name: value.detach() for name, value in self._trained().items()},
            "optimiser": self.optimiser.state_dict(),
            "scaler": self.scaler.state_dict(),
            "methods": {name: method.state() for name, method in self.methods.items()},
            "splits": self.accumulation,
            "stages": self.stages.state() if self.stages else None,
        }

    @torch.no_grad()
    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take back what `state_dict` gave."""
        for name, parameter in self._trained().items():
            if parameter.shape != state["parameters"][name].shape:
                hint = "Finish the run with the release that began it, or start again with --overwrite."
                raise RunError("the checkpoint was made from other tokens than this data now gives", hint=hint)
            parameter.copy_(state["parameters"][name])
        self.optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])
        for name, own in state["methods"].items():
            self.methods[name].restore(own)
        self.accumulation = max(self.accumulation, state["splits"])
        if self.stages:
            self.stages.restore(state["stages"])
            self.streams.use_weak(self.stages.documents)

    def _trained(self) -> dict[str, torch.nn.Parameter]:
        return {name: value for name, value in self.objective.named_parameters() if value.requires_grad}

    def _try_local_gradients(
        self, number: int, step: Step, weights: Mapping[str, float], names: list[str]
    ) -> Tensor | None:
        """This process's part of each named term; None if memory ran out."""
        rank = process_rank()
        processes = process_count()
        self._seed(number, f"rank {rank}")
        for method in self.methods.values():
            method.before_step()
        totals = torch.zeros(len(names), device=self.device)
        try:
            with self.wrapped.no_sync() if processes > 1 else nullcontext():
                for part in step.pieces(rank, processes, self.accumulation):
                    # Some versions of torch would reuse a teacher's casts, which carry no gradient, for its student.
                    with torch.autocast(self.device.type, self.half, self.half is not None, cache_enabled=False):
                        result = self.wrapped(part, step, weights)
                    self.scaler.scale(result.total * processes).backward()  # DDP averages, and we want the sum.
                    for name, term in result.terms.items():
                        totals[names.index(name)] += term
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            return None
        return totals

    def _split_further(self, step: Step) -> None:
        self.optimiser.zero_grad()
        rows = math.ceil(max(len(part.examples) for part in step.parts) / process_count())
        if self.accumulation >= rows:
            raise RunError(
                "out of memory with a single window in the batch",
                hint="Lower `model.max_length` or `model.layers`, or set `training.gradient_checkpointing: true`.",
            )
        self.accumulation *= 2
        logger.warning(
            "Out of memory; going on with each batch in %d passes, which learns the same.", self.accumulation
        )

    def _require_finite(self, number: int, values: dict[str, float]) -> None:
        if broken := next((name for name, value in values.items() if not math.isfinite(value)), None):
            cause = f"The learning rate ({self.training.learning_rate:g}) or a regulariser's weight may be too high"
            cause += (
                ", or fp16 may have overflowed: try `training.precision: fp32`." if self.scaler.is_enabled() else "."
            )
            raise RunError(
                f"{broken} is {values[broken]}",
                f"step {number + 1}",
                f"{cause} The best model so far, if any, is kept.",
            )

    def _seed(self, number: int, purpose: str) -> None:
        torch.manual_seed(random.Random(f"{self.seed}/{number}/{purpose}").getrandbits(63))
