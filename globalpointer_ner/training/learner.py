"""Take optimiser steps, on one process or many, and hold everything that they change."""

import math
import random
import warnings
from contextlib import nullcontext
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import Tensor

from globalpointer_ner.config import Config
from globalpointer_ner.errors import RunError, logger
from globalpointer_ner.nn.devices import is_out_of_memory
from globalpointer_ner.training import building
from globalpointer_ner.training.objective import Objective, Weights
from globalpointer_ner.training.preparation import Prepared, default_epochs
from globalpointer_ner.training.rates import resolve_rates, schedule
from globalpointer_ner.training.regularisers import Regularisers
from globalpointer_ner.training.steps import Step, Streams


class Learner:
    def __init__(self, config: Config, prepared: Prepared, accelerator: Accelerator, device: torch.device) -> None:
        self.config, self.accelerator, self.device = config, accelerator, device
        training = config.training
        self.streams = Streams(config, prepared)
        epochs = training.epochs
        if epochs == "auto":
            tokens = sum(len(example) + prepared.tokenizer.special_count for example in prepared.labelled)
            epochs = default_epochs(tokens, training.batch_tokens)
            while self.streams.labelled.epoch_ends(epochs)[-1] < (training.max_steps or 0):
                epochs += 1
        self.epoch_ends = self.streams.labelled.epoch_ends(epochs)
        self.total_steps = min(self.epoch_ends[-1], training.max_steps or self.epoch_ends[-1])
        self.objective = Objective(building.build_model(config, prepared, device), config, prepared).to(device)
        # torch objects to the name under which accelerate passes `broadcast_buffers`.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            self.wrapped = accelerator.prepare_model(self.objective, device_placement=False)
        self.rates = resolve_rates(self.objective.model.encoder, training)
        self.optimiser = building.build_optimiser(self.objective, config, self.rates)
        self.regularisers = Regularisers(config, self.total_steps, self.objective.adversary)
        self.precision = building.resolve_precision(training.precision, device, prepared.pretrained.config.hidden_size)
        self.half = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(self.precision)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.half == torch.float16)
        self.splits = training.accumulation

    def step(self, number: int) -> dict[str, float]:
        """Take step `number`, from 0, and return what there is to log of it."""
        weights = self.regularisers.weights(number)
        unlabelled = any(weight is not None for weight in (weights.vat, weights.adversary, weights.self_training))
        step = self.streams.step(number, unlabelled, parallel=weights.translation is not None)
        terms, seen = self.gradients(number, step, weights)
        share = schedule(number, self.total_steps, self.config.training.warmup)
        clipped = []
        for group in self.optimiser.param_groups:
            # The adversary has a moving target, so its rate never decays, nor does its gradient crowd the model's.
            if group["name"] != "adversary":
                group["lr"] = group["peak"] * share
                clipped += group["params"]
        self.scaler.unscale_(self.optimiser)
        norm = float(torch.nn.utils.clip_grad_norm_(clipped, self.config.training.clip))
        # In fp16 an overflowing gradient is routine: the scaler skips the step and lowers its scale.
        self._require_finite(number, terms if self.scaler.is_enabled() else {**terms, "gradient": norm})
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        logged = terms | self.regularisers.update(terms, step, len(self.objective.prepared.settings.labels))
        if weights.adversary is not None:
            self._seed(number, "rehearsal")  # The same on every rank, so that their adversaries stay equal.
            self.regularisers.rehearse(gather_object(seen))
        for name, weight in (("rdrop_weight", weights.rdrop), ("adversary_weight", weights.adversary)):
            logged |= {} if weight is None else {name: weight}
        return logged | {"learning_rate": self.rates.learning_rate * share}

    def gradients(
        self, number: int, step: Step, weights: Weights
    ) -> tuple[dict[str, float], list[tuple[Tensor, Tensor]]]:
        """Fill every `.grad` with the whole step's gradient. Returns its terms, and what the adversary saw here."""
        while (local := self._try_local_gradients(number, step, weights)) is None:
            self._split_further(step)
        totals, seen = local
        if self.accelerator.num_processes > 1:
            # Ranks make different numbers of passes, so they meet in one more that adds nothing.
            self.wrapped(None, step, weights).total.backward()
            totals = self.accelerator.reduce(totals, "sum")
        return dict(zip(weights.factors(), totals.tolist(), strict=True)), seen

    def state_dict(self) -> dict[str, Any]:
        """No random state and no position in the data: both follow from the seed and the step's number."""
        return {
            "parameters": {name: value.detach() for name, value in self._trained().items()},
            "optimiser": self.optimiser.state_dict(),
            "scaler": self.scaler.state_dict(),
            "regularisers": self.regularisers.state_dict(),
            "splits": self.splits,
        }

    @torch.no_grad()
    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, parameter in self._trained().items():
            parameter.copy_(state["parameters"][name])
        self.optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])
        self.regularisers.load_state_dict(state["regularisers"])
        self.splits = max(self.splits, state["splits"])

    def _trained(self) -> dict[str, torch.nn.Parameter]:
        return {name: value for name, value in self.objective.named_parameters() if value.requires_grad}

    def _try_local_gradients(
        self, number: int, step: Step, weights: Weights
    ) -> tuple[Tensor, list[tuple[Tensor, Tensor]]] | None:
        """None if memory ran out."""
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        self._seed(number, f"rank {rank}")
        names = list(weights.factors())
        totals, seen = torch.zeros(len(names), device=self.device), []
        try:
            with self.wrapped.no_sync() if processes > 1 else nullcontext():
                for part in step.pieces(rank, processes, self.splits):
                    # Some versions of torch would reuse a teacher's casts, which carry no gradient, for its pupil.
                    with torch.autocast(self.device.type, self.half, self.half is not None, cache_enabled=False):
                        result = self.wrapped(part, step, weights)
                    self.scaler.scale(result.total * processes).backward()  # DDP averages, and we want the sum.
                    for name, term in result.terms.items():
                        totals[names.index(name)] += term
                    if result.seen:
                        seen.append((result.seen[0].cpu(), result.seen[1].cpu()))
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            return None
        return totals, seen

    def _split_further(self, step: Step) -> None:
        self.optimiser.zero_grad()
        rows = math.ceil(max(len(part.examples) for part in step.parts) / self.accelerator.num_processes)
        if self.splits >= rows:
            raise RunError(
                "out of memory with a single window in the batch",
                hint="Lower `model.max_length` or `model.layers`, or set `training.gradient_checkpointing: true`.",
            )
        self.splits *= 2
        logger.warning("Out of memory; going on with each batch in %d passes, which learns the same.", self.splits)

    def _require_finite(self, number: int, values: dict[str, float]) -> None:
        if broken := next((name for name, value in values.items() if not math.isfinite(value)), None):
            cause = f"The learning rate ({self.rates.learning_rate:g}) or a regulariser's weight may be too high"
            cause += (
                ", or fp16 may have overflowed: try `training.precision: fp32`." if self.scaler.is_enabled() else "."
            )
            raise RunError(
                f"{broken} is {values[broken]}",
                f"step {number + 1}",
                f"{cause} The best model so far, if any, is kept.",
            )

    def _seed(self, number: int, purpose: str) -> None:
        torch.manual_seed(random.Random(f"{self.config.seed}/{number}/{purpose}").getrandbits(63))
