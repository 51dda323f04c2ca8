"""The options and checks that `crossval` and `review` share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from globalpointer_ner.cli.input_protection import protect_inputs
from globalpointer_ner.errors import UsageError

if TYPE_CHECKING:
    from globalpointer_ner.config import Config

Folds = Annotated[int, Option(min=2, help="How many parts to cut the data into, each with a model of its own.")]
TrainingDevice = Annotated[str | None, Option(help="Short for --set training.device=...")]


def fold_config(
    path: Path,
    overrides: Sequence[str] | None,
    device: str | None,
    threads: int | None,
    outputs: Mapping[str, Path | None],
) -> "Config":
    """The config, once it is clear that the `outputs`, given by flag, can be written when the folds are done."""
    from globalpointer_ner.config import load_config

    shortcuts = {"training.device": device, "training.threads": threads}
    config = load_config(path, [*(overrides or ()), *(item for item in shortcuts.items() if item[1] is not None)])
    flags: dict[Path, str] = {}
    for flag, output in outputs.items():
        if output is None:
            continue
        if (other := flags.setdefault(output.resolve(), flag)) != flag:
            raise UsageError(f"{other} and {flag} name the same file", hint="Give each its own.")
        protect_inputs(output, config.data.sources(), [path, *config.models().values()])
        if output.is_dir() and flag != "--output":
            raise UsageError("is a folder", str(output), "Give a file's name.")
    return config
