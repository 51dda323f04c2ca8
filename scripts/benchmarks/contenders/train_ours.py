"""gpner's own steps, with the schedule fitted to the time."""

import torch
from clock import JOB, Budget, finish, given

from globalpointer_ner.cli.allocator import keep_freed_memory
from globalpointer_ner.config import load_config
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.errors import Findings
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.torch_backend import TorchBackend
from globalpointer_ner.training.clock import Stopwatch
from globalpointer_ner.training.dataset import prepare
from globalpointer_ner.training.planning.planner import make_plan
from globalpointer_ner.training.schedule import Schedule
from globalpointer_ner.training.step import TrainingState

keep_freed_memory()
changes = {"seed": JOB["seed"], "training.device": "cpu", "training.precision": JOB["precision"]}
config = load_config(JOB["config"], [*JOB["set"], *changes.items()])
splits = read_splits(config.data, Findings())
plan = make_plan(config, splits, Stopwatch())
prepared = prepare(plan, splits)
state = TrainingState(plan, prepared)
budget, rows = Budget(), 0
while not budget.spent:
    if budget.seconds:
        state.schedule = Schedule(int(budget.steps * JOB["seconds"] / budget.seconds) + 1)
    state.step(budget.steps)
    examples = state.streams.step(budget.steps).parts[0].examples
    budget.count_step(sum(map(len, examples)))
    rows += len(examples) * bool(budget.seconds)
result, model = budget.result(), state.objective.current_model().eval()
weights = sum(layer.weight.numel() for layer in model.modules() if isinstance(layer, torch.nn.Linear))
found = Recognizer(prepared.settings, prepared.tokenizer, TorchBackend(model)).predict(given("texts"))
finish(
    **result,
    flop=6 * weights * (budget.tokens + rows * prepared.tokenizer.special_count),
    by_character=[[entity.key for entity in entities] for entities in found],
)
