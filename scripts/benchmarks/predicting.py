"""Words a second and F1, for gpner's models, a token classifier's `pipeline` and spaCy's NER, on the same cores.

python scripts/benchmarks/predicting.py --models runs/conll2003 runs/conll2003-int8 --spacy en_core_web_sm

Each tags as many sentences a turn as take it three seconds, from one shuffled supply. A rate is the median of the
turns. A model that lacks the data's labels, as spaCy's own do CoNLL's, gets no F1.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from measuring import GPNER, measure
from turns import Contender, print_table, race

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings
from globalpointer_ner.evaluation.scores import score
from globalpointer_ner.io.sources import read_labelled

PIPELINE = "import sys, transformers; print(transformers.pipeline('token-classification', sys.argv[1])(sys.argv[2]))"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", nargs="+", required=True, help="gpner's models and exports.")
    parser.add_argument("--tagger", nargs="*", default=["dslim/bert-base-NER"], help="Token classifiers.")
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 4, 8, 32], help="The pipeline's batch sizes.")
    parser.add_argument("--spacy", nargs="*", default=[], help="spaCy's pipelines, by name or folder.")
    parser.add_argument("--text", default="dataset:conll2003:train", help="What is tagged for speed.")
    parser.add_argument("--test", default="dataset:conll2003:test", help="What is tagged for F1.")
    parser.add_argument("--scored", type=int, help="Score only so many of the test texts, drawn at random.")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, os.cpu_count() or 1}))
    parser.add_argument("--starts", type=int, default=0, help="How often to time a whole process on one sentence.")
    parser.add_argument("--output", type=Path, help="Also write the rows as JSON Lines, to draw a plot from.")
    return parser.parse_args()


def shuffled(path: str) -> list[Document]:
    documents = list(read_labelled([Source(path=path)], Findings()))
    return random.Random(0).sample(documents, len(documents))


def speeds(arguments: argparse.Namespace, test: list[Document], folder: Path) -> list[dict[str, Any]]:
    """A row for each model and number of threads. F1 does not depend on the threads, so it is found once."""
    tools = {"gpner": arguments.models, "pipeline": arguments.tagger, "spacy": arguments.spacy}
    labels = sorted({span.label for document in test for span in document.spans})
    shared = {"folder": str(folder), "labels": labels, "turns": arguments.turns, "batches": arguments.batches}
    jobs = {model: shared | {"tool": tool, "model": model} for tool, models in tools.items() for model in models}
    (folder / "timed.json").write_text(json.dumps([document.text for document in shuffled(arguments.text)]))
    rows, f1 = [], {}
    for number, threads in enumerate(sorted(arguments.threads, reverse=True)):
        (folder / "scored.json").write_text(json.dumps([] if number else [document.text for document in test]))
        for model, result in race({model: Contender("predict", job) for model, job in jobs.items()}, threads).items():
            if result["by_character"]:
                f1[model] = score(test, [[Span(*key) for key in keys] for keys in result["by_character"]])["f1"]
            rows.append(
                {"tool": jobs[model]["tool"], "model": model, "threads": threads, "f1": f1.get(model)}
                | {"words_per_second": median(result["rates"])}
                | {name: result[name] for name in ("rates", "setting", "megabytes")}
            )
    return rows


def print_speeds(rows: list[dict[str, Any]]) -> None:
    def against(row: dict[str, Any], **wanted: Any) -> str:
        others = [other["words_per_second"] for other in rows if wanted.items() <= other.items()]
        return f"{row['words_per_second'] / max(others):.2f}×" if others else ""

    header = ["", "Threads", "Best setting", "Words/s", "Range", "Against one thread", "`pipeline`", "spaCy"]
    cells = [
        [
            *(row[name] for name in ("model", "threads", "setting")),
            f"{row['words_per_second']:,.0f}",
            f"{min(row['rates']):,.0f} to {max(row['rates']):,.0f}",
            against(row, model=row["model"], threads=1),
            *(against(row, tool=tool, threads=row["threads"]) for tool in ("pipeline", "spacy")),
            f"{row['megabytes']:.0f}",
            "" if row["f1"] is None else f"{100 * row['f1']:.2f}",
        ]
        for row in rows
    ]
    print_table([*header, "Peak MB", "F1"], cells)


def print_first_answers(arguments: argparse.Namespace, text: str, folder: Path) -> None:
    """Median seconds from the start of a process to its end, for one sentence."""
    (path := folder / "text.txt").write_text(text, encoding="utf-8")
    commands = {model: [*GPNER, "predict", "--model", model, path] for model in arguments.models}
    commands |= {model: [sys.executable, "-c", PIPELINE, model, text] for model in arguments.tagger}
    rounds = [{name: measure(*each).seconds for name, each in commands.items()} for _ in range(arguments.starts)]
    rows = [[name, f"{median(times[name] for times in rounds):.2f}"] for name in commands]
    print()
    print_table(["", "Seconds to the first answer"], rows)


def main() -> None:
    arguments = parse()
    test = shuffled(arguments.test)
    with tempfile.TemporaryDirectory() as folder:
        rows = speeds(arguments, test[: arguments.scored], Path(folder))
        if arguments.output:
            arguments.output.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        print_speeds(rows)
        if arguments.starts:
            print_first_answers(arguments, test[0].text, Path(folder))


if __name__ == "__main__":
    main()
