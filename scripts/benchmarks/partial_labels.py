"""F1 from labels that cover less than everything, with tiny BERT on 4,000 CoNLL-2003 sentences.

python scripts/benchmarks/partial_labels.py --split test --seeds 3
"""

import argparse
import json
import random
import tempfile
from dataclasses import replace
from statistics import fmean, stdev
from typing import Any

import globalpointer_ner as gp
from globalpointer_ner.cli.allocator import keep_freed_memory
from globalpointer_ner.config import apply_overrides, parse_override
from globalpointer_ner.evaluation.scores import Counts

ENCODER = "google/bert_uncased_L-2_H-128_A-2"
FIRST, SECOND = ["PER", "LOC"], ["ORG", "MISC"]
OLD, NEW = ["PER", "LOC", "ORG"], ["MISC"]
ARMS = ["all", "two sources", "a third", "a third, gaps in dev", "dictionary", "old", "added label"]
ARMS += ["gold and a third", "gold and a weak third"]


def only(documents: list[gp.Document], labels: list[str]) -> list[gp.Document]:
    return [replace(each, entities=tuple(s for s in each.spans if s.label in labels)) for each in documents]


def thinned(documents: list[gp.Document], by_mention: bool = False) -> list[gp.Document]:
    """A random third of the entities or, like a dictionary, all those of a random third of the names."""
    generator = random.Random(0)

    def marked(mention: str) -> bool:
        return (random.Random(mention) if by_mention else generator).random() < 1 / 3

    return [replace(d, entities=tuple(s for s in d.spans if marked(d.text[s.start : s.end]))) for d in documents]


def data_of(arm: str, train: list[gp.Document], dev: list[gp.Document], declared: bool) -> dict[str, Any]:
    def source(documents: list[gp.Document], **coverage: Any) -> dict[str, Any]:
        return {"documents": documents, **(coverage if declared else {})}

    if arm == "two sources":
        halves = (train[::2], FIRST), (train[1::2], SECOND)
        return {"train": [source(only(half, labels), labels=labels) for half, labels in halves], "dev": dev}
    if arm == "old":
        return {"train": only(train[::2], OLD), "dev": only(dev, OLD)}
    if arm == "added label":
        return {"train": source(only(train[1::2], NEW), labels=NEW), "dev": source(only(dev, NEW), labels=NEW)}
    if arm.startswith("gold and"):
        rest = thinned([each for number, each in enumerate(train) if number % 100])
        declaration = {"weak": True} if "weak" in arm else {"complete": False}
        return {"train": [{"documents": train[::100]}, source(rest, **declaration)], "dev": dev}
    if arm == "all":
        return {"train": train, "dev": dev}
    gaps = source(thinned(dev), complete=False) if "gaps" in arm else dev
    return {"train": source(thinned(train, arm == "dictionary"), complete=False), "dev": gaps}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS, help="`added label` needs `old` before it.")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--undeclared", action="store_true", help="The sources do not say what they cover.")
    arguments = parser.parse_args()
    keep_freed_memory()
    train = gp.read_documents("dataset:conll2003:train", sample=4000)
    dev = gp.read_documents("dataset:conll2003:dev", sample=1000)
    scored = gp.read_documents(f"dataset:conll2003:{arguments.split}")
    with tempfile.TemporaryDirectory() as folder:
        for arm in arguments.arms:
            results = []
            for seed in range(arguments.seeds):
                settings = {
                    "output_dir": f"{folder}/{arm}/{seed}",
                    "seed": seed,
                    "data": data_of(arm, train, dev, not arguments.undeclared),
                    "model": {"start_from": f"{folder}/old/{seed}"} if arm == "added label" else {"encoder": ENCODER},
                    "training": {"epochs": 5, "eval_steps": "end"},
                }
                run = gp.train(apply_overrides(settings, map(parse_override, arguments.set)))
                scores = gp.evaluate(run.recognizer, scored)
                old = sum((scores.labels[label] for label in OLD), Counts())
                results.append((scores.precision, scores.recall, scores.f1, old.f1))
            means = {
                name: f"{100 * fmean(values):.1f}" + (f" ± {100 * stdev(values):.1f}" if len(values) > 1 else "")
                for name, values in zip(
                    ("precision", "recall", "F1", "old labels"), zip(*results, strict=True), strict=True
                )
            }
            print(arm, json.dumps(means, ensure_ascii=False), f"threshold {run.summary['threshold']}", flush=True)


if __name__ == "__main__":
    main()
