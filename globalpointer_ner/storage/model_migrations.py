"""Bring the `gpner.json` of an earlier release up to today's format, as it is read. No file is changed.

Formats 2 to 4 only added keys, whose defaults are the earlier behaviour. What lies in other files and cannot be
rewritten, such as an ONNX graph, is described in `ModelSettings.legacy`.
"""

from typing import Any


def migrate(stored: dict[str, Any]) -> dict[str, Any]:
    """The settings in today's format, describing the same model."""
    version = stored["format_version"]
    if version > 3:
        return stored
    export = dict(stored.get("training", {})).get("export")
    legacy = {
        "breaks_in_capitals": export is not None,
        "int8_scaled_by_batch": version == 1 and export == "int8",
        "held_out_relabelled": version == 1,
    }
    return stored | {"format_version": 4, "legacy": legacy}
