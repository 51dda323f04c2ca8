"""The options and checks that `crossval` and `review` share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from globalpointer_ner.cli.input_protection import protect_inputs
from globalpointer_ner.errors import UsageError

if TYPE_CHECKING:
    from globalpointer_ner.config import Config

Folds = Annotated[int, Option(min=2, help="How many parts to cut the data into, each with a model of its own.")]


def check_outputs(outputs: Mapping[str, Path | None], config: "Config", config_path: Path) -> None:
    """Refuse any of the `outputs`, given by flag, that could not be written when the folds are done."""
    flags: dict[Path, str] = {}
    for flag, output in outputs.items():
        if output is None:
            continue
        if (other := flags.setdefault(output.resolve(), flag)) != flag:
            raise UsageError(f"{other} and {flag} name the same file", hint="Give each its own.")
        protect_inputs(output, config.data.sources(), [config_path, *config.models().values()])
        if output.is_dir() and flag != "--output":
            raise UsageError("is a folder", str(output), "Give a file's name.")
