"""Kill a run again and again, half of the times in mid-save, and compare its end with that of a run left alone.

python scripts/kill_and_resume.py --config scripts/benchmarks/experiments/every-method.yaml --kills 50
"""

import argparse
import ctypes
import multiprocessing
import random
import sys
import tempfile
import threading
import time
from pathlib import Path

from tqdm.auto import tqdm

from globalpointer_ner import Recognizer
from globalpointer_ner.config import Config, load_config
from globalpointer_ner.training.run import train
from globalpointer_ner.training.run_folder import RunFolder

# Each run is forked from a process that has imported the slow modules already.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["globalpointer_ner.training.trainer", "transformers.models.bert.modeling_bert"])


def work(config: Config, steps: ctypes.c_int) -> None:
    # A progress bar's lock would be a semaphore, which each kill would leak.
    tqdm.set_lock(threading.RLock())
    train(config, resume=True, on_step=lambda step, total, note: setattr(steps, "value", step))


def drafts(folder: RunFolder) -> set[Path]:
    return {*folder.path.glob(".model.*.partial"), *folder.checkpoints.glob(".*.partial")}


def run(config: Config, until_step: int | None = None, in_save: bool = False, delay: float = 0) -> bool:
    """Train to the end, or to a kill `delay` seconds after a step or in the next save. True if it was killed."""
    folder, steps = RunFolder(config.output_dir), CONTEXT.Value("i", 0, lock=False)
    process = CONTEXT.Process(target=work, args=(config, steps))
    process.start()
    if until_step:
        while process.is_alive() and not (steps.value >= until_step and (not in_save or drafts(folder))):
            time.sleep(0.001)
        time.sleep(0 if in_save else delay)
        process.kill()
    process.join()
    if process.exitcode and process.exitcode > 0:
        sys.exit("The run failed.")
    return bool(process.exitcode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", required=True)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--kills", type=int, default=50)
    arguments, generator = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        alone, killed = RunFolder(f"{scratch}/alone"), RunFolder(f"{scratch}/killed")
        run(load_config(arguments.config, [*arguments.set, f"output_dir={alone.path}"]))
        summary = alone.read(alone.summary)
        config = load_config(arguments.config, [*arguments.set, f"output_dir={killed.path}"])
        kills = in_saves = 0
        for number, step in enumerate(
            sorted(generator.choices(range(1, summary["steps"] * 3 // 4), k=arguments.kills))
        ):
            delay = generator.random() * summary["train_seconds"] / summary["steps"]
            kills += run(config, step, in_save=number % 2 == 1, delay=delay)
            in_saves += bool(drafts(killed))
            if killed.model.exists():
                Recognizer.load(killed.model)
        run(config)
        files = ("model/model.safetensors", "model/head.safetensors", "model/gpner.json", "metrics.jsonl")
        different = [name for name in files if (alone.path / name).read_bytes() != (killed.path / name).read_bytes()]
    print(f"{kills} kills, {in_saves} of them in mid-save, over {summary['steps']} steps.")
    if different:
        sys.exit(f"These differ: {', '.join(different)}")
    print("Weights, settings and metrics are identical, bit for bit.")


if __name__ == "__main__":
    main()
