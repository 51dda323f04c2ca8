"""Train on CoNLL-2003 with a few examples of labels that need other limits, and print each label's test recall.

python scripts/benchmarks/rare_labels.py --conll FOLDER [--plain] [--sentences N] [--steps N] [--seeds 0 1 2]

FOLDER holds eng.train, eng.testa and eng.testb. With --plain there are no extra labels, to compare F1 and CPU time.
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

import globalpointer_ner as gp

NAMES = ["anna", "peter", "maria", "jonas", "clara", "simon", "laura", "david", "emma", "oscar"]
WORDS = ["the", "supplier", "shall", "deliver", "all", "goods", "within", "time", "and", "bear", "any", "cost"]


def marked(text, **mentions):
    spans = (gp.Span(text.index(each), text.index(each) + len(each), label) for label, each in mentions.items())
    return gp.Document(text, tuple(sorted(spans)))


def address(draw):
    name = draw.choice(NAMES).title()
    lines = f"{draw.randint(1, 99)} {name} Street\nFlat {draw.randint(1, 30)}\n\n{draw.randint(10000, 99999)} Northtown"
    return marked(f"Send it to:\n\n{lines}\n\nThank you.", ADDRESS=lines)


def unit(draw):
    return marked(f"Take {draw.randint(1, 99) * 10}mg twice a day.", UNIT="mg")


def clause(draw):
    words = " ".join(["provided", "that", *draw.choices(WORDS, k=29), "hereunder"])
    return marked(f"It is agreed, {words}.", CLAUSE=words)


def invoice(draw):
    number = str(draw.randint(1000, 9999))
    return marked(
        f"Please pay invoice no {number} of ours today.", INVOICE=f"invoice no {number} of ours", NUMBER=number
    )


def crossing(draw):
    return marked(f"Room {draw.randint(1, 999)} has red cedar panels.", COLOUR="red cedar", MATERIAL="cedar panels")


def email(draw, parts=2):
    name = ".".join(draw.sample(NAMES, parts)) + "@example.org"
    return marked(f"Write to {name} for details.", EMAIL=name)


def long_email(draw):
    """An address of ten names, where training has two or three."""
    return email(draw, parts=10)


def extras(draw, training):
    counts = {address: 100, unit: 22, clause: 22, invoice: 22, crossing: 100}
    emails = [email(draw, draw.randint(2, 3)) if training else long_email(draw) for _ in range(100)]
    return [make(draw) for make, count in counts.items() for _ in range(count if training else 40)] + emails


def measure(options, seed):
    train, dev, test = (gp.read_documents(options.conll / f"eng.{name}") for name in ("train", "testa", "testb"))
    train = train[: options.sentences]
    if not options.plain:
        draw = random.Random(0)
        train += extras(draw, training=True)
        test += extras(draw, training=False)
    with tempfile.TemporaryDirectory() as folder:
        config = {
            "output_dir": folder,
            "seed": seed,
            "data": {"train": train, "dev": dev[::4]},
            "model": {"encoder": "google/bert_uncased_L-2_H-128_A-2"},
            "training": {"max_steps": options.steps, "eval_steps": "end", "threads": 1},
        }
        started = time.process_time()
        recognizer = gp.train(config, progress=False).recognizer
        trained = time.process_time()
        recognizer.predict([document.text for document in test])
        predicted = time.process_time()
        scores = gp.evaluate(recognizer, test)
    return {
        "seed": seed,
        "f1": round(100 * scores.f1, 2),
        "recall": {label: round(100 * own.recall, 1) for label, own in scores.labels.items()},
        "training_cpu_seconds": round(trained - started, 1),
        "predicting_cpu_seconds": round(predicted - trained, 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conll", type=Path, required=True)
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--sentences", type=int, help="Train on only the first ones.")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    for seed in options.seeds:
        print(json.dumps(measure(options, seed)), flush=True)
