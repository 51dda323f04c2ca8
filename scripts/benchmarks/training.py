"""Train gpner and its peers for equal time, on a config's encoder and data. Prints speed, peak memory and F1.

python scripts/benchmarks/training.py --config configs/conll2003-quick.yaml --peers PYTHON
"""

import argparse
import json
import math
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import words
from turns import Contender, print_table, race

from globalpointer_ner.config import load_config
from globalpointer_ner.corpus.splits import read_splits
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.encoding.pretrained import load_pretrained
from globalpointer_ner.errors import Findings
from globalpointer_ner.evaluation.scores import score

DEV_SENTENCES = 1100
# Name: script, its settings, and whether it runs in the peers' environment.
CONTENDERS: dict[str, tuple[str, dict[str, Any], bool]] = {
    "gpner": ("train_ours", {}, False),
    "grouped": ("train_tagger", {"batch": 32, "grouped": True}, False),
    "shuffled": ("train_tagger", {"batch": 32, "grouped": False}, False),
    "padded": ("train_padded", {"batch": 16}, True),
    "spanmarker": ("train_span_marker", {"batch": 8}, True),
    "multiply": ("multiply", {}, False),
    "spacy": ("train_spacy", {}, True),
    "flair": ("train_flair", {"batch": 16}, True),
}
# These need the environment of peers-flair.txt, so they run only when named.
APART = ("spacy", "flair")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", required=True)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="Change the config.")
    parser.add_argument("--peers", default=sys.executable, help="The python of an environment made from peers.txt.")
    parser.add_argument(
        "--only", nargs="+", choices=CONTENDERS, default=[name for name in CONTENDERS if name not in APART]
    )
    parser.add_argument("--seconds", type=float, default=30, help="Training time for each.")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32", help="For every contender.")
    parser.add_argument("--rate", type=float, default=2e-4, help="The peers' learning rate.")
    parser.add_argument("--batch", type=int, help="The peers' batch size, in place of each one's usual.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--every", type=int, default=1, help="Score only every nth document.")
    parser.add_argument("--keep", help="Save the token classifier or spaCy's pipeline here.")
    parser.add_argument("--vectors", default="en_core_web_lg", help="spaCy's, as a package or a folder.")
    return parser.parse_args()


def f1(documents: list[Document], result: dict[str, Any]) -> float:
    if "by_word" in result:
        return score(documents, words.spans(documents, result["by_word"]))["f1"]
    return score(documents, [[Span(*key) for key in keys] for keys in result["by_character"]])["f1"]


def main() -> None:
    arguments = parse()
    config = load_config(arguments.config, arguments.set)
    if (config.model.layers or config.training.freeze_embeddings) and {"padded", "spanmarker"} & {*arguments.only}:
        sys.exit("`padded` and `spanmarker` train the whole encoder, and this config does not; use --only.")
    splits = read_splits(config.data, Findings())
    scored = getattr(splits, arguments.split)[:: arguments.every]
    labels = sorted({span.label for document in [*splits.train, *scored] for span in document.spans})
    tokenizer = load_pretrained(config.model.encoder).backend
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokens = sum(map(len, tokenizer.encode_batch([each.text for each in splits.train], add_special_tokens=False)))
    inputs = {
        "train": words.sentences(splits.train),
        "dev": words.sentences(splits.dev[:: math.ceil(len(splits.dev) / DEV_SENTENCES)]),
        "scored": words.sentences(scored),
        "texts": [document.text for document in scored],
        "tags": ["O", *(f"{edge}-{label}" for label in labels for edge in "BI")],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, content in inputs.items():
            (Path(folder) / f"{name}.json").write_text(json.dumps(content))
        job = vars(arguments) | {"folder": folder, "encoder": config.model.encoder, "epoch_tokens": tokens}
        job |= {"epoch_words": sum(len(sentence["words"]) for sentence in inputs["train"])}
        job |= {"layers": config.model.layers, "frozen": config.training.freeze_embeddings}
        chosen = {"batch": arguments.batch} if arguments.batch else {}
        contenders = {
            name: Contender(script, job | own | chosen, arguments.peers if apart else sys.executable)
            for name, (script, own, apart) in CONTENDERS.items()
            if name in arguments.only
        }
        results = race(contenders, arguments.threads)
    limit, rows = results.pop("multiply", None), []
    speeds = {name: result["tokens"] / result["seconds"] for name, result in results.items()}
    for name, result in results.items():
        lead = f"{speeds['gpner'] / speeds[name]:.2f}×" if "gpner" in speeds else ""
        figures = f"{result['tokens'] / tokens:.2f}", f"{result['megabytes']:.0f}", f"{100 * f1(scored, result):.2f}"
        rows.append([name, f"{speeds[name]:.0f}", lead, *figures])
    print_table(["", "Tokens/s", "gpner's lead", "Epochs", "Peak MB", f"F1, {arguments.split}"], rows)
    if limit and "gpner" in results:
        ours, most = (each["flop"] / each["seconds"] / 1e9 for each in (results["gpner"], limit))
        print(f"Useful arithmetic: {ours:.0f} of {most:.0f} GFLOP/s ({ours / most:.0%})")


if __name__ == "__main__":
    main()
