"""What a step with each method costs in plain steps, on the same batches, interleaved in one run.

python scripts/benchmarks/step_cost.py --config scripts/benchmarks/experiments/few-conll2003.yaml
"""

import argparse
import time

from globalpointer_ner.cli.allocator import keep_freed_memory
from globalpointer_ner.config import load_config
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.clock import Stopwatch
from globalpointer_ner.training.dataset import prepare
from globalpointer_ner.training.planning.planner import make_plan
from globalpointer_ner.training.step import TrainingState

METHODS = {"plain": [], "R-Drop": ["rdrop.start=0"], "VAT": ["vat.start=0"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", required=True)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--warm-up", type=int, default=2, help="Steps that are timed apart.")
    parser.add_argument("--compile", action="store_true", help="Compare `torch.compile` on the encoder instead.")
    arguments, states = parser.parse_args(), {}
    keep_freed_memory()
    for name, changes in ({"plain": [], "compiled": []} if arguments.compile else METHODS).items():
        config = load_config(arguments.config, changes)
        splits = read_splits(config.data, Findings())
        plan = make_plan(config, splits, Stopwatch())
        states[name] = TrainingState(plan, prepare(plan, splits))
    if arguments.compile:
        states["compiled"].objective.model.encoder.compile(dynamic=True)
    seconds: dict[str, list[float]] = {name: [] for name in states}
    for step in range(arguments.warm_up + arguments.steps):
        for name, state in states.items():
            started = time.perf_counter()
            state.step(step)
            seconds[name].append(time.perf_counter() - started)
    for name, each in seconds.items():
        cost = sum(each[arguments.warm_up :]) / sum(seconds["plain"][arguments.warm_up :])
        print(f"{name}: {cost:.2f} plain steps, after {sum(each[: arguments.warm_up]):.0f} s of warming up")


if __name__ == "__main__":
    main()
