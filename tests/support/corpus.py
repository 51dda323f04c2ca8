"""A toy corpus that a random encoder learns in seconds, and the public data where it is present."""

import json
import os
import random
from pathlib import Path

import pytest

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.sources import read_documents

ROOT = Path(__file__).parents[2]
PUBLIC = Path(os.environ.get("GPNER_DATA_DIR") or ROOT.parent / "shared" / "data")
needs_public_data = pytest.mark.skipif(
    not (PUBLIC / "checksums.tsv").exists(), reason="needs the public corpora; GPNER_DATA_DIR names their folder"
)

PEOPLE = ["Mira Voss", "Ann", "Tomas Berg", "Lena", "Omar Said", "Kai"]
PLACES = ["Oslo", "Lima", "New Town", "Ghent", "Cairo"]
FRAMES = {
    "en": [
        "{PER} left {LOC} .",
        "we met {PER} today .",
        "{PER} works at {ORG} .",
        "it rains in {LOC} .",
        "all is well .",
    ],
    "de": [
        "{PER} verliess {LOC} .",
        "wir trafen {PER} heute .",
        "{PER} dient bei {ORG} .",
        "es regnet um {LOC} .",
        "gut .",
    ],
}


def toy_documents(count, seed=0, language="en"):
    """The same seed gives translations of the same sentences."""
    generator, documents = random.Random(seed), []
    for _ in range(count):
        text, spans = "", []
        for word in generator.choice(FRAMES[language]).split():
            start = len(text)
            if word.startswith("{"):
                name = generator.choice(PEOPLE if word == "{PER}" else PLACES)
                text += f"Bank of {name}" if word == "{ORG}" else name
                spans.append(Span(start, len(text), word[1:-1]))
                spans += [Span(len(text) - len(name), len(text), "LOC")] * (word == "{ORG}")
            else:
                text += word
            text += " "
        documents.append(Document(text.strip(), tuple(spans)))
    return documents


def write_jsonl(path, records):
    def plain(each):
        if not isinstance(each, Document):
            return each
        return {"text": each.text, "entities": [{"start": s.start, "end": s.end, "label": s.label} for s in each.spans]}

    path.write_text("".join(json.dumps(plain(each)) + "\n" for each in records), encoding="utf-8")
    return path


def read(path, findings=None, **options):
    return list(read_documents(Source(path=str(path), **options), Findings() if findings is None else findings))


def mentions(document):
    return [(document.text[span.start : span.end], span.label) for span in document.spans]
