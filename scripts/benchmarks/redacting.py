"""How many person mentions leak from MultiLeg's court files, each read as one plain text.

    python scripts/benchmarks/redacting.py split MultiLeg-dataset runs/multileg
    gpner train --config scripts/benchmarks/experiments/multileg-en.yaml
    python scripts/benchmarks/redacting.py measure runs/multileg/en.test.jsonl --model runs/multileg-en

MultiLeg is by Tilde, under CC BY 4.0: https://github.com/tilde-nlp/MultiLeg-dataset
"""

import argparse
import json
import subprocess
from pathlib import Path

from globalpointer_ner import Document, Entity, Span, load_tagger, redact, write_documents
from globalpointer_ner.api.documents import read_documents
from globalpointer_ner.redaction.edits import Edit
from globalpointer_ner.redaction.leaks import THRESHOLDS, measure_leaks
from globalpointer_ner.redaction.thresholds import DEFAULT_THRESHOLD, default_threshold
from globalpointer_ner.taggers.protocol import Tagger

LABEL = "PER"


class Replay(Tagger):
    """Gives entities that were found once, so that each threshold needs no further pass of the model."""

    labels = (LABEL,)

    def __init__(self, entities_by_text):
        self.entities_by_text = entities_by_text

    def tag(self, documents, *, threshold=None):
        return (self.entities_by_text[document.text] for document in documents)


def split(corpus, folder):
    """Every fifth training file is dev. The corpus has a record for each line, and training reads it so."""
    folder.mkdir(parents=True, exist_ok=True)
    for language in ("en", "pl", "sv"):
        files = sorted((corpus / language / "train").glob("*.jsonl"))
        dev = files[4::5]
        for name, own in (("train", [file for file in files if file not in dev]), ("dev-lines", dev)):
            lines = (line for file in own for line in file.read_bytes().splitlines())
            (folder / f"{language}.{name}.jsonl").write_bytes(b"".join(line + b"\n" for line in lines))
        for name, own in (("dev", dev), ("test", sorted((corpus / language / "test").glob("*.jsonl")))):
            write_documents(map(whole_file, own), folder / f"{language}.{name}.jsonl")


def whole_file(path):
    text = ""
    spans = []
    for line in read_documents(path):
        spans += [Span(len(text) + span.start, len(text) + span.end, span.label) for span in line.spans]
        text += line.text + "\n"
    return Document(text, tuple(spans), id=path.name)


def model_entities(model, texts):
    """Each text's entities, the model's own threshold, and that of `redact`."""
    tagger = load_tagger(model, precision="auto")
    thresholds = dict.fromkeys(tagger.labels, 1 - 1e-12) | {LABEL: min(THRESHOLDS)}
    return tagger.predict(texts, threshold=thresholds), tagger.thresholds[LABEL], default_threshold(tagger, LABEL)


def presidio_entities(python, texts):
    script = Path(__file__).parent / "contenders" / "presidio_persons.py"
    answer = subprocess.run([python, script], input=json.dumps(texts), stdout=subprocess.PIPE, text=True, check=True)
    found = zip(texts, json.loads(answer.stdout), strict=True)
    return (
        [[Entity(start, end, LABEL, text[start:end], 1.0) for start, end in own] for text, own in found],
        0.0,
        DEFAULT_THRESHOLD,
    )


def show(name, report):
    low, high = report.leak_interval
    leaks = f"{len(report.leaks)} of {report.mentions} leak ({report.leak_rate:.1%}, {low:.1%} to {high:.1%})"
    print(f"{name}: {leaks} in {len(report.leaking_documents)} files; {1 - report.hidden_rate:.2%} of other words stay")


def measure(data, model, presidio, thresholds):
    documents = read_documents(data)
    texts = [document.text for document in documents]
    found, own_threshold, default = presidio_entities(presidio, texts) if presidio else model_entities(model, texts)
    edits = ([Edit(each.start, each.end, "") for each in own if each.score > own_threshold] for own in found)
    show("its own entities", measure_leaks(documents, edits, [LABEL]))
    replay = Replay(dict(zip(texts, found, strict=True)))
    for threshold in thresholds or [default]:
        show(f"redact at {threshold}", redact(replay, data=documents, threshold=threshold).report)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    splitting = commands.add_parser("split")
    splitting.add_argument("corpus", type=Path)
    splitting.add_argument("folder", type=Path)
    splitting.set_defaults(run=split)
    measuring = commands.add_parser("measure")
    measuring.add_argument("data", type=Path)
    system = measuring.add_mutually_exclusive_group(required=True)
    system.add_argument("--model")
    system.add_argument("--presidio", metavar="PYTHON", help="The Python of an environment that has Presidio.")
    measuring.add_argument("--thresholds", type=float, nargs="+")
    measuring.set_defaults(run=measure)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)
