"""A loaded model and its files."""

import shutil

import pytest

from globalpointer_ner import Recognizer

TEXTS = ["we met Ann today .", "Kai left Oslo ."]


@pytest.mark.parametrize("kind", ["model", "exported"])
def test_a_recognizer_is_untouched_when_its_files_are_written_over(kind, request, tmp_path):
    folder = shutil.copytree(request.getfixturevalue(kind), tmp_path / "copy")
    recognizer = Recognizer.load(folder)
    before = recognizer.predict(TEXTS), recognizer.fingerprint
    for file in folder.iterdir():
        with file.open("r+b") as stream:
            stream.write(bytes(file.stat().st_size))
    assert all(before[0]) and (recognizer.predict(TEXTS), recognizer.fingerprint) == before
