"""What a CoNLL-2003 model forgets when it is trained on from, with its run at hand and without.

python scripts/benchmarks/training_on.py RUN TEST_FILE WIKIGOLD_FILE
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

import globalpointer_ner as gp
from globalpointer_ner.cli.allocator import keep_freed_memory

# Model-labelled, with names that a news model mostly takes for something else.
CORRECTIONS = [
    ("We moved our servers to Jordan Lake last spring .", "Jordan Lake", "ORG"),
    ("Paris called her brother on Sunday .", "Paris", "PER"),
    ("The invoice from Madrid was paid late .", "Madrid", "ORG"),
    ("Our customer Sydney Brook asked for a refund .", "Sydney Brook", "PER"),
    ("Please send the parcel to Velmo .", "Velmo", "LOC"),
]


def marked(text: str, pattern: str, label: str) -> gp.Document:
    return gp.Document(text, tuple(gp.Span(*match.span(), label) for match in re.finditer(pattern, text)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("test")
    parser.add_argument("wikigold")
    arguments = parser.parse_args()
    keep_freed_memory()
    test = gp.read_documents(arguments.test)[::3]
    wikipedia = gp.read_documents(arguments.wikigold)
    new_data = {
        "5 corrections": [marked(*correction) for correction in CORRECTIONS],
        "72 Wikipedia sentences": wikipedia[:720:10],
        "only a new label": [marked(each.text, r"\b(1[89]|20)\d\d\b", "YEAR") for each in wikipedia[1:720:10]],
    }
    earlier = gp.Recognizer.load(arguments.run)
    print(f"before: F1 {100 * gp.evaluate(earlier, test).f1:.1f}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        alone = shutil.copytree(arguments.run / "model", Path(folder) / "alone")
        for name, documents in new_data.items():
            for kind, start in (("with its run", arguments.run), ("alone", alone)):
                config = {"output_dir": f"{folder}/run", "data": {"train": documents}, "model": {"start_from": start}}
                run = gp.train(config, overwrite=True)
                old = gp.evaluate(run.recognizer, test, labels=earlier.labels).f1
                *_, new = run.summary["start_from"].values()
                learned = f"{100 * new['before']:.0f} to {100 * new['after']:.0f}"
                print(f"{name}, {kind}: old F1 {100 * old:.1f}; new {learned}", flush=True)


if __name__ == "__main__":
    main()
