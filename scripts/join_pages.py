"""Join a corpus's sentences by spaces into long pages, to see how a model trained on sentences copes with them.

python scripts/join_pages.py dataset:conll2003:test runs/pages.jsonl
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.formats.span_records import to_record
from globalpointer_ner.io.sources import read_labelled
from globalpointer_ner.storage import atomic


def pages(sentences: Sequence[Document], words: int, gap: str = " ") -> list[Document]:
    """What is left over joins the last page, so every page has at least `words` words."""
    groups: list[list[Document]] = [[]]
    count = 0
    for sentence in sentences:
        groups[-1].append(sentence)
        count += len(sentence.text.split())
        if count >= words:
            groups.append([])
            count = 0
    if len(groups) > 1:
        groups[-2] += groups[-1]
        groups.pop()
    return [_join(group, gap) for group in groups]


def _join(sentences: Sequence[Document], gap: str) -> Document:
    spans, offset = [], 0
    for sentence in sentences:
        spans += [Span(span.start + offset, span.end + offset, span.label) for span in sentence.spans]
        offset += len(sentence.text) + len(gap)
    return Document(gap.join(sentence.text for sentence in sentences), tuple(spans))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("output", type=Path)
    parser.add_argument("--words", type=int, default=1000)
    parser.add_argument("--gap", default=" ", help="What goes between sentences.")
    arguments = parser.parse_args()
    with atomic.write_file(arguments.output) as stream:
        sentences = read_labelled([Source(path=arguments.source)], Findings())
        for page in pages(sentences, arguments.words, arguments.gap):
            stream.write(json.dumps(to_record(page)) + "\n")
