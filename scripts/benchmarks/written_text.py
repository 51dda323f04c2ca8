"""How models fare when a corpus is written in other ways: in one case, on lines, wrapped, and as lists of names.

python scripts/benchmarks/written_text.py MODEL... [--data dataset:conll2002-nl:dev] [--sentences N]
"""

import argparse
import random
from collections.abc import Callable, Sequence
from itertools import accumulate

from globalpointer_ner import Recognizer
from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.sources import read_documents
from globalpointer_ner.training.augmentation import join, recase, wrap

NAMES, LISTED, PAGE = 400, 5, 10
# What stands before a list, between its names, after it, and between the words of a name.
LISTS = {
    "one a line": ("", "\n", "", " "),
    "blank lines": ("", "\n\n", "", " "),
    "bullets": ("Present:\n- ", "\n- ", "\n", " "),
    "table cells": ("<table><tr><td>", "</td><td>", "</td></tr></table>", "&nbsp;"),
}


def rewritten(sentences: Sequence[Document]) -> dict[str, list[Document]]:
    def pages(gap: str) -> list[Document]:
        return [join(sentences[start : start + PAGE], gap) for start in range(0, len(sentences), PAGE)]

    def cased(case: Callable[[str], str]) -> list[Document]:
        return [recase(sentence, case) for sentence in sentences]

    ways = {"as written": list(sentences), "lower case": cased(str.lower), "capitals": cased(str.upper)}
    ways |= {"pages": pages(" "), "a sentence a line": pages("\n")}
    return ways | {f"wrapped at {width}": [wrap(page, width) for page in pages(" ")] for width in (72, 40, 25)}


def f1(recognizer: Recognizer, documents: Sequence[Document]) -> float:
    right = total = 0
    for document, found in zip(documents, recognizer.stream(each.text for each in documents), strict=True):
        right += len({span.key for span in document.spans} & {entity.key for entity in found})
        total += len(document.spans) + len(found)
    return 200 * right / total


def names_found(recognizer: Recognizer, groups: Sequence[Sequence[str]], layout: tuple[str, str, str, str]) -> int:
    before, gap, after, space = layout
    groups = [[name.replace(" ", space) for name in group] for group in groups]
    count = 0
    for group, found in zip(groups, recognizer.stream(before + gap.join(each) + after for each in groups), strict=True):
        starts = accumulate((len(name) + len(gap) for name in group), initial=len(before))
        wanted = {(start, start + len(name), "PER") for start, name in zip(starts, group, strict=False)}
        count += len(wanted & {entity.key for entity in found})
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--data", default="dataset:conll2003:test")
    parser.add_argument("--sentences", type=int, help="score only the first ones")
    arguments = parser.parse_args()
    sentences = list(read_documents(Source(path=arguments.data), Findings()))
    people = {each.text[span.start : span.end] for each in sentences for span in each.spans if span.label == "PER"}
    full_names = sorted(name for name in people if " " in name)
    names = random.Random(0).sample(full_names, min(NAMES, len(full_names)))
    groups = [names[start : start + LISTED] for start in range(0, len(names), LISTED)]
    ways = rewritten(sentences[: arguments.sentences])
    for model in arguments.models:
        recognizer = Recognizer.load(model, threads=1)
        scores = [f"{way} {f1(recognizer, documents):.1f}" for way, documents in ways.items()]
        counts = [f"alone {names_found(recognizer, [[name] for name in names], ('', '', '', ' '))}"]
        counts += [f"{way} {names_found(recognizer, groups, layout)}" for way, layout in LISTS.items()]
        print(f"{model}\n  F1: {', '.join(scores)}\n  of {len(names)} names: {', '.join(counts)}", flush=True)


if __name__ == "__main__":
    main()
