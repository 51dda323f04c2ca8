"""Publish a file or folder by rename, so that it appears whole or not at all."""

import ctypes
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_DARWIN_RENAME_SWAP = 2


@contextmanager
def write_file(path: Path) -> Iterator[TextIO]:
    """A UTF-8 stream whose content replaces `path` if the block ends without an error."""
    if path.exists() and not path.is_file():  # /dev/null or a named pipe must not be replaced.
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        return
    with _staged(path) as (draft, target):
        with draft.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        _sync(draft)
        draft.replace(target)


def write_json(path: Path, value: Any) -> None:
    with write_file(path) as stream:
        stream.write(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


@contextmanager
def write_folder(path: Path) -> Iterator[Path]:
    """An empty folder that replaces `path` if the block ends without an error."""
    with _staged(path) as (draft, target):
        draft.mkdir()
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                _sync(file)
        if not target.exists():
            draft.rename(target)
        elif not _exchange(draft, target):
            target.rename(_previous(target))
            draft.rename(target)
            remove(_previous(target))


def recover(folder: Path) -> None:
    """Tidy a folder whose writer was killed. The caller must be its only writer."""
    for previous in folder.glob(".*.previous"):
        target = previous.with_name(previous.name[1:].removesuffix(".previous"))
        if target.exists():
            remove(previous)
        else:
            previous.rename(target)
    for draft in folder.glob(".*.partial"):
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def _staged(path: Path) -> Iterator[tuple[Path, Path]]:
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.partial")
    remove(draft)
    try:
        yield draft, target
    finally:
        remove(draft)


def _previous(path: Path) -> Path:
    return path.with_name(f".{path.name}.previous")


def _sync(file: Path) -> None:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can. A plain rename cannot replace a full folder."""
    if sys.platform == "win32":
        return False
    libc, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _RENAME_EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, _DARWIN_RENAME_SWAP) == 0
