"""`gpner sweep`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.errors import logger


def sweep(
    config: options.ConfigFile,
    vary: Annotated[list[str] | None, Option(metavar="KEY=A,B,...", help="Values to try; repeat to cross.")] = None,
    arms: Annotated[Path | None, Option(help="A YAML file of named arms, each with the settings it changes.")] = None,
    seeds: Annotated[int, Option(min=1, help="Runs of each arm.")] = 3,
    overrides: options.Overrides = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Train every run again.")] = False,
    keep_models: Annotated[bool, Option(help="Keep each run's model, not only its scores.")] = True,
    as_json: options.AsJson = False,
) -> None:
    """Train arms by seeds and compare each with the first. Run it again to continue after a stop."""
    from globalpointer_ner.storage import atomic
    from globalpointer_ner.training.launch import is_main_process
    from globalpointer_ner.training.sweep import plan_trials, read_arms, run_trials, summarise

    console.show_logs(is_main_process())
    chosen = read_arms(arms, vary or ())
    folder, trials = plan_trials(config, overrides or (), chosen, seeds)
    run_trials(trials, overwrite, keep_models)
    if not is_main_process():
        return

    from globalpointer_ner.training.plots import plot_sweep

    result = summarise(chosen, trials)
    atomic.write_json(folder / "sweep.json", result)
    plot_sweep(result, folder / "sweep.png")
    logger.info("Wrote %s and %s", folder / "sweep.json", folder / "sweep.png")
    if as_json:
        console.print_json(result)
    else:
        _print(result)


def _print(result: dict[str, Any]) -> None:
    first = result["arms"][0]["measures"]
    scored = [name for name in ("dev_f1", "test_f1") if name in first]
    others = [name for name in first if name.startswith(("test_f1_", "test_inner", "agreement_", "probe_"))]
    others = [name for name in others if "with_entities" not in name]
    header = ["arm", *(text for name in scored for text in (name, "difference [95%]")), *others, "cost"]
    rows = []
    for arm in result["arms"]:
        measures = arm["measures"]
        cells = [show(measures.get(name)) for name in scored for show in (_spread, _difference)]
        cost = measures["train_seconds"]["mean"] / max(first["train_seconds"]["mean"], 0.01)
        rows.append([arm["name"], *cells, *(_spread(measures.get(name)) for name in others), f"{cost:.1f}×"])
    console.print_table(header, rows)
    console.say(f"Mean ± standard deviation over {len(result['seeds'])} seeds. Best by dev F1: {result['best']}")


def _spread(measure: dict[str, Any] | None) -> str:
    if not measure:
        return ""
    return console.percent(measure["mean"]) + ("" if measure["sd"] is None else f" ± {console.percent(measure['sd'])}")


def _difference(measure: dict[str, Any] | None) -> str:
    if not measure or "difference" not in measure:
        return ""
    bounds = ", ".join(f"{100 * bound:+.2f}" for bound in measure["interval"] or ())
    return f"{100 * measure['difference']:+.2f}" + (f" [{bounds}]" if bounds else "")
