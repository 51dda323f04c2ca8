import json

import pytest

from globalpointer_ner import redact
from globalpointer_ner.taggers.words import WordTagger

from support.taggers import tagger_file


@pytest.fixture
def redacted(tmp_path):
    """Redacts one file's content with a list of names. Bytes give bytes, and text gives text."""

    def run(content, names=("Mira Voss",), name="a.txt", **settings):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        tagger = WordTagger(names if isinstance(names, dict) else {"PER": names})
        [copy] = redact(tagger, path, tmp_path / "out", **settings).files
        return copy.read_bytes() if isinstance(content, bytes) else copy.read_bytes().decode()

    return run


@pytest.fixture
def people(tmp_path):
    return tagger_file(tmp_path, "- words: " + json.dumps({"PER": ["Mira Voss", "Tomas Berg"], "LOC": ["Oslo"]}))
