"""Batch what comes down a pipe, without keeping a slow writer waiting for a full batch."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from globalpointer_ner.chunking import Chunk, chunked
from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.files import STANDARD_INPUT
from globalpointer_ner.io.sources import read_to_tag, source_files

T = TypeVar("T")
# How long a batch's first item waits for others. A fast writer fills the next batch while this one is tagged.
_MAX_WAIT_SECONDS = 0.02
# A wait for a lock misses a Ctrl+C that comes just as it begins, and on Windows any. So none lasts longer than this.
_WAKE_SECONDS = 0.2


def document_batches(sources: Sequence[Source], findings: Findings) -> Iterator[list[Document]]:
    """The texts to tag, in batches. Those from a pipe are what has arrived."""
    for piped, group in groupby(sources, reads_a_pipe):
        documents = (each for source in list(group) for each in read_to_tag(source, findings, len(sources) > 1))
        yield from (stream_batches if piped else chunked)(documents, lambda document: len(document.text))


def reads_a_pipe(source: Source) -> bool:
    return any(map(is_pipe, source_files(source)))


def is_pipe(path: Path) -> bool:
    """Whether it is standard input, a named pipe or a terminal, which can be read only once and may be slow."""
    return str(path) == STANDARD_INPUT or not (path.is_file() or path.is_dir())


def stream_batches(items: Iterable[T], characters: Callable[[T], int]) -> Iterator[list[T]]:
    """The items in batches, each being what has arrived since the last.

    A thread reads at most one full batch ahead. An error in reading is raised after the items before it.
    """
    batch = Chunk(characters)
    changed = threading.Condition()
    ended = abandoned = False
    failure: BaseException | None = None

    def read() -> None:
        nonlocal ended, failure
        try:
            for item in items:
                with changed:
                    batch.add(item)
                    if len(batch.items) == 1 or batch.full:
                        changed.notify()
                    changed.wait_for(lambda: abandoned or not batch.full)
                    if abandoned:
                        return
        except BaseException as error:
            failure = error
        with changed:
            ended = True
            changed.notify()

    def next_batch() -> list[T]:
        with changed:
            while not (ended or batch.items):
                changed.wait(_WAKE_SECONDS)
            changed.wait_for(lambda: ended or batch.full, _MAX_WAIT_SECONDS)
            changed.notify()
            return batch.take()

    # A daemon, since nothing can wake it from a pipe that stays silent.
    threading.Thread(target=read, name="gpner-reader", daemon=True).start()
    try:
        yield from iter(next_batch, [])
    finally:
        with changed:
            abandoned = True
            changed.notify()
    if failure:
        raise failure
