"""`gpner distill`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from globalpointer_ner.cli import console, options


def distill(
    model: Annotated[str, Option(help="The teacher: a finished run's folder.")],
    text: Annotated[list[str], Option(metavar="PATH...", help="Raw text: files, folders or globs, or - for stdin.")],
    output: Annotated[Path, Option(help="The student's run folder.")],
    more_text: Annotated[list[str] | None, Argument(metavar="", hidden=True)] = None,
    minutes: Annotated[float | None, Option(help="The whole run's time, the teacher's included.")] = None,
    overrides: options.Overrides = None,
    resume: Annotated[bool, Option("--resume", help="Continue, with the text that was chosen at first.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run that --output holds.")] = False,
    unit: options.Unit = None,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Train a small, fast model from a large one and raw text."""
    from globalpointer_ner.api import distillation
    from globalpointer_ner.config import parse_override

    raw = options.sources([*text, *(more_text or ())], read_options, unit=unit, format=input_format, encoding=encoding)
    settings = {"training.device": device, "training.threads": threads, **dict(map(parse_override, overrides or ()))}
    result = distillation.distill(
        model, raw, output, minutes=minutes, settings=settings, resume=resume, overwrite=overwrite
    )
    rows = []
    for name, profile in (("teacher", result.teacher), ("student", result.student)):
        f1 = "" if profile.f1 is None else console.percent(profile.f1)
        rows.append([name, f1, f"{profile.words_a_second:,.0f}", f"{profile.megabytes:,.1f}"])
    console.print_table(["", f"{result.split} F1", "words a second", "size in MB"], rows)
    console.say(f"model: {result.run.model}")
    console.say("`gpner export --int8` makes it faster still, and lets it run without torch.")
