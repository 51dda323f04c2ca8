import json
import os
import signal
import subprocess
import sys
import time

import pytest

from globalpointer_ner.cli.app import main

from support.corpus import write_jsonl
from support.running import COMMAND, gpner

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def redirected(path, monkeypatch, *arguments):
    """The exit status of a command whose standard output goes to a file."""
    with path.open("a") as stream, monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(sys, "stdout", stream)
        main(list(map(str, arguments)))
    return stop.value.code


def test_output_that_is_redirected_into_the_input_folder_is_not_read(tmp_path, monkeypatch):
    write_jsonl(tmp_path / "a.jsonl", [{"text": "Ann"}])
    output = write_jsonl(tmp_path / "all.jsonl", [{"text": "earlier"}])

    assert redirected(output, monkeypatch, "convert", tmp_path) == 0
    assert redirected(output, monkeypatch, "convert", output) == 2
    assert [json.loads(line)["text"] for line in output.read_text().splitlines()] == ["earlier", "Ann"]


def test_the_suffix_names_the_format(tmp_path):
    given = write_jsonl(tmp_path / "a.jsonl", [{"text": "Ann", "entities": []}])

    assert gpner("convert", given, "--output", tmp_path / "a.conll").status == 0
    assert "Ann\tO\n" in (tmp_path / "a.conll").read_text()
    assert gpner("convert", given, "--output", tmp_path / "a.iob").status == 0
    assert (tmp_path / "a.iob").read_text() == (tmp_path / "a.conll").read_text()
    gpner("convert", given, "--output", tmp_path / "a.xlsx").refused("--to")
    gpner("convert", given, "--output", tmp_path / "a.dat").refused("--to")
    gpner("predict", "--model=none", given, "--output", tmp_path / "a.spacy").refused("cannot write .spacy")
    gpner("convert", given, "--to=jsonl", "--output", tmp_path / "a.jsonl.zip").refused(".gz")


@posix_only
def test_a_failed_write_names_its_path(tmp_path):
    import resource

    given = write_jsonl(tmp_path / "a.jsonl", [{"text": "Ann " * 100}] * 100)
    done = subprocess.run(
        [*COMMAND, "convert", given, "--output", tmp_path / "b.jsonl"],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )

    assert (done.returncode, done.stderr) == (1, f"error: {tmp_path / 'b.jsonl'}: File too large\n")
    assert list(tmp_path.iterdir()) == [given]


@posix_only
def test_sigterm_leaves_no_draft(tmp_path):
    with subprocess.Popen(
        [*COMMAND, "convert", "-", "--output", tmp_path / "a.jsonl"], stdin=subprocess.PIPE
    ) as process:
        while process.poll() is None and not list(tmp_path.glob(".*.partial")):
            time.sleep(0.05)
        process.terminate()

        assert process.wait() == -signal.SIGTERM
    assert not list(tmp_path.iterdir())
