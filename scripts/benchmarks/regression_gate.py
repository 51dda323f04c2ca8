"""How often `evaluate --fail-if-worse` fails a model that differs only by its seed, and how often a damaged one.

    python scripts/benchmarks/regression_gate.py TRAIN TEST... --work DIR --sample 3000 --steps 500 --seeds 8

Predictions are kept in the work folder, so a second call trains nothing.
"""

import argparse
import random
from itertools import permutations
from pathlib import Path
from statistics import fmean, stdev

import globalpointer_ner as gp

ENCODER = "google/bert_uncased_L-2_H-128_A-2"


def predictions(arguments, seed, tests):
    """One model's entities for each test file."""
    run = arguments.work / f"seed-{seed}"
    files = [arguments.work / f"seed-{seed}-{Path(name).name}.jsonl" for name in tests]
    if not all(file.exists() for file in files):
        config = {
            "output_dir": run,
            "seed": seed,
            "data": {"train": {"path": arguments.train, "sample": arguments.sample}},
            "model": {"encoder": ENCODER},
            "training": {"max_steps": arguments.steps, "eval_steps": "end"},
        }
        recognizer = gp.train(config, overwrite=True, progress=False).recognizer
        for file, documents in zip(files, tests.values(), strict=True):
            found = recognizer.tag(documents)
            gp.write_documents([gp.Document(each.text, tuple(next(found))) for each in documents], file)
    return [[each.spans for each in gp.read_documents(file)] for file in files]


def damaged(found, label, fraction):
    """Without this fraction of one label's predictions, or of all labels'."""
    generator = random.Random(0)
    return [[span for span in own if label not in (None, span.label) or generator.random() > fraction] for own in found]


def report(name, documents, seeds):
    scores = [gp.Evaluation(documents, found) for found in seeds]
    print(f"{name}: F1 {100 * fmean(each.f1 for each in scores):.1f} ± {100 * stdev(each.f1 for each in scores):.1f}")
    pairs = [gp.Evaluation(documents, one, other).comparison for one, other in permutations(seeds, 2)]
    differences = [[pair.overall, *pair.labels.values()] for pair in pairs]
    plain = sum(any(each.difference < 0 and each.p_value < 0.05 for each in own) for own in differences)
    print(
        f"  of {len(pairs)} pairs of seeds, {sum(pair.worse for pair in pairs)} fail; {plain} have a fall at p < 0.05"
    )
    neighbours = list(zip(seeds, [*seeds[1:], seeds[0]], strict=True))
    for labels, fractions in (([None], (0.05, 0.1)), (list(scores[0].labels), (0.1, 0.25))):
        for fraction in fractions:
            falls, caught = [], []
            for label in labels:
                for one, other in neighbours:
                    pair = gp.Evaluation(documents, damaged(one, label, fraction), other).comparison
                    falls.append(-100 * (pair.labels[label] if label else pair.overall).difference)
                    caught.append(pair.worse)
            which = "all labels" if labels == [None] else "one label"
            print(f"  {fraction:.0%} of {which} lost, {fmean(falls):.1f} points: {sum(caught)} of {len(caught)} fail")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("tests", nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--sample", type=int, default=3000, help="training sentences")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--seeds", type=int, default=8)
    arguments = parser.parse_args()
    tests = {name: gp.read_documents(name) for name in arguments.tests}
    seeds = [predictions(arguments, seed, tests) for seed in range(arguments.seeds)]
    for number, (name, documents) in enumerate(tests.items()):
        report(name, documents, [own[number] for own in seeds])


if __name__ == "__main__":
    main()
