"""How time and memory grow with the size of the input, up to ten times CoNLL-2003's training set.

python scripts/benchmarks/scaling.py reading
python scripts/benchmarks/scaling.py long-text
python scripts/benchmarks/scaling.py limits
python scripts/benchmarks/scaling.py training
python scripts/benchmarks/scaling.py predicting --model DIR
"""

import argparse
import csv
import gzip
import json
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from measuring import GPNER, Cost, measure

CORPUS = "dataset:conll2003:train"
# Scripts whose marks, or lack of spaces, could make one long line slow.
SENTENCES = {
    "Hindi": "मीरा सोमवार को दिल्ली से मुंबई गईं और अभी तक नहीं लौटीं। ",
    "Thai": "มีราเดินทางจากกรุงเทพไปเชียงใหม่เมื่อวันจันทร์",
}
# Reads a file in a process of its own, and prints the CPU time of that alone, or why it was refused.
READ = """
import sys, time
from globalpointer_ner.config import Source
from globalpointer_ner.io.sources import read_labelled
from globalpointer_ner.errors import DataError, Findings
started = time.process_time()
try:
    read_labelled([Source(path=sys.argv[1])], Findings())
    print(time.process_time() - started)
except DataError as error:
    print(error.message)
"""


def long_text(folder: Path) -> None:
    """One text with an emoji before each entity, whose offsets count UTF-16 units."""

    def write(count: int) -> dict[str, Path]:
        text, spans = "🎉 Mira " * count, [[8 * n + 3, 8 * n + 7, "PER"] for n in range(count)]
        paths = {"CSV": folder / f"{count}.csv", "doccano": folder / f"{count}.jsonl"}
        with paths["CSV"].open("w", encoding="utf-8", newline="") as stream:
            rows = [["text", "start", "end", "label", "mention"], [text], *(["", *span, "Mira"] for span in spans)]
            csv.writer(stream).writerows(rows)
        paths["doccano"].write_text(json.dumps({"text": text, "label": spans, "Comments": []}))
        return paths

    small, large = write(5_000), write(50_000)
    for name in small:
        turns = [
            [float(measure(sys.executable, "-c", READ, own[name]).output) for own in (small, large)] for _ in range(3)
        ]
        few, many = map(min, zip(*turns, strict=True))
        print(
            f"{name}: 5,000 emoji and entities {few:.2f} CPU s, 50,000 {many:.2f} CPU s ({many / few:.1f}x)", flush=True
        )


def limits(folder: Path) -> None:
    """Packed files that stand for far more than the limits allow."""
    record = b'{"text": "Mira left", "entities": []},'
    packed = {
        "one 5 GB record in an array": (b'[{"text": "', b"a" * 10**7),
        "one 5 GB line": (b'{"text": "', b"a" * 10**7),
        "a 5 GB array of small records": (b"[", record * (10**7 // len(record))),
    }
    paths = {name: folder / f"{number}.json.gz" for number, name in enumerate(packed)}
    for name, (start, filling) in packed.items():
        paths[name].write_bytes(gzip.compress(start) + gzip.compress(filling) * 500)
    paths["a zip of 1.1 GB"] = folder / "large.zip"
    with (
        zipfile.ZipFile(folder / "large.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.jsonl", "w") as member,
    ):
        for _ in range(110):
            member.write(b"a" * 10**7)
    for name, path in paths.items():
        cost = measure(sys.executable, "-c", READ, path)
        print(f"{name}: {cost.cpu_seconds:.1f} CPU s, peak {cost.megabytes:.0f} MB; {cost.output.strip()}", flush=True)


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
    parser.add_argument("what", choices=["reading", "long-text", "limits", "training", "predicting"])
    parser.add_argument("--model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if alone := {"long-text": long_text, "limits": limits}.get(arguments.what):
            alone(folder)
            return
        small, jsonl, conll = folder / "small.jsonl", folder / "data.jsonl", folder / "data.conll"
        measure(*GPNER, "convert", "dataset:sample:dev", "--to", "jsonl", "--output", small)
        measure(*GPNER, "convert", CORPUS, "--to", "jsonl", "--output", jsonl)

        def check(path: Path) -> Cost:
            return measure(*GPNER, "check", path)

        def train(path: Path) -> Cost:
            settings = {"data": {"train": str(path), "dev": str(small)}, "output_dir": str(folder / "run")}
            changes = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
            config = "--config=scripts/benchmarks/experiments/conll2003-tiny.yaml", "--set=training.max_steps=50"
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
            cases = {"lines": "\n".join(texts) + "\n", "one line": " ".join(texts) + " "}
            cases |= {f"one line of {script}": sentence * 4000 for script, sentence in SENTENCES.items()}
            for name, text in cases.items():
                (folder / "text.txt").write_text(text, encoding="utf-8")
                report(name, folder / "text.txt", [1, 10], predict, predict(small))


if __name__ == "__main__":
    main()
