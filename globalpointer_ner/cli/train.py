"""`gpner train`"""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

from globalpointer_ner.cli import console, options


def train(
    config: options.ConfigFile,
    overrides: options.Overrides = None,
    resume: Annotated[bool, Option("--resume", help="Continue from the newest checkpoint, if there is one.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run that output_dir holds.")] = False,
    device: options.TrainingDevice = None,
    threads: options.Threads = None,
    minutes: Annotated[float | None, Option(help="The whole run's time; short for --set training.minutes=...")] = None,
) -> None:
    """Train a model. It is saved in <output_dir>/model."""
    settings = options.read_config(config, overrides, minutes=minutes, device=device, threads=threads)

    from globalpointer_ner.api import training
    from globalpointer_ner.training.launch import is_main_process

    console.show_logs(is_main_process())
    run = training.train(settings, resume=resume, overwrite=overwrite)
    if run.summary:
        for line in _result_lines(run.summary):
            console.say(line)
        console.say(f"model: {run.model}")


def _result_lines(summary: dict[str, Any]) -> Iterator[str]:
    """Every F1 comes with the number of entities behind it."""
    percent = console.percent
    for split in ("dev", "test"):
        if scores := summary.get(split):
            name = "training text" if scores.get("is_training_text") else split
            details = f"precision {percent(scores['precision'])}, recall {percent(scores['recall'])}"
            yield f"{name} F1 {percent(scores['f1'])} ({details}; {scores['gold']:,} entities)"
            if unseen := scores.get("unseen"):
                rest = f"F1 {percent(unseen['f1'])} ({unseen['gold']:,} entities)" if unseen["gold"] else "no entities"
                yield f"  {scores['trained_on']:,} of those texts were trained on; on the unseen ones: {rest}"
    for name, scores in summary.get("start_from", {}).items():
        change = f"{percent(scores['before'])} before, {percent(scores['after'])} after"
        yield f"{name}: F1 {change} ({scores['gold']:,} entities)"
    for name, scores in summary.get("weak", {}).items():
        if scores:
            model = f"the model {percent(scores['model_f1'])}"
            yield f"weak source {name}: F1 {percent(scores['f1'])} on dev, and {model} ({scores['gold']:,} entities)"
        elif "dev" in summary:
            yield f"weak source {name}: not scored, as it has no text of dev. Let its tagger label those texts too."
