"""The lock that keeps two writers out of one folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from globalpointer_ner.errors import UsageError

LOCK_FILE = ".lock"


@contextmanager
def locked_folder(folder: Path, writer: str, setting: str) -> Iterator[None]:
    """Make the folder, and hold it for this process. The system frees the lock if the process dies.

    Args:
        writer: What writes here, such as `run`, for the error.
        setting: What names the folder, such as `output_dir`, for the error.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / LOCK_FILE).acquire(timeout=0)
    except filelock.Timeout:
        raise UsageError(f"another {writer} is writing here", str(folder), f"Choose another `{setting}`.") from None
    except OSError as error:
        raise UsageError(f"cannot be written: {error.strerror}", str(folder), f"Check `{setting}`.") from None
    with lock:
        yield
