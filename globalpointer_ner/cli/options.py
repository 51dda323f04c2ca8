"""Options that several commands share."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from globalpointer_ner.errors import UsageError

if TYPE_CHECKING:
    from globalpointer_ner.config import Config, Source

ConfigFile = Annotated[Path, Option("--config", help="A YAML config; `gpner init` writes one.")]
Overrides = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")]
Model = Annotated[str, Option(help="A model folder, a run's folder or a Hugging Face hub name.")]
TAGGER_HELP = "A model folder, a run's folder, a Hugging Face hub name or a tagger file."
Tagger = Annotated[str, Option(help=TAGGER_HELP)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
TrainingDevice = Annotated[str | None, Option(help="Short for --set training.device=...")]
Threads = Annotated[int | None, Option(min=1, help="CPU threads; all cores by default.")]
Format = Annotated[str | None, Option("--format", help="The input's format, if it is not recognised.")]
Encoding = Annotated[str | None, Option(help="The input's text encoding, if it is not UTF-8.")]
ReadOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="KEY=VALUE", help="A reading option, such as offsets=inclusive; repeatable."),
]


To = Annotated[str | None, Option(metavar="FORMAT", help="jsonl, conll, csv, brat, doccano or labelstudio.")]
Output = Annotated[Path | None, Option(help="Write here, whole or not at all, instead of to standard output.")]
Unit = Annotated[str | None, Option(help="What makes one document of plain text: line (default), paragraph or file.")]
Language = Annotated[str | None, Option(help="The text's language, for a model that has a threshold for it.")]
Thresholds = Annotated[
    list[str] | None,
    Option(
        "--threshold",
        metavar="[LABEL=]P",
        help="Keep entities whose score is above P, for one label or all others; repeatable. Tuned on dev by default.",
    ),
]


def parse_threshold(given: Sequence[str] | None) -> float | dict[str, float] | None:
    """The value that `Recognizer.predict` takes for `--threshold 0.6 --threshold PER=0.3`."""
    from globalpointer_ner.inference.thresholds import OTHER_LABELS

    thresholds: dict[str, float] = {}
    for argument in given or ():
        label, _, number = argument.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            value = math.nan
        if not 0 < value < 1:
            hint = "It is a probability, above 0 and below 1: give 0.5 for all labels, or PER=0.3 for one."
            raise UsageError(f"the threshold is `{argument}`", hint=hint)
        if thresholds.setdefault(label.strip() or OTHER_LABELS, value) != value:
            raise UsageError(f"there are two thresholds for {label or 'all labels'}", hint="Give one of them.")
    return thresholds[OTHER_LABELS] if list(thresholds) == [OTHER_LABELS] else thresholds or None


def read_config(path: Path, overrides: Sequence[str] | None, **training: Any) -> "Config":
    """The config with the `--set`s, and then with those shortcuts for `training` settings that were given."""
    from globalpointer_ner.config import load_config

    shortcuts = [(f"training.{key}", value) for key, value in training.items() if value is not None]
    return load_config(path, [*(overrides or ()), *shortcuts])


def reading_options(options: Sequence[str] | None, **named: Any) -> dict[str, Any]:
    """A source's settings: those named options that were given, and then the `--option`s."""
    from globalpointer_ner.config import parse_override

    given = {key: value for key, value in named.items() if value is not None}
    return given | dict(map(parse_override, options or ()))


def sources(paths: Sequence[str], options: Sequence[str] | None, **named: Any) -> list["Source"]:
    """A source for each path, with the `reading_options`."""
    from globalpointer_ner.config import parse_source

    return [parse_source(path, reading_options(options, **named)) for path in paths]


def language_sources(argument: str, options: Sequence[str] | None, **named: Any) -> list["Source"]:
    """The source that `LANG=PATH`, or a bare path, names."""
    match = re.fullmatch(r"([\w-]+)=(.+)", argument)
    if match and not Path(argument).exists():
        return sources([match[2]], options, language=match[1], **named)
    return sources([argument], options, **named)
