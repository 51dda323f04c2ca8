"""Save and find checkpoints: `checkpoints/step-N/`, with `state.pt` and a manifest that vouches for it."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from globalpointer_ner.errors import first_line, logger
from globalpointer_ner.storage import atomic
from globalpointer_ner.storage.digests import file_digest
from globalpointer_ner.storage.model_folder import check_version

FORMAT_VERSION = 2
MANIFEST, STATE = "checkpoint.json", "state.pt"


def save_checkpoint(folder: Path, step: int, state: dict[str, Any], keep: int) -> None:
    """Older ones are pruned only once this one is whole."""
    import torch

    with atomic.write_folder(folder / f"step-{step:08}") as draft:
        with (draft / STATE).open("wb") as stream:
            torch.save(state, stream)
        manifest = {"format_version": FORMAT_VERSION, "step": step, "sha256": file_digest(draft / STATE)}
        (draft / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
    # One from a later step was found damaged on resume, and must not push whole ones out.
    whole = [path for path in _newest_first(folder) if path.name <= f"step-{step:08}"]
    for path in set(_newest_first(folder)) - set(whole[:keep]):
        _remove(path)


def load_checkpoint(folder: Path) -> dict[str, Any] | None:
    """The state in the newest whole checkpoint, if there is one. It holds only tensors and plain values."""
    import torch

    for path in _newest_first(folder):
        try:
            manifest = json.loads((path / MANIFEST).read_bytes())
            check_version(manifest["format_version"], FORMAT_VERSION, str(path))
            if file_digest(path / STATE) != manifest["sha256"]:
                raise ValueError("its checksum does not match")
            state = dict(torch.load(path / STATE, map_location="cpu", weights_only=True))
            return _from_format_1(state) if manifest["format_version"] == 1 else state
        except (OSError, ValueError, KeyError, TypeError) as error:
            logger.warning("%s is damaged (%s); falling back on the one before.", path, first_line(error))
    return None


def remove_checkpoints(folder: Path) -> None:
    """Whatever else is there stays, and so does its folder."""
    for path in _newest_first(folder):
        _remove(path)
    with suppress(OSError):
        folder.rmdir()


def _from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """It kept all methods' state in one place, and the adversary's parameters under other names."""
    learner = state["learner"]
    old = learner.pop("regularisers")
    learner["methods"] = {name: {"multiplier": fields} for name, fields in old["multipliers"].items()}
    if old["rehearsal"]:
        learner["methods"]["adversary"] |= {"recent": old["recent"], "adam": old["rehearsal"]}
    renamed = {name: re.sub(r"^adversary\.", "adversary.classifier.", name) for name in learner["parameters"]}
    learner["parameters"] = {renamed[name]: value for name, value in learner["parameters"].items()}
    return state


def _remove(checkpoint: Path) -> None:
    for name in (STATE, MANIFEST):
        (checkpoint / name).unlink(missing_ok=True)
    with suppress(OSError):
        checkpoint.rmdir()


def _newest_first(folder: Path) -> list[Path]:
    paths = folder.glob("step-" + "[0-9]" * 8)
    return sorted((path for path in paths if (path / MANIFEST).exists() or (path / STATE).exists()), reverse=True)
