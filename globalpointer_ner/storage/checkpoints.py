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
MANIFEST = "checkpoint.json"
STATE = "state.pt"


def save_checkpoint(folder: Path, step: int, state: dict[str, Any], keep: int) -> None:
    """Save a checkpoint, and once it is whole, remove all but the newest `keep`."""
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
            return _migrated(state, manifest["format_version"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            logger.warning("%s is damaged (%s); falling back on the one before.", path, first_line(error))
    return None


def remove_checkpoints(folder: Path) -> None:
    """Remove every checkpoint, and the folder too if nothing else is in it."""
    for path in _newest_first(folder):
        _remove(path)
    with suppress(OSError):
        folder.rmdir()


def _migrated(state: dict[str, Any], version: int) -> dict[str, Any]:
    """A stored state in today's form. No other code knows of earlier forms."""
    if version < 2:
        state = _from_format_1(state)
    if "stages" not in state["learner"]:  # Runs of format 1 to 3 had none, and their checkpoints are of format 2 too.
        state["learner"] |= {"stages": None, "methods": _earlier_methods(state["learner"]["methods"])}
    return state


def _from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """The state in format 2. Format 1 kept all methods' state together, and named the adversary's weights otherwise."""
    training = state["learner"]
    old = training.pop("regularisers")
    training["methods"] = {name: {"multiplier": fields} for name, fields in old["multipliers"].items()}
    if old["rehearsal"]:
        training["methods"]["adversary"] |= {"recent": old["recent"], "adam": old["rehearsal"]}
    renamed = {name: re.sub(r"^adversary\.", "adversary.classifier.", name) for name in training["parameters"]}
    training["parameters"] = {renamed[name]: value for name, value in training["parameters"].items()}
    return state


def _earlier_methods(stored: dict[str, Any]) -> dict[str, Any]:
    """The methods' states of a run of format 1 to 3, in today's form. A method that is left out starts afresh."""
    methods = dict(stored)
    methods.pop("translation_consistency", None)  # It had no multiplier.
    # R-Drop's multiplier stood at 0 until its first step, which today would mean no pass at all.
    if not methods.get("rdrop", {}).get("multiplier", {}).get("violation"):
        methods.pop("rdrop", None)
    if adversary := methods.get("adversary"):
        # Its recent tokens had no predicted labels, so they count as no entity.
        recent = [(states, languages, languages.new_zeros(len(languages))) for states, languages in adversary["recent"]]
        methods["adversary"] = {"losses": [], **adversary, "recent": recent}
    return methods


def _remove(checkpoint: Path) -> None:
    for name in (STATE, MANIFEST):
        (checkpoint / name).unlink(missing_ok=True)
    with suppress(OSError):
        checkpoint.rmdir()


def _newest_first(folder: Path) -> list[Path]:
    paths = folder.glob("step-" + "[0-9]" * 8)
    return sorted((path for path in paths if (path / MANIFEST).exists() or (path / STATE).exists()), reverse=True)
