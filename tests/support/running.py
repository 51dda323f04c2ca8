"""Run the command, in this process or a new one, and set up toy runs."""

import io
import json
import logging
import os
import socket
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest
import yaml

from globalpointer_ner.cli.app import main
from globalpointer_ner.config import apply_overrides
from globalpointer_ner.errors import logger

from support.corpus import toy_documents, write_jsonl

COMMAND = [sys.executable, "-m", "globalpointer_ner"]
EVERY_METHOD = {
    "rdrop.weight": "learned",
    "vat.weight": 0.3,
    "adversary.weight": "learned",
    "adversary.hidden_size": 8,
    "adversary.start": 0,
    "translation_consistency.start": 0,
    "self_training.start": 0,
}


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def records(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    def refused(self, *words):
        """Bad input: status 2, and a message with these words."""
        assert self.status == 2, self
        assert "Traceback" not in self.err
        assert all(word in self.err for word in words), self.err


def gpner(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            return Result(stop.code, out.getvalue(), err.getvalue())
    raise AssertionError("main should always exit")


@contextmanager
def logs_to(caplog):
    """A command that ran earlier in this process has taken the logger over."""
    with pytest.MonkeyPatch.context() as patch, caplog.at_level(logging.INFO, logger.name):
        patch.setattr(logger, "handlers", [])
        patch.setattr(logger, "propagate", True)
        yield


def gpner_process(*arguments, stdin="", without=(), **environment):
    """`without` names packages that the process cannot import."""
    hide = f"import sys; sys.modules.update(dict.fromkeys({list(without)})); import globalpointer_ner.__main__"
    command = [sys.executable, "-c", hide, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=os.environ | environment)
    return Result(done.returncode, done.stdout, done.stderr)


def toy_config(folder, encoder, changes=None):
    """Writes toy data and a config for it. The run goes to `folder / "run"`."""
    folder.mkdir(exist_ok=True, parents=True)
    settings = {
        "output_dir": str(folder / "run"),
        "data": {
            "language": "en",
            "train": str(write_jsonl(folder / "train.jsonl", toy_documents(120))),
            "dev": str(write_jsonl(folder / "dev.jsonl", toy_documents(40, seed=1))),
        },
        "model": {"encoder": str(encoder), "head_size": 16, "max_length": 32, "max_span": 6},
        "training": {
            "device": "cpu",
            "max_steps": 6,
            "batch_tokens": 128,
            "learning_rate": 0.01,
            "head_learning_rate": 0.01,
            "log_steps": 1,
        },
    }
    changes = changes or {}
    if any(key.startswith(("vat", "adversary", "translation", "self_training")) for key in changes):
        sides = {name: str(write_jsonl(folder / f"{name}.jsonl", toy_documents(40, 2, name))) for name in ("en", "de")}
        settings["data"] |= {"unlabeled": {"de": sides["de"]}, "parallel": [sides]}
    (folder / "config.yaml").write_text(yaml.safe_dump(apply_overrides(settings, changes)))
    return folder / "config.yaml"


def train(folder, encoder, changes=None, *flags):
    result = gpner("train", "--config", toy_config(folder, encoder, changes), *flags)
    assert result.status == 0, result.err
    return folder / "run"


def events(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def weights(run):
    return [(run / "model" / name).read_bytes() for name in ("model.safetensors", "head.safetensors")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
