"""Publish a file or folder by rename, so that it appears whole or not at all."""

import ctypes
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from globalpointer_ner.storage.locks import temporary_lock

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
_DARWIN_RENAME_SWAP = 2
# A draft, or the lock that its writer holds.
_DRAFT = re.compile(r"\.(?P<target>.+)\.[0-9]{1,9}\.(partial|writing)", re.DOTALL)


@contextmanager
def write_file(path: Path) -> Iterator[TextIO]:
    """A UTF-8 stream whose content replaces `path` if the block ends without an error."""
    with write_path(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield stream


@contextmanager
def write_path(path: Path) -> Iterator[Path]:
    """Where to write a file that replaces `path` if the block ends without an error."""
    if path.exists() and not path.is_file():  # /dev/null or a named pipe must not be replaced.
        try:
            yield path
        except OSError as error:
            error.filename = error.filename or str(path)
            raise
        return
    with _staged(path) as (draft, target):
        yield draft
        _sync(draft)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_json(path: Path, value: Any) -> None:
    """Write a JSON file, whole or not at all."""
    with write_file(path) as stream:
        stream.write(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


@contextmanager
def write_folder(path: Path, keep: Callable[[Path, Path], Iterable[tuple[Path, str]]] | None = None) -> Iterator[Path]:
    """An empty folder that replaces `path` if the block ends without an error.

    Args:
        keep: Given the old folder and the new, it names what to carry over, and what to call each in the new.
    """
    with _staged(path) as (draft, target):
        _restore(target)
        draft.mkdir()
        # The new folder shows the umask, which cannot be read without setting it. safetensors writes 0600 regardless.
        mode = draft.stat().st_mode & 0o666
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                _sync(file)
                with suppress(OSError):  # Some file systems have no modes.
                    file.chmod(mode)
        if target.is_dir():
            # Linked and not moved, so that at every moment they are in the folder that has the name.
            for source, name in list(keep(target, draft)) if keep else ():
                _duplicate(source, draft / name)
            shutil.copymode(target, draft)
        if not target.exists():
            draft.rename(target)
        elif not _exchange(draft, target):
            target.rename(_previous(target))
            draft.rename(target)
            _remove(_previous(target))


def recover(folder: Path) -> None:
    """Tidy a folder whose writer was killed. The caller must be its only writer."""
    for previous in folder.glob(".*.previous"):
        _restore(previous.with_name(previous.name[1:].removesuffix(".previous")))
    for path in folder.glob(".*"):
        if _DRAFT.fullmatch(path.name):
            _remove(path)


@contextmanager
def _staged(path: Path) -> Iterator[tuple[Path, Path]]:
    """A free name for a draft, and the real path that it is to replace."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(target)
    draft = target.with_name(f".{target.name}.{secrets.randbelow(10**9)}.partial")
    with temporary_lock(draft.with_suffix(".writing")):
        try:
            yield draft, target
        except OSError as error:
            # A full disk names no file, and the draft's name would mean nothing to the user.
            if error.errno and (error.filename is None or str(error.filename).startswith(str(draft))):
                error.filename = str(path)
            raise
        finally:
            _remove(draft)


def _clear_abandoned(target: Path) -> None:
    """Remove the drafts of `target` whose writers were killed."""
    for path in target.parent.glob(".*"):
        parts = _DRAFT.fullmatch(path.name)
        if parts and parts["target"] == target.name:
            # Another user's draft may be beyond our rights.
            with temporary_lock(path.with_suffix(".writing")) as abandoned, suppress(OSError):
                if abandoned:
                    _remove(path.with_suffix(".partial"))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _restore(target: Path) -> None:
    """Finish or undo a replacement of a folder that was cut short between its two renames."""
    previous = _previous(target)
    if not previous.is_dir():
        return
    if target.exists():
        _remove(previous)
    else:
        previous.rename(target)


def _duplicate(source: Path, target: Path) -> None:
    if source.is_symlink():
        target.symlink_to(source.readlink())
    elif source.is_dir():
        target.mkdir()
        for child in source.iterdir():
            _duplicate(child, target / child.name)
        shutil.copystat(source, target)
    else:
        try:
            target.hardlink_to(source)
        except OSError:
            shutil.copy2(source, target)


def _previous(path: Path) -> Path:
    return path.with_name(f".{path.name}.previous")


def _sync(file: Path) -> None:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can. A plain rename cannot replace a full folder."""
    if sys.platform == "win32":
        return False
    libc = ctypes.CDLL(None)
    one = os.fsencode(first)
    other = os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _RENAME_EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, _DARWIN_RENAME_SWAP) == 0
