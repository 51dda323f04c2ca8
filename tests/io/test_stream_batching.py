"""Input from a pipe. Each test waits for an answer before it gives more, so it needs no clock."""

import itertools
import json
import queue
import signal
import subprocess
import sys
import threading

import pytest

from globalpointer_ner.chunking import CHUNK_CHARACTERS
from globalpointer_ner.io.stream_batching import stream_batches

from support.corpus import ROOT
from support.running import COMMAND

EXPORT = ROOT / "tests" / "stored" / "v1" / "export"


@pytest.fixture
def start():
    """`predict -`, which is killed if it keeps a test waiting."""
    started = []

    def start(*flags):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([*COMMAND, "predict", "--model", EXPORT, "-", *flags], bufsize=0, **pipes)
        started.append((process, threading.Timer(90, process.kill)))
        started[-1][1].start()
        return process

    yield start
    for process, timer in started:
        timer.cancel()
        with process:
            process.kill()


def answer(process, line):
    process.stdin.write(line.encode() + b"\n")
    return process.stdout.readline().decode()


@pytest.mark.parametrize("line", ["we met NAME today.", '{"text": "we met NAME today."}'], ids=["text", "jsonl"])
def test_each_line_is_answered_before_the_next_is_written(start, line):
    process = start()
    for name in ("Ann", "Kai", "Ann"):
        assert [each["text"] for each in json.loads(answer(process, line.replace("NAME", name)))["entities"]] == [name]
    # A reader that leaves, such as `head`, ends the command although its input is still open.
    process.stdout.close()
    process.stdin.write(line.encode() + b"\n")
    assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_piped_table_is_answered_row_by_row_until_it_is_interrupted(start):
    process = start("--format=csv", "--to=tsv")
    assert answer(process, "id,text") == "id\ttext\tentities\n"
    assert answer(process, "007,") == "007\t\t[]\n"
    assert '""PER""' in answer(process, "008,we met Ann today.")
    process.send_signal(signal.SIGINT)
    assert (process.stderr.read().strip(), process.wait()) == (b"", 130)


def test_an_interrupt_that_does_not_wake_the_wait_still_ends_it():
    # `interrupt_main` only sets Python's flag, as does a signal that comes just before the wait.
    program = """
import _thread, queue, threading
from globalpointer_ner.io.stream_batching import stream_batches
threading.Timer(0.5, _thread.interrupt_main).start()
next(stream_batches(iter(queue.SimpleQueue().get, None), len))
"""
    assert (
        b"KeyboardInterrupt" in subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=90).stderr
    )


def test_an_endless_writer_is_read_only_one_batch_ahead():
    numbers = itertools.count()
    batches = stream_batches(numbers, lambda _: CHUNK_CHARACTERS // 2)
    given = [*next(batches), *next(batches)]
    batches.close()
    assert given == list(range(len(given))) and next(numbers) <= 6


def test_what_came_before_an_error_is_given_first():
    lines = queue.SimpleQueue()
    batches = stream_batches(map(int, iter(lines.get, None)), lambda _: 1)
    lines.put("1")
    lines.put("broken")
    assert next(batches) == [1]
    with pytest.raises(ValueError, match="broken"):
        next(batches)
