"""Tag CoNLL-2003's test sentences with gpner's models and with a token classifier's `pipeline`, and time their start.

python scripts/benchmarks/predicting.py --models runs/conll2003 runs/conll2003-int8 --tagger dslim/bert-base-NER
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import GPNER, measure
from turns import Contender, print_table, race

from globalpointer_ner.config import Source
from globalpointer_ner.data.corpus import read_labelled
from globalpointer_ner.documents import Span
from globalpointer_ner.errors import Findings
from globalpointer_ner.evaluation.scores import score

PIPELINE = "import sys, transformers; print(transformers.pipeline('token-classification', sys.argv[1])(sys.argv[2]))"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", required=True, help="gpner's models and exports.")
    parser.add_argument("--tagger", required=True, help="A token classifier on an encoder of the same size.")
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 4, 8, 32], help="The pipeline's batch sizes.")
    parser.add_argument("--blocks", type=int, default=4, help="Runs of sentences, spread over the test set.")
    parser.add_argument("--sentences", type=int, default=250, help="In a block.")
    parser.add_argument("--starts", type=int, default=3, help="How often to time the start.")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    return parser.parse_args()


def first_answers(arguments: argparse.Namespace, text: str, folder: Path) -> dict[str, float]:
    """Median seconds from the start of a process to its end, for one sentence."""
    (path := folder / "text.txt").write_text(text, encoding="utf-8")
    commands = {model: [*GPNER, "predict", "--model", model, path] for model in arguments.models}
    commands["pipeline"] = [sys.executable, "-c", PIPELINE, arguments.tagger, text]
    rounds = [{name: measure(*each).seconds for name, each in commands.items()} for _ in range(arguments.starts)]
    return {name: median(times[name] for times in rounds) for name in commands}


def main() -> None:
    arguments = parse()
    test = read_labelled([Source(path="dataset:conll2003:test")], Findings())
    starts = (number * len(test) // arguments.blocks for number in range(arguments.blocks))
    blocks = [test[start : start + arguments.sentences] for start in starts]
    documents = [document for block in blocks for document in block]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "blocks.json").write_text(json.dumps([[each.text for each in block] for block in blocks]))
        jobs = {model: {"model": model} for model in arguments.models}
        jobs |= {f"pipeline, batch {size}": {"model": arguments.tagger, "batch": size} for size in arguments.batches}
        contenders = {name: Contender("predict", job | {"folder": folder}) for name, job in jobs.items()}
        results = race(contenders, arguments.threads)
        best, rows = min(result["seconds"] for name, result in results.items() if "batch" in jobs[name]), []
        for name, result in results.items():
            f1 = score(documents, [[Span(*key) for key in keys] for keys in result["by_character"]])["f1"]
            speed = f"{len(documents) / result['seconds']:.1f}", f"{best / result['seconds']:.2f}×"
            rows.append([name, *speed, f"{result['megabytes']:.0f}", f"{100 * f1:.2f}"])
        print_table(["", "Sentences/s", "Against the best pipeline", "Peak MB", "F1"], rows)
        if arguments.starts:
            waits = first_answers(arguments, documents[0].text, Path(folder))
            rows = [[name, f"{seconds:.2f}", f"{waits['pipeline'] / seconds:.1f}×"] for name, seconds in waits.items()]
            print()
            print_table(["", "Seconds to the first answer", "Sooner than the pipeline"], rows)


if __name__ == "__main__":
    main()
