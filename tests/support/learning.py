"""One step's gradients. Run under torchrun with three configs and a folder, each rank saves what it holds."""

import sys

import torch

from globalpointer_ner.config import load_config
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.batching import Part, Step
from globalpointer_ner.training.clock import Stopwatch
from globalpointer_ner.training.dataset import prepare
from globalpointer_ner.training.launch import process_rank
from globalpointer_ner.training.passes import Passes
from globalpointer_ner.training.planning.planner import make_plan
from globalpointer_ner.training.step import TrainingState

from support.running import toy_config


def make_state(config):
    splits = read_splits(config.data, Findings())
    plan = make_plan(config, splits, Stopwatch())
    return TrainingState(plan, prepare(plan, splits))


def toy_state(folder, encoder, changes):
    return make_state(load_config(toy_config(folder, encoder, changes)))


def first_passes(state, copies=1):
    """Over the first labelled windows."""
    part, objective = Part("labelled", state.dataset.labelled[:16], []), state.objective
    return Passes(objective.model, objective.embeddings, state.dataset, part, Step.of([part]), copies)


def step_gradients(config):
    """Of a step whose parts have 5, 1 and 3 rows, so that no two processes get an equal share."""
    state = make_state(config)
    step = state.streams.step(0, {"unlabelled", "parallel"})
    kept = zip(step.parts, (5, 1, 3), strict=True)
    step = step.of([type(part)(part.kind, part.examples[:rows], part.references[:rows]) for part, rows in kept])
    state.gradients(0, step, state.objective.weights(1.0))
    return {name: value.grad for name, value in state.objective.named_parameters() if value.requires_grad}


if __name__ == "__main__":
    gradients, state = step_gradients(load_config(sys.argv[1])), make_state(load_config(sys.argv[2]))
    for number in range(state.schedule.steps):
        state.step(number)
    stored, half = state.state_dict(), make_state(load_config(sys.argv[3]))
    half.step(0)
    held = {
        "gradients": gradients,
        "in fp16": half.state_dict()["parameters"],
        "parameters": stored["parameters"],
        "multipliers": {name: own.get("multiplier", own) for name, own in stored["methods"].items() if own},
    }
    torch.save(held, f"{sys.argv[4]}/rank{process_rank()}.pt")
