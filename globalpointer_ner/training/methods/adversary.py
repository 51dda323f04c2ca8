"""The language adversary (after Held et al., DAMP). A classifier guesses each token's language from the features z
that the head reads, with loss L_adv.

    minimise L  subject to  L_adv ≥ ε       Lagrangian: L + λ · (ε − L_adv), λ ≥ 0
    the classifier learns   L_adv(stopgrad z)
    the model learns        L + λ · L̄ · C(z), where C is the confusion loss, or −L_adv for plain reversal
    each step               λ ascends (ε − L_adv) / ln K, smoothed and damped as in `Multiplier.learned`

Chance loss is ln K for K languages. A good classifier never does worse, so ε is a fraction of it, or λ could only rise.
L̄ is the recent mean of L. With it and ln K, λ means the same for any number of labels or languages, early or late.

Tokens are weighted so that every language has the same mix of predicted labels. Otherwise a text's rate of entities
would give its language away, and the model would hide the language by finding fewer or more of them.
The confusion loss moves only labelled text. In other text no task loss resists it, and entities would fade.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import torch
from torch import Tensor

from globalpointer_ner.config import schema
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import UNKNOWN_LANGUAGE
from globalpointer_ner.errors import ConfigError, Findings
from globalpointer_ner.nn.adversary import LanguageAdversary
from globalpointer_ner.nn.losses import token_presence
from globalpointer_ner.training.batching import Step
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.launch import from_every_process
from globalpointer_ner.training.methods.base import Method
from globalpointer_ner.training.methods.multiplier import Multiplier
from globalpointer_ner.training.passes import Passes
from globalpointer_ner.training.plots import plot_panels

# The classifier's extra steps draw on the token states of this many recent steps, so many tokens at a time.
RECENT_STEPS = 8
EXTRA_STEP_TOKENS = 512
# L̄ is the mean over so many steps.
LOSS_STEPS = 20
# A token counts as part of an entity above this logit, which is low because a model is less sure in a new language.
PLAUSIBLE = -2.0


class Seen(NamedTuple):
    """Tokens that the classifier has seen: their features, and the numbers of their languages and predicted labels."""

    states: Tensor
    languages: Tensor
    labels: Tensor


class Adversary(Method):
    """A language classifier on the features that the head reads, which the model learns to confuse."""

    term_name = "adversary_loss"
    reads = frozenset({"labelled", "unlabelled"})
    cost = 0.4
    settings: schema.Adversary

    def __init__(self, settings: schema.Adversary, dataset: Dataset) -> None:
        super().__init__(settings, dataset)
        self.provisional_until = settings.start
        self.languages = dataset.languages
        self.label_count = len(dataset.settings.labels) + 1  # The first is for no entity.
        self.learning_rate = settings.learning_rate
        self.projected = dataset.settings.projection is not None
        width = dataset.settings.projection or dataset.pretrained.width
        self.classifier = LanguageAdversary(width, settings.hidden_size, len(self.languages))
        self.losses: deque[float] = deque(maxlen=LOSS_STEPS)
        self.rehearsal = torch.optim.Adam(self.classifier.parameters(), lr=settings.learning_rate)
        self.seen: list[Seen] = []
        self.recent: deque[Seen] = deque(maxlen=RECENT_STEPS)
        self.multiplier = Multiplier.for_setting(settings.weight, settings.rate, settings.max_weight, settings.damping)

    @classmethod
    def is_on(cls, settings: schema.Adversary) -> bool:
        """Always: at weight 0 the classifier still learns, and shows how easily the language is told."""
        return True

    @classmethod
    def check(cls, splits: Splits, findings: Findings) -> None:
        languages = splits.languages()
        if len(languages) < 2:
            hint = "Add text in another language, as in `data.unlabeled: {de: de.txt}`."
            raise ConfigError(f"needs at least two languages, and the data has one ({languages[0]})", "adversary", hint)
        if UNKNOWN_LANGUAGE in languages:
            message = "some text has no language, so the adversary takes it for one of its own; set `data.language`"
            findings.warn("no language", "adversary", message)

    def weight(self, progress: float) -> float | None:
        return self.multiplier.weight if progress > self.settings.start else None

    def before_step(self) -> None:
        self.seen = []

    def term(self, passes: Passes, weight: float) -> Tensor:
        """The classifier's loss. Each language weighs the same, whatever its tokens, so chance loss is ln K."""
        content = passes.batch.content
        totals = passes.step.language_tokens
        rows = content.nonzero()[:, 0]
        names = [example.language for example in passes.part.examples]
        languages = torch.tensor([self.languages.index(name) for name in names], device=rows.device)[rows]
        token_weights = torch.tensor([1 / totals[name] for name in names], device=rows.device)[rows]
        tokens = passes.model.project(passes.encoded[content])
        labels = predicted_labels(passes.scores[0].detach(), passes.batch.candidates)[content]
        token_weights *= self._label_weights().to(rows.device)[languages, labels]
        self.seen.append(Seen(tokens.detach().float().cpu(), languages.cpu(), labels.cpu()))
        tokens = self._standardised(tokens)
        weight *= fmean(self.losses or [0.0])
        if self.settings.loss == "reversal":
            losses = self.classifier(tokens, languages, weight)
        else:
            losses = self.classifier(tokens.detach(), languages)
            if passes.part.kind == "labelled":
                confusion = weight * self.classifier.confusion(tokens)
                losses = losses + (confusion - confusion.detach())
        return (losses * token_weights).sum() / len(totals)

    def weighted(self, term: Tensor, weight: float) -> Tensor:
        """The term itself: λ scales only the features' gradient, so the classifier keeps learning when it is 0."""
        return term

    def after_step(self, terms: Mapping[str, float], step: Step) -> dict[str, float]:
        self.losses.append(terms["loss"])
        self._rehearse(from_every_process(self.seen))
        if len(step.language_tokens) < 2:
            return {}
        chance = math.log(len(step.language_tokens))
        target = self.settings.target * chance
        self.multiplier.update((target - terms[self.term_name]) / chance)
        return {"adversary_target": target}

    def state(self) -> dict[str, Any]:
        history = {"recent": [tuple(seen) for seen in self.recent], "losses": [*self.losses]}
        return {"multiplier": asdict(self.multiplier), "adam": self.rehearsal.state_dict(), **history}

    def restore(self, state: dict[str, Any]) -> None:
        self.multiplier = Multiplier(**state["multiplier"])
        self.recent.extend(Seen(*each) for each in state["recent"])
        self.losses.extend(state["losses"])
        self.rehearsal.load_state_dict(state["adam"])

    @classmethod
    def plot(cls, events: Sequence[Mapping[str, Any]], path: Path) -> None:
        loss = {"The adversary's loss, and its target ε": ("adversary_loss", "adversary_target")}
        plot_panels(events, loss | {"Its weight λ": ("adversary_weight",)}, path)

    def _label_weights(self) -> Tensor:
        """The weight of a token, by its language and predicted label."""
        counts = torch.zeros(len(self.languages), self.label_count)
        for seen in self.recent:
            counts.index_put_((seen.languages, seen.labels), torch.ones(()), accumulate=True)
        return common_mix_weights(counts)

    def _standardised(self, tokens: Tensor) -> Tensor:
        """The features, standardised by recent ones, so that a projection cannot hide the language by its scale."""
        if not self.projected or not self.recent:
            return tokens
        spread, mean = torch.std_mean(_joined(self.recent).states.to(tokens.device), dim=0, correction=0)
        return (tokens - mean) / spread.clamp_min(1e-3)

    def _rehearse(self, seen: Sequence[Seen]) -> None:
        """Train the classifier alone. One that lags behind the encoder is fooled while the language still shows."""
        device = next(self.parameters()).device
        self.recent.append(_joined(seen))
        states, languages, labels = _joined(self.recent)
        states = self._standardised(states)
        evenly = self._label_weights()[languages, labels] / languages.bincount()[languages]
        for _ in range(self.settings.extra_steps):
            chosen = torch.multinomial(evenly, EXTRA_STEP_TOKENS, replacement=True)
            self.classifier(states[chosen].to(device), languages[chosen].to(device)).mean().backward()
            self.rehearsal.step()
            self.rehearsal.zero_grad()


def predicted_labels(scores: Tensor, candidates: Tensor) -> Tensor:
    """For each token, the number from 1 of the label that most plausibly covers it, or 0: `[batch, token]`."""
    logits, labels = token_presence(scores, candidates).max(1)
    return torch.where(logits > PLAUSIBLE, labels + 1, 0)


def common_mix_weights(counts: Tensor) -> Tensor:
    """Weights that give every language the same mix of labels, and average 1 over a language's tokens.

    A label's part in that mix is its least in any language, so one that a language lacks is left alone.

    Args:
        counts: Of tokens, `[language, label]`.
    """
    smoothed = counts + 1
    mixes = smoothed / smoothed.sum(1, keepdim=True)
    common = mixes.amin(0)
    return common / common.sum() / mixes


def _joined(seen: Sequence[Seen]) -> Seen:
    return Seen(*map(torch.cat, zip(*seen, strict=True)))
