"""Which files in a model folder are gpner's, and whether they are still as it wrote them.

People keep a `.git` or notes beside a model. `checksums.json` lists what is ours, and nothing else is ever removed.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from globalpointer_ner.errors import ModelError, first_line, logger
from globalpointer_ner.storage import atomic
from globalpointer_ner.storage.digests import digest, file_digest
from globalpointer_ner.storage.model_folder import (
    CARD_FILE,
    HEAD_FILE,
    ONNX_FILE,
    ONNX_WEIGHTS_FILE,
    SETTINGS_FILE,
    TOKENIZER_FILE,
    damaged,
)

CHECKSUMS_FILE = "checksums.json"
# People change the threshold and write in the card. The settings are validated when they are read.
_EDITABLE = (SETTINGS_FILE, CARD_FILE)
# What format 1 wrote, without a list. Its card may have been edited since, so that counts as the user's.
_UNLISTED_EXPORT = (SETTINGS_FILE, TOKENIZER_FILE, ONNX_FILE)
_UNLISTED_MODEL = (
    SETTINGS_FILE,
    TOKENIZER_FILE,
    HEAD_FILE,
    "config.json",
    "model.safetensors",
    "tokenizer_config.json",
)


@contextmanager
def publish(path: Path) -> Iterator[Path]:
    """An empty folder to save a model in. If the block ends without an error, that model replaces the one at `path`.

    Whatever else `path` holds stays there, even if the process is killed.
    """
    with atomic.write_folder(path, keep=_users_files) as draft:
        yield draft
        _write_checksums(draft, {file.name: _checksum(file) for file in sorted(draft.iterdir()) if file.is_file()})


def verify(folder: Path) -> None:
    """Refuse a model whose files have changed. Any other that is missing is reported by whatever needs it."""
    for name, expected in (_read_checksums(folder) or {}).items():
        file = folder / name
        if name in _EDITABLE or (name != ONNX_WEIGHTS_FILE and not file.exists()):
            continue
        try:
            found = _checksum(file)
        except OSError as error:
            raise damaged(file, first_line(error)) from None
        if found != expected:
            raise damaged(file, f"its content is not what {CHECKSUMS_FILE} records")


def own_files(folder: Path) -> list[Path]:
    """What gpner wrote in `folder`, apart from a card that someone has edited. Empty if it never held a model."""
    try:
        checksums = _read_checksums(folder)
    except ModelError:  # A damaged model can still be replaced.
        checksums = None
    if checksums is not None:
        card = folder / CARD_FILE
        edited = card.is_file() and _checksum(card) != checksums.get(CARD_FILE)
        names = [*(name for name in checksums if not (name == CARD_FILE and edited)), CHECKSUMS_FILE]
    elif (folder / SETTINGS_FILE).is_file():
        is_export = (folder / ONNX_FILE).exists() and not (folder / HEAD_FILE).exists()
        names = [*(_UNLISTED_EXPORT if is_export else _UNLISTED_MODEL), CHECKSUMS_FILE]
    else:
        names = []
    return [folder / name for name in names if (folder / name).is_file()]


def remove_model(folder: Path) -> None:
    """Remove gpner's own files, and the folder too if nothing else is in it."""
    # The two that show whose the others are go last, so that a second try finishes what a kill cut short.
    for file in sorted(own_files(folder), key=lambda file: (file.name == CHECKSUMS_FILE, file.name == SETTINGS_FILE)):
        file.unlink()
    with suppress(OSError):
        folder.rmdir()


def replace_card(folder: Path, text: str) -> None:
    """Write the card of a model, published or not. A card that someone has edited is left as it is."""
    card = folder / CARD_FILE
    checksums = _read_checksums(folder)
    if checksums is not None and card.exists() and card not in own_files(folder):
        logger.warning("%s has been edited, so it was not brought up to date.", card)
        return
    with atomic.write_file(card) as stream:
        stream.write(text)
    if checksums is not None:
        _write_checksums(folder, checksums | {CARD_FILE: _checksum(card)})


def _users_files(folder: Path, draft: Path) -> Iterator[tuple[Path, str]]:
    """The user's files, each with its name in the new folder: its own, unless the new model needs that."""
    ours = set(own_files(folder))
    for path in sorted(set(folder.iterdir()) - ours):
        name = path.name
        if (draft / name).exists():
            others = (f"{path.stem}.kept-{number}{path.suffix}" for number in count(1))
            name = next(other for other in others if not (folder / other).exists())
            logger.warning("%s may hold your own work, so it is kept as %s.", path, name)
        yield path, name


def _checksum(file: Path) -> str:
    if file.suffix in (".json", ".md", ".txt"):  # git changes their line ends on Windows.
        return digest(file.read_bytes().replace(b"\r\n", b"\n"))
    return file_digest(file)


def _write_checksums(folder: Path, checksums: dict[str, str]) -> None:
    atomic.write_json(folder / CHECKSUMS_FILE, {"gpner_sha256": checksums})


def _read_checksums(folder: Path) -> dict[str, str] | None:
    path = folder / CHECKSUMS_FILE
    if not path.is_file():
        return None
    try:
        checksums = dict(json.loads(path.read_bytes())["gpner_sha256"])
        # The list may come from anyone, and decides what is read and removed.
        if outside := [name for name in checksums if Path(name).name != name]:
            raise ValueError(f"it names {outside[0]}, which is not in this folder")
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(path, first_line(error)) from None
    return checksums
