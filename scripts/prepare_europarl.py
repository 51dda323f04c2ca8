"""Divide the parallel Europarl sentences in two: 400 to learn from without their labels, and the rest to score on.

python scripts/prepare_europarl.py runs/europarl-data
"""

import argparse
from pathlib import Path

import globalpointer_ner as gp

UNLABELLED = 400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)
    for language in ("en", "de"):
        documents = gp.read_documents(f"dataset:europarl-{language}:test")
        gp.write_documents(documents[:UNLABELLED], folder / f"{language}.raw.jsonl")
        gp.write_documents(documents[UNLABELLED:], folder / f"{language}.test.jsonl")


if __name__ == "__main__":
    main()
