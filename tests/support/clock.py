"""A clock that only training steps move, so that no test depends on the machine's speed."""

from types import SimpleNamespace

import pytest

from globalpointer_ner.training import clock, trainer
from globalpointer_ner.training.step import TrainingState


@pytest.fixture
def fake_time(monkeypatch):
    """`now` is the time, and `step_seconds(now)` what a step takes."""
    fake = SimpleNamespace(now=0.0, step_seconds=lambda now: 3.0, monotonic=lambda: fake.now)
    step = TrainingState.step

    def timed_step(self, number):
        fake.now += fake.step_seconds(fake.now)
        return step(self, number)

    monkeypatch.setattr(TrainingState, "step", timed_step)
    monkeypatch.setattr(clock, "time", fake)
    monkeypatch.setattr(trainer, "time", fake)
    return fake
