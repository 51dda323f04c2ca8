"""What the regularisers keep between steps: their weights, and the adversary's extra training."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from globalpointer_ner.config import Config
from globalpointer_ner.nn.adversary import LanguageAdversary
from globalpointer_ner.training.multiplier import Multiplier
from globalpointer_ner.training.objective import Weights
from globalpointer_ner.training.steps import Step

# The adversary rehearses on the token states of this many recent steps, so many tokens at a time.
RECENT_STEPS, REHEARSAL_TOKENS = 8, 512


class Regularisers:
    def __init__(self, config: Config, total_steps: int, adversary: LanguageAdversary | None) -> None:
        self.config, self.total_steps, self.adversary = config, total_steps, adversary
        self.multipliers: dict[str, Multiplier] = {}
        if (rdrop := config.rdrop) and rdrop.weight:
            learned = Multiplier(rdrop.rate, rdrop.max_weight)
            self.multipliers["rdrop"] = learned if rdrop.weight == "learned" else Multiplier.fixed(rdrop.weight)
        self.recent: deque[tuple[Tensor, Tensor]] = deque(maxlen=RECENT_STEPS)
        self.rehearsal = None
        if (own := config.adversary) and adversary:
            learned = Multiplier(own.rate, own.max_weight, own.damping)
            self.multipliers["adversary"] = learned if own.weight == "learned" else Multiplier.fixed(own.weight)
            self.rehearsal = torch.optim.Adam(adversary.parameters(), lr=own.learning_rate)

    def weights(self, step: int) -> Weights:
        """For step `step`, from 0.

        Consistency starts late. An untrained head is unsure of every span, so the divergence is thousands of times
        its later size, and the cheapest way to lower it is to ignore the text and never learn.
        """
        config, progress = self.config, (step + 1) / self.total_steps
        weights = {"adversary": self.multipliers["adversary"].weight} if "adversary" in self.multipliers else {}
        if config.rdrop and config.rdrop.weight and progress > config.rdrop.start:
            weights["rdrop"] = self.multipliers["rdrop"].weight * _ramp(
                progress - config.rdrop.start, config.rdrop.ramp
            )
        if config.vat and config.vat.weight and progress > config.vat.start:
            weights["vat"] = config.vat.weight * _ramp(progress - config.vat.start, config.vat.ramp)
        for name, late in (("translation", config.translation_consistency), ("self_training", config.self_training)):
            if late and late.weight and progress > late.start:
                weights[name] = late.weight
        return Weights(**weights)

    def teaching_start(self) -> float:
        """The step after which translation consistency and self-training are both under way; 0 without them."""
        methods = self.config.translation_consistency, self.config.self_training
        return max((method.start for method in methods if method and method.weight), default=0) * self.total_steps

    def update(self, terms: dict[str, float], step: Step, label_count: int) -> dict[str, float]:
        """Move the multipliers, given the step's terms over all processes. Returns the targets, for the log."""
        if self.config.rdrop and "rdrop_divergence" in terms and step.entities:
            # A text's divergence grows with its entities, so a target for each entity carries between corpora.
            divergence = terms["rdrop_divergence"] * step.texts["labelled"] * label_count / step.entities
            allowed = self.config.rdrop.target
            self.multipliers["rdrop"].update((divergence - allowed) / (divergence + allowed))
        languages = len(step.language_tokens)
        if not self.config.adversary or languages < 2:
            return {}
        target = self.config.adversary.target * math.log(languages)
        self.multipliers["adversary"].update(target - terms["adversary_loss"])
        return {"adversary_target": target}

    def rehearse(self, seen: Sequence[tuple[Tensor, Tensor]]) -> None:
        """Train the adversary alone. One that lags behind the encoder is fooled while the language stays plain."""
        assert self.adversary and self.rehearsal and self.config.adversary
        device = next(self.adversary.parameters()).device
        self.recent.append((torch.cat([pair[0] for pair in seen]).cpu(), torch.cat([pair[1] for pair in seen]).cpu()))
        states, languages = (torch.cat(column) for column in zip(*self.recent, strict=True))
        evenly = 1 / languages.bincount()[languages]
        for _ in range(self.config.adversary.extra_steps):
            chosen = torch.multinomial(evenly, REHEARSAL_TOKENS, replacement=True)
            self.adversary(states[chosen].to(device), languages[chosen].to(device)).mean().backward()
            self.rehearsal.step()
            self.rehearsal.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return {
            "multipliers": {name: asdict(multiplier) for name, multiplier in self.multipliers.items()},
            "recent": list(self.recent),
            "rehearsal": self.rehearsal.state_dict() if self.rehearsal else None,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.multipliers = {name: Multiplier(**fields) for name, fields in state["multipliers"].items()}
        self.recent.extend(state["recent"])
        if self.rehearsal:
            self.rehearsal.load_state_dict(state["rehearsal"])


def _ramp(progress: float, share: float) -> float:
    return min(1.0, progress / share) if share else 1.0
