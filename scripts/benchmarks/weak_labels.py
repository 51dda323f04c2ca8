"""F1 from 130 gold sentences, alone and beside each of NoiseBench's weak sources for 4,400 sentences.

python scripts/benchmarks/weak_labels.py NOISEBENCH_FOLDER

The folder holds `clean.conll`, `llm.conll` and so on, with the same sentences. The rest are the test set.
"""

import argparse
import random
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import globalpointer_ner as gp
from globalpointer_ner.cli.allocator import keep_freed_memory

WEAK_SENTENCES = 4400
LABELS = ["PER", "LOC", "ORG", "MISC"]
ARMS = ["gold", "llm", "distant", "weak", "crowd", "nonsense"]
SMALL_ENCODER = {"encoder": "intfloat/e5-small-v2", "layers": 3}


def nonsense(document: gp.Document, generator: random.Random) -> gp.Document:
    """About one word in eight gets a label at random."""
    words = (match.span() for match in re.finditer(r"\S+", document.text))
    spans = (gp.Span(*word, generator.choice(LABELS)) for word in words if generator.random() < 0.12)
    return replace(document, entities=tuple(spans))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--minutes", type=float, help="Let gpner choose the encoder and steps for this budget.")
    arguments = parser.parse_args()
    keep_freed_memory()
    clean = gp.read_documents(arguments.folder / "clean.conll")
    generator = random.Random(0)
    gold = generator.sample(clean[:WEAK_SENTENCES], 130)
    random_labels = [nonsense(document, generator) for document in clean[:WEAK_SENTENCES]]
    for seed in arguments.seeds:
        for arm in arguments.arms:
            train: list[Any] = [{"documents": gold[:100]}]
            training: dict[str, Any] = {"eval_steps": "end", "minutes": arguments.minutes}
            if arm != "gold":
                weak = random_labels if arm == "nonsense" else gp.read_documents(arguments.folder / f"{arm}.conll")
                train.append({"documents": weak[:WEAK_SENTENCES], "weak": True})
                training["epochs"] = "auto" if arguments.minutes else 5
            with tempfile.TemporaryDirectory() as folder:
                data = {"train": train, "dev": gold[100:], "test": clean[WEAK_SENTENCES:]}
                model = {} if arguments.minutes else SMALL_ENCODER
                run = gp.train({"output_dir": folder, "seed": seed, "data": data, "model": model, "training": training})
            print(f"{arm}, seed {seed}: F1 {100 * run.summary['test']['f1']:.1f}", flush=True)


if __name__ == "__main__":
    main()
