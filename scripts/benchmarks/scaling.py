"""How time and memory grow with the size of the input, up to ten times CoNLL-2003's training set.

python scripts/benchmarks/scaling.py reading
python scripts/benchmarks/scaling.py training
python scripts/benchmarks/scaling.py predicting --model DIR
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from measuring import GPNER, Cost, measure

CORPUS = "dataset:conll2003:train"


def repeated(path: Path, times: int) -> Path:
    copy = path.with_name(f"{times}-{path.name}")
    with copy.open("wb") as target:
        for _ in range(times):
            with path.open("rb") as source:
                shutil.copyfileobj(source, target)
    return copy


def report(name: str, path: Path, sizes: Sequence[int], run: Callable[[Path], Cost], empty: Cost) -> None:
    """`empty` is the cost of starting, which is left out of the ratios."""
    costs = [run(repeated(path, times)) for times in sizes]
    for times, cost in zip(sizes, costs, strict=True):
        seconds, megabytes = cost.cpu_seconds - empty.cpu_seconds, cost.megabytes - empty.megabytes
        time_ratio = seconds / (costs[0].cpu_seconds - empty.cpu_seconds)
        memory_ratio = megabytes / max(1, costs[0].megabytes - empty.megabytes)
        print(
            f"{name}, {times}x ({times * path.stat().st_size / 1e6:.1f} MB): {seconds:.1f} CPU s ({time_ratio:.1f}x), "
            f"{megabytes:+.0f} MB ({memory_ratio:.1f}x) over a start of {empty.megabytes:.0f} MB",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["reading", "training", "predicting"])
    parser.add_argument("--model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, jsonl, conll = folder / "small.jsonl", folder / "data.jsonl", folder / "data.conll"
        measure(*GPNER, "convert", "dataset:sample:dev", "--to", "jsonl", "--output", small)
        measure(*GPNER, "convert", CORPUS, "--to", "jsonl", "--output", jsonl)

        def check(path: Path) -> Cost:
            return measure(*GPNER, "check", path)

        def train(path: Path) -> Cost:
            settings = {"data": {"train": str(path), "dev": str(small)}, "output_dir": str(folder / "run")}
            changes = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
            config = "--config=configs/conll2003-tiny.yaml", "--set=training.max_steps=50"
            return measure(*GPNER, "train", *config, *changes, "--overwrite")

        def predict(path: Path) -> Cost:
            return measure(*GPNER, "predict", "--model", arguments.model, path, "--output", folder / "out")

        if arguments.what == "reading":
            measure(*GPNER, "convert", CORPUS, "--to", "conll", "--output", conll)
            for path in (conll, jsonl):
                report(path.suffix[1:], path, [1, 3, 10], check, check(small))
        elif arguments.what == "training":
            report("training", jsonl, [1, 10], train, train(small))
        else:
            texts = [json.loads(line)["text"] for line in jsonl.read_bytes().splitlines()[:5000]]
            for name, gap in (("lines", "\n"), ("one line", " ")):
                (folder / "text.txt").write_text(gap.join(texts) + gap, encoding="utf-8")
                report(name, folder / "text.txt", [1, 10], predict, predict(small))


if __name__ == "__main__":
    main()
