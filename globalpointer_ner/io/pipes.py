"""Input that can be read only once, and whose writer may be waiting for an answer."""

import io
import select
import sys
import time
from typing import Any

_HEAD_BYTES = 1 << 20
_WAIT_SECONDS = 0.1


def standard_input() -> Any:
    """Standard input, unbuffered: a thread that waits in `sys.stdin.buffer` holds a lock that Python needs to exit."""
    try:
        return io.FileIO(sys.stdin.fileno(), closefd=False)
    except OSError:
        return sys.stdin.buffer


class Pipe(io.RawIOBase):
    """A stream whose start can be looked at before it is read. Closing it leaves the stream open.

    Attributes:
        head: What arrives with the first line, or just after it.
        paused: The writer stopped there for now.
    """

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.head = b""
        self.paused = False
        deadline = None
        while len(self.head) < _HEAD_BYTES and not self.paused and (block := stream.read(1 << 16)):
            self.head += block
            if deadline is None and b"\n" in self.head.lstrip():
                deadline = time.monotonic() + _WAIT_SECONDS
            self.paused = deadline is not None and not _has_more(stream, deadline)
        self._ended = not block
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # A terminal that has been read to its end would wait for more.
        return self._unread.readinto(buffer) or (0 if self._ended else int(self._stream.readinto(buffer)))


def _has_more(stream: Any, deadline: float) -> bool:
    try:
        return bool(select.select([stream], [], [], max(0, deadline - time.monotonic()))[0])
    except OSError:  # Not a file of the system's, or Windows, which cannot ask a pipe.
        return not isinstance(stream, io.FileIO)
