"""File locks, which say that a writer is at work. The system frees a lock when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from globalpointer_ner.errors import UsageError

LOCK_FILE = ".lock"


@contextmanager
def locked_folder(folder: Path, writer: str, setting: str) -> Iterator[None]:
    """Make the folder, and hold it for this process.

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


@contextmanager
def temporary_lock(path: Path) -> Iterator[bool]:
    """Try for a lock whose file goes when the block ends. False if another holds it, or the file system has none."""
    lock = filelock.FileLock(path)
    held_by_another = False
    try:
        lock.acquire(timeout=0)
    except OSError as error:
        held_by_another = isinstance(error, filelock.Timeout)
    try:
        yield lock.is_locked
    finally:
        lock.release()  # First, since Windows cannot remove an open file.
        if not held_by_another:
            with suppress(OSError):
                path.unlink()
