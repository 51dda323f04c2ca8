"""The counters of the training loop."""

from dataclasses import dataclass, field


@dataclass
class LoopState:
    """The training loop's own state, which a checkpoint holds.

    Attributes:
        provisional: Whether the saved model is only a stand-in, which any later one replaces.
        stale: Validations since dev F1 last rose.
        seconds: The time spent in steps.
        elapsed: The whole run's time, as of the last checkpoint.
        pending: What each step has logged since the last line of `metrics.jsonl`.
    """

    step: int = 0
    best_f1: float = -1.0
    provisional: bool = False
    stale: int = 0
    seconds: float = 0.0
    elapsed: float = 0.0
    pending: list[dict[str, float]] = field(default_factory=list)
